#pragma once

// The E-step of both estimators: each stored count is split among the three terms of chi.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/mixture.hpp>

namespace limpid::sweep {
/// A cell's expected molecules from each source.
struct CellSums {
    double own = 0, ambient = 0, bulk = 0, log_likelihood = 0;
};
}  // namespace limpid::sweep

#define LIMPID_KERNELS <limpid/sweep/expectation.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::sweep {

struct ExpectationOptions {
    bool likelihood = false;  ///< the only part that needs logarithms
    double most_alpha = 2;    ///< a cell with this alpha or more adds nothing to its type's counts
    simd::Isa isa = simd::active_isa();
};

/// Holds the results and the scratch memory, so that iterations allocate nothing large.
template <class T>
class Expectation {
public:
    std::vector<CellSums> cells;
    Matrix<T> own;  ///< types x genes: the expected counts that are the cells' own

    /// Cells of no_type are skipped.
    template <SparseCounts Counts>
    void run(const Counts& counts, const Mixture<T>& mixture, std::span<const std::uint32_t> types,
             std::span<const double> alpha, const ExpectationOptions& options = {}) {
        const std::size_t genes = counts.n_genes();
        detail::require(types.size() == counts.n_cells() && alpha.size() == types.size() &&
                            n_cols(mixture.profiles) == genes && mixture.ambient.size() == genes &&
                            mixture.bulk.size() == genes,
                        "the mixture does not have the shape of the counts");
        plan(types, mixture.n_types(), genes);
        shared_.resize(4 * genes);
        for (std::size_t g = 0; g < genes; ++g) {
            shared_[4 * g] = shared_[4 * g + 3] = 0;
            shared_[4 * g + 1] = static_cast<T>(mixture.ambient[g]);
            shared_[4 * g + 2] = static_cast<T>(mixture.beta * mixture.bulk[g]);
        }
        ++run_;
        detail::for_tasks(tasks_.size(), [&](std::size_t t) { run_task(counts, mixture, alpha, options, t); });
        detail::for_tasks(mixture.n_types(), [&](std::size_t k) {
            T* sums = view(own)[k];
            std::fill_n(sums, genes, T{});
            for (std::size_t t = first_task_[k]; t < first_task_[k + 1]; ++t)
                detail::add_scaled(sums, 1, view(partial_)[t], genes);
        });
    }

    CellSums total() const {
        CellSums sum;
        for (const CellSums& cell : cells)
            sum.own += cell.own, sum.ambient += cell.ambient, sum.bulk += cell.bulk,
                sum.log_likelihood += cell.log_likelihood;
        return sum;
    }

private:
    struct Task {
        std::size_t type;
        std::span<const std::uint32_t> cells;
    };
    struct Scratch {
        Buffer<T> table, ratios;
        CellReader<T> read;
        std::size_t run = 0;
    };

    /// A task takes cells of one type, so that one profile stays in the cache, and enough to repay setting it up.
    void plan(std::span<const std::uint32_t> types, std::size_t n_types, std::size_t genes) {
        for (const auto type : types)
            detail::require(type < n_types || type == no_type, "a cell's type has no profile");
        members_ = members_of(types, n_types);
        const std::size_t block = std::max({types.size() / 128, genes / 128, std::size_t{32}});
        tasks_.clear();
        first_task_.assign(1, 0);
        for (std::size_t k = 0; k < n_types; ++k) {
            const std::size_t n = members_[k].size(), parts = detail::ceil_div(n, block);
            for (std::size_t p = 0; p < parts; ++p)
                tasks_.push_back(
                    {k, std::span(members_[k]).subspan(n * p / parts, n * (p + 1) / parts - n * p / parts)});
            first_task_.push_back(tasks_.size());
        }
        cells.assign(types.size(), {});
        own.resize({n_types, genes});
        partial_.resize({tasks_.size(), genes});
    }

    template <SparseCounts Counts>
    void run_task(const Counts& counts, const Mixture<T>& mixture, std::span<const double> alpha,
                  const ExpectationOptions& options, std::size_t t) {
        // Lending a block may run other tasks on this thread, which would take over its scratch memory.
        tbb::this_task_arena::isolate([&] {
            const std::size_t genes = counts.n_genes();
            Scratch& scratch = scratch_.local();
            if (std::exchange(scratch.run, run_) != run_) scratch.table = shared_;
            T* table = scratch.table.data();
            const T* profile = view(mixture.profiles)[tasks_[t].type];
            for (std::size_t g = 0; g < genes; ++g) table[4 * g] = profile[g], table[4 * g + 3] = 0;
            for (const std::size_t i : tasks_[t].cells) {
                const auto block = counts.block(i, i + 1);
                const auto& indices = block.genes(0);
                const auto& values = block.counts(0);
                const CellArrays<T> cell = scratch.read(indices, values);
                scratch.ratios.resize(cell.size + 16);
                const auto ambient = static_cast<T>((1 - mixture.beta) * alpha[i]),
                           weight = static_cast<T>((1 - mixture.beta) * (1 - alpha[i]));
                const T credit = alpha[i] < options.most_alpha ? weight : 0;
                cells[i] = options.likelihood
                               ? LIMPID_DISPATCH_TO(options.isa,
                                                    split_cell<true>(table, cell.genes, cell.counts, cell.size, weight,
                                                                     ambient, credit, scratch.ratios.data()))
                               : LIMPID_DISPATCH_TO(options.isa,
                                                    split_cell<false>(table, cell.genes, cell.counts, cell.size, weight,
                                                                      ambient, credit, scratch.ratios.data()));
            }
            T* sums = view(partial_)[t];
            for (std::size_t g = 0; g < genes; ++g) sums[g] = profile[g] * table[4 * g + 3];
        });
    }

    std::vector<std::vector<std::uint32_t>> members_;
    std::vector<Task> tasks_;
    std::vector<std::size_t> first_task_;
    Matrix<T> partial_;
    Buffer<T> shared_;
    std::size_t run_ = 0;
    tbb::enumerable_thread_specific<Scratch> scratch_;
};

/// Sets a profile in proportion to `weight(gene)`, and returns the L1 distance that it moved.
template <class T, class Weight>
double set_profile(std::span<T> profile, const Weight& weight) {
    Buffer<T> weights(profile.size());
    for (std::size_t g = 0; g < profile.size(); ++g) weights[g] = static_cast<T>(weight(g));
    const auto scale = static_cast<T>(1 / std::max(detail::sum_of(weights.data(), weights.size()), 1e-30));
    for (std::size_t g = 0; g < profile.size(); ++g)
        weights[g] = std::abs(std::exchange(profile[g], weights[g] * scale) - weights[g] * scale);
    return detail::sum_of(weights.data(), weights.size());
}

}  // namespace limpid::sweep
