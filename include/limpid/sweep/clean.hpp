#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/simd.hpp>
#include <limpid/sweep/anchored/loads.hpp>

#define LIMPID_KERNELS <limpid/sweep/clean.inl>
#include <limpid/core/simd/for_each_isa.inl>
#include <limpid/core/vector_math.hpp>

namespace limpid::sweep {

struct CleanOptions {
    bool round = true;    ///< the counts must then be whole
    bool guarded = true;  ///< never take more from an entry than `most_foreign`
    std::uint64_t seed = default_seed;
};

/// Cleans cell after cell. It borrows the mixture, and serves one thread.
template <class T>
class Cleaner {
public:
    Cleaner(const Mixture<T>& mixture, const CleanOptions& options) : mixture_(mixture), options_(options) {}

    /// One value for each of the cell's entries, valid until the next call. `key` names the cell's random draws.
    std::span<const float> operator()(const CellArrays<T>& cell, const CellFit& fit, std::uint32_t key) {
        own_.resize(cell.size), foreign_.resize(cell.size), kept_.resize(cell.size);
        const double beta = mixture_.beta, ambient = (1 - beta) * fit.alpha;
        const auto weight = static_cast<T>(1 - beta - ambient), guest_weight = weight * fit.guest_share;
        const T* host = view(mixture_.profiles)[fit.type];
        for (std::size_t j = 0; j < cell.size; ++j) {
            const std::size_t g = cell.genes[j];
            own_[j] = (weight - guest_weight) * host[g];
            foreign_[j] = static_cast<T>(ambient * mixture_.ambient[g] + beta * mixture_.bulk[g]);
        }
        for (std::size_t j = 0; fit.guest != no_type && j < cell.size; ++j)
            own_[j] += guest_weight * view(mixture_.profiles)[fit.guest][cell.genes[j]];
        const T slack = options_.guarded ? most_foreign<T>(0) : T(1e30),
                limit =
                    (most_foreign<T>(1) - most_foreign<T>(0)) * static_cast<T>(detail::sum_of(cell.counts, cell.size));
        LIMPID_DISPATCH(keep_own_part(cell.counts, own_.data(), foreign_.data(), cell.size, limit, slack));
        std::copy(own_.begin(), own_.end(), kept_.begin());
        if (options_.round)
            LIMPID_DISPATCH(round_without_bias(kept_.data(), cell.genes, cell.size,
                                               static_cast<std::uint32_t>(Random(options_.seed, key).bits())));
        return kept_;
    }

private:
    const Mixture<T>& mixture_;
    CleanOptions options_;
    Buffer<T> own_, foreign_;
    Buffer<float> kept_;
};

}  // namespace limpid::sweep
