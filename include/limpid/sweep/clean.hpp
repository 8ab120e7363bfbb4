#pragma once

// Cleaning one cell: of each count, the part is kept that the mixture calls the cell's own, or its guest's.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/buffer.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/simd.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/mixture.hpp>

#define LIMPID_KERNELS <limpid/sweep/clean.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::sweep {

/// The settings of a Cleaner.
struct CleanOptions {
    bool round = true;    ///< to whole counts, without bias; the input must then be whole
    bool guarded = true;  ///< no entry loses more than 4e + 6 molecules, where e is what contamination should put there
    std::uint64_t seed = default_seed;
};

/// Cleans cell after cell. It borrows the mixture, and serves one thread.
template <class T>
class Cleaner {
public:
    Cleaner(const Mixture<T>& mixture, const CleanOptions& options) : mixture_(mixture), options_(options) {}

    /// One value for each of the cell's entries, valid until the next call. `key` names the cell's random draws.
    std::span<const float> operator()(const CellArrays<T>& cell, const CellFit& fit, std::uint32_t key) {
        constexpr T no_limit = T(1e30);  // the largest count that is accepted
        split_chi(cell, fit);
        const T limit = T(detail::ForeignLimit::factor) * static_cast<T>(detail::sum_of(cell.counts, cell.size));
        const T slack = options_.guarded ? T(detail::ForeignLimit::slack) : no_limit;
        LIMPID_DISPATCH(keep_own_part(cell.counts, own_.data(), foreign_.data(), cell.size, limit, slack));
        kept_.resize(cell.size);
        std::copy(own_.begin(), own_.end(), kept_.begin());
        if (options_.round) {
            const auto draws = static_cast<std::uint32_t>(Random(options_.seed, key).bits());
            LIMPID_DISPATCH(round_without_bias(kept_.data(), cell.genes, cell.size, draws));
        }
        return kept_;
    }

private:
    /// Sets `own_` and `foreign_` to the two parts of chi at each of the cell's genes.
    void split_chi(const CellArrays<T>& cell, const CellFit& fit) {
        own_.resize(cell.size);
        foreign_.resize(cell.size);
        const double beta = mixture_.beta;
        const double ambient_weight = (1 - beta) * fit.alpha;
        const auto own_weight = static_cast<T>(1 - beta - ambient_weight);
        const T guest_weight = own_weight * fit.guest_share;
        const T* host = view(mixture_.profiles)[fit.type];
        for (std::size_t j = 0; j < cell.size; ++j) {
            const std::size_t g = cell.genes[j];
            own_[j] = (own_weight - guest_weight) * host[g];
            foreign_[j] = static_cast<T>(ambient_weight * mixture_.ambient[g] + beta * mixture_.bulk[g]);
        }
        if (fit.guest == no_type) return;
        const T* guest = view(mixture_.profiles)[fit.guest];
        for (std::size_t j = 0; j < cell.size; ++j) own_[j] += guest_weight * guest[cell.genes[j]];
    }

    const Mixture<T>& mixture_;
    CleanOptions options_;
    Buffer<T> own_;
    Buffer<T> foreign_;
    Buffer<float> kept_;
};

}  // namespace limpid::sweep
