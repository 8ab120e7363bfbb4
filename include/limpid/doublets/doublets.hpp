#pragma once

// The chance that each cell of a library is two. Pairs are made by adding its own cells, a network learns to tell them
// from the real ones, and a mixture finds how many of those are like them. docs/doublets.md describes the method.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/content.hpp>
#include <limpid/core/detail/in_memory.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/doublets/options.hpp>
#include <limpid/doublets/scorer.hpp>

namespace limpid::doublets {

/// What `find` returns.
struct Results {
    /// Each cell's chance of being a doublet; `is_doublet` makes a call of it. Two cells of one kind stay under a half.
    std::vector<float> scores;
};

namespace detail {

/// The cells that have counts, in a random order that does not depend on that of the matrix. It checks every entry.
template <SparseCounts Counts>
std::vector<std::uint32_t> cells_in_drawn_order(const Counts& counts, std::uint64_t seed) {
    const std::size_t n = counts.n_cells();
    require(n < UINT32_MAX, "the matrix is beyond 2^32 cells");
    std::vector<std::uint32_t> keys(n);
    std::vector<double> totals(n);
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        check_cell(cell, genes, values, counts.n_genes());
        keys[cell] = content_of(genes, values).key;
        totals[cell] = total_of(values);
    });
    return drawn_by_content(indices_where(n, [&](std::size_t cell) { return totals[cell] > 0; }), keys, totals, n,
                            seed);
}

/// Sets the scores of the ascending `cells`, in one pass.
template <SparseCounts Counts>
void score_further_cells(const Counts& counts, std::span<const std::uint32_t> cells, const Scorer& scorer,
                         std::span<float> scores) {
    constexpr std::size_t cells_per_task = 256;  // enough to repay the packing of the reference
    for_blocks(cells.size(), cells_per_task, [&](std::size_t first, std::size_t last) {
        const auto own = cells.subspan(first, last - first);
        Scorer::Queue queue(scorer);
        visit_chosen(counts, own,
                     [&](std::size_t, const auto& genes, const auto& values) { queue.add(genes, values); });
        const std::vector<float> found = queue.scores();
        for (std::size_t i = 0; i < own.size(); ++i) scores[own[i]] = found[i];
    });
}

}  // namespace detail

/// Scores the cells of one library, from their raw counts. Empty droplets should be left out; a cell without counts
/// scores 0.
template <SparseCounts Counts>
Results find(const Counts& counts, const Options& options = {}) {
    const detail::SerialBlas serial;
    check(options);
    std::vector<std::uint32_t> sketch = detail::cells_in_drawn_order(counts, options.seed);
    const std::size_t size = std::min(sketch.size(), options.sketch);
    std::vector<std::uint32_t> others(sketch.begin() + static_cast<std::ptrdiff_t>(size), sketch.end());
    std::ranges::sort(others);
    sketch.resize(size);

    const Scorer scorer =
        detail::with_cells_in_memory(counts, sketch, [&](const auto& cells) { return Scorer(cells, options); });
    Results results{.scores = std::vector<float>(counts.n_cells())};
    for (std::size_t i = 0; i < size; ++i) results.scores[sketch[i]] = scorer.own_scores()[i];
    detail::score_further_cells(counts, others, scorer, results.scores);
    return results;
}

}  // namespace limpid::doublets
