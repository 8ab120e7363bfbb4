#pragma once

// Lists of indices, and items grouped by a label that counts from 0.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>

namespace limpid::detail {

/// The label of an item that belongs to no group.
inline constexpr std::uint32_t no_label = UINT32_MAX;

/// 0, 1, ..., n - 1
inline std::vector<std::uint32_t> indices_below(std::size_t n) {
    std::vector<std::uint32_t> indices(n);
    std::iota(indices.begin(), indices.end(), 0U);
    return indices;
}

/// Whether they are 0, 1, ..., n - 1, so that choosing them changes nothing.
inline bool is_every_index(std::span<const std::uint32_t> indices, std::size_t n) {
    if (indices.size() != n) return false;
    for (std::size_t i = 0; i < n; ++i) {
        if (indices[i] != i) return false;
    }
    return true;
}

inline bool all_below(std::span<const std::uint32_t> indices, std::size_t n) {
    return std::all_of(indices.begin(), indices.end(), [n](std::uint32_t i) { return i < n; });
}

/// The indices below n for which `keep(i)` holds, ascending.
template <class Keep>
std::vector<std::uint32_t> indices_where(std::size_t n, const Keep& keep) {
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t i = 0; i < n; ++i) {
        if (keep(i)) chosen.push_back(i);
    }
    return chosen;
}

/// The chosen rows, in the order given, of a list with `width` values a row.
template <class List>
List take(const List& list, std::span<const std::uint32_t> rows, std::size_t width = 1) {
    List chosen;
    for (const std::size_t row : rows) {
        for (std::size_t j = 0; j < width; ++j) chosen.push_back(list[row * width + j]);
    }
    return chosen;
}

/// For each of `n_genes` genes, its place in `chosen`, or no_column.
inline std::vector<std::uint32_t> columns_of(std::span<const std::uint32_t> chosen, std::size_t n_genes) {
    std::vector<std::uint32_t> columns(n_genes, no_column);
    for (std::size_t column = 0; column < chosen.size(); ++column) {
        require(chosen[column] < n_genes, "a chosen gene lies outside the matrix");
        columns[chosen[column]] = static_cast<std::uint32_t>(column);
    }
    return columns;
}

/// One more than the largest label, or 1 when there are none: an empty list of batches always means a single batch.
inline std::size_t count_labels(std::span<const std::uint32_t> labels) {
    if (labels.empty()) return 1;
    return std::size_t{*std::max_element(labels.begin(), labels.end())} + 1;
}

/// How many items carry each of `n_labels` labels. Those of no_label are left out.
inline std::vector<std::size_t> label_sizes(std::span<const std::uint32_t> labels, std::size_t n_labels) {
    std::vector<std::size_t> sizes(n_labels);
    for (const auto label : labels) {
        if (label != no_label) ++sizes[label];
    }
    return sizes;
}

/// The items of each of `n_labels` labels, ascending. Those of no_label are left out.
inline std::vector<std::vector<std::uint32_t>> members_by_label(std::span<const std::uint32_t> labels,
                                                                std::size_t n_labels) {
    std::vector<std::vector<std::uint32_t>> members(n_labels);
    for (std::uint32_t item = 0; item < labels.size(); ++item) {
        if (labels[item] != no_label) members[labels[item]].push_back(item);
    }
    return members;
}

}  // namespace limpid::detail
