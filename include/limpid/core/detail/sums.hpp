#pragma once

// Parallel sums over cells: over all, over some, and by label. In each, `add(sums, cell, genes, counts)` adds one cell
// into an array of `size` zeros, which usually has an entry for each gene.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::detail {

/// The plainest `add`: each count goes to its gene.
inline constexpr auto add_counts = [](auto* sums, std::size_t, const auto& genes, const auto& values) {
    for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += values[j];
};

/// Over every cell, in one pass.
template <class T = double, SparseCounts Counts, class Add>
std::vector<T> sum_over_cells(const Counts& counts, std::size_t size, const Add& add) {
    // Every part clears and merges an array of its own, so there are only as many as the cells' own work repays.
    constexpr std::size_t entries_per_cell = 256;
    constexpr std::size_t most_parts = 256;
    const std::size_t n = counts.n_cells();
    const std::size_t parts = std::clamp<std::size_t>(n * entries_per_cell / (size + 1), 2, most_parts);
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

/// Over the ascending `cells`, `block` of them to a task.
template <class T = double, SparseCounts Counts, class Add>
std::vector<T> sum_over_chosen(const Counts& counts, std::span<const std::uint32_t> cells, std::size_t size,
                               const Add& add, std::size_t block = most_cells_per_block) {
    const auto add_block = [&](std::vector<T>& sums, std::size_t first, std::size_t last) {
        const auto own = cells.subspan(first, last - first);
        visit_chosen(counts, own, [&](std::size_t i, const auto& genes, const auto& values) {
            add(sums.data(), std::size_t{own[i]}, genes, values);
        });
    };
    return reduce_blocks(cells.size(), block, std::vector<T>(size), add_block, add_elements);
}

/// Over the cells of each label, as labels x `size`. Cells of no_label are left out. Each label is a pass of its own,
/// so the counts should be in memory.
template <class T = double, SparseCounts Counts, class Add>
Matrix<T> sum_by_label(const Counts& counts, std::span<const std::uint32_t> labels, std::size_t n_labels,
                       std::size_t size, const Add& add) {
    constexpr std::size_t block = 512;  // so that the largest label is shared among threads too
    const auto members = members_by_label(labels, n_labels);
    auto sums = uninitialised<T>(n_labels, size);
    for_tasks(n_labels, [&](std::size_t label) {
        const std::vector<T> own = sum_over_chosen<T>(counts, members[label], size, add, block);
        std::copy(own.begin(), own.end(), view(sums)[label]);
    });
    return sums;
}

}  // namespace limpid::detail
