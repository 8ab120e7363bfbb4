#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/parallel.hpp>

namespace limpid {

template <class Range>
concept IndexedNumbers = requires(const Range& range, std::size_t i) {
    { range.size() } -> std::convertible_to<std::size_t>;
    { range[i] } -> std::convertible_to<double>;
};

/// Consecutive cells, numbered from 0. `genes(i)` and `counts(i)` have equal length. Genes may come in any order but
/// not twice, and zeros may be stored.
template <class Block>
concept CountsBlock = requires(const Block& block, std::size_t i) {
    { block.genes(i) } -> IndexedNumbers;
    { block.counts(i) } -> IndexedNumbers;
};

/// A cells x genes matrix, in memory or on disk. `block(first, last)` lends those cells for as long as the returned
/// object lives, and is called from several threads at once.
template <class Counts>
concept SparseCounts = requires(const Counts& counts, std::size_t first, std::size_t last) {
    { counts.n_cells() } -> std::convertible_to<std::size_t>;
    { counts.n_genes() } -> std::convertible_to<std::size_t>;
    { counts.block(first, last) } -> CountsBlock;
};

/// Cells in a block: enough blocks to keep many threads busy, each large enough to be worth a read from disk.
constexpr std::size_t cells_per_block(std::size_t n_cells) { return std::clamp<std::size_t>(n_cells / 128, 32, 1024); }

/// Calls `body(cell, genes, counts)` for the cells in [first, last), in order.
template <SparseCounts Counts, class Body>
void visit_cells(const Counts& counts, std::size_t first, std::size_t last, Body&& body) {
    const auto block = counts.block(first, last);
    for (std::size_t cell = first; cell < last; ++cell)
        body(cell, block.genes(cell - first), block.counts(cell - first));
}

/// Calls `body(i, genes, counts)` for each of the ascending `cells[i]`, in order, borrowing near ones together.
template <SparseCounts Counts, class Body>
void visit_chosen(const Counts& counts, std::span<const std::uint32_t> cells, Body&& body) {
    constexpr std::size_t widest_gap = 8, longest_run = 1024;
    for (std::size_t i = 0, end = 0; i < cells.size();) {
        const std::size_t first = cells[i];
        for (++end;
             end < cells.size() && cells[end] - cells[end - 1] <= widest_gap && cells[end] - first < longest_run;)
            ++end;
        const auto block = counts.block(first, std::size_t{cells[end - 1]} + 1);
        for (; i < end; ++i) body(i, block.genes(cells[i] - first), block.counts(cells[i] - first));
    }
}

/// Calls `body(cell, genes, counts)` for every cell, in parallel.
template <SparseCounts Counts, class Body>
void for_cells(const Counts& counts, const Body& body) {
    const std::size_t n = counts.n_cells();
    for_blocks(n, cells_per_block(n),
               [&](std::size_t first, std::size_t last) { visit_cells(counts, first, last, body); });
}

/// One pass in which `add(sums, cell, genes, counts)` adds each cell into an array of `size` zeros.
template <class T = double, SparseCounts Counts, class Add>
std::vector<T> sum_over_cells(const Counts& counts, std::size_t size, const Add& add) {
    const std::size_t n = counts.n_cells();
    // Every part clears and merges an array of its own, so large arrays get fewer parts.
    const std::size_t parts = std::clamp<std::size_t>(n * 256 / (size + 1), 2, 256);
    const auto add_block = [&](std::vector<T>& sums, std::size_t first, std::size_t last) {
        sums.resize(size);
        visit_cells(counts, first, last, [&](std::size_t cell, const auto& genes, const auto& values) {
            add(sums.data(), cell, genes, values);
        });
    };
    auto sums = reduce_blocks(n, cells_per_block(n), std::vector<T>(), add_block, add_elements, parts);
    sums.resize(size);
    return sums;
}

}  // namespace limpid
