#pragma once

// Puts a matrix in the form that files and the dense tiles need: each cell's genes ascending, and none twice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>

namespace limpid::detail {

/// Scratch for sorting one cell.
using GenesAndValues = std::vector<std::pair<std::uint32_t, float>>;

/// Sorts one cell, and returns whether it lists a gene twice. Most come ascending, and Cell Ranger's descending.
inline bool sort_cell(std::span<std::uint32_t> genes, std::span<float> values, GenesAndValues& entries) {
    const std::size_t n = genes.size();
    std::uint32_t rises = 0;
    std::uint32_t falls = 0;
    for (std::size_t j = 1; j < n; ++j) {
        rises += genes[j] > genes[j - 1];
        falls += genes[j] < genes[j - 1];
    }
    if (rises + 1 >= n) return false;
    if (falls + 1 == n) {
        std::reverse(genes.begin(), genes.end());
        std::reverse(values.begin(), values.end());
        return false;
    }
    entries.resize(n);
    for (std::size_t j = 0; j < n; ++j) entries[j] = {genes[j], values[j]};
    std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (std::size_t j = 0; j < n; ++j) {
        genes[j] = entries[j].first;
        values[j] = entries[j].second;
    }
    return std::adjacent_find(genes.begin(), genes.end()) != genes.end();
}

/// Adds up a cell's neighbouring entries of one gene, in place.
inline void merge_repeated_genes(Csr<>& matrix) {
    std::size_t next = 0;
    std::size_t kept = 0;
    for (std::size_t cell = 0; cell < matrix.n_cells(); ++cell) {
        const std::size_t start = kept;
        for (; next < matrix.offsets[cell + 1]; ++next) {
            if (kept > start && matrix.indices[kept - 1] == matrix.indices[next]) {
                matrix.values[kept - 1] += matrix.values[next];
            } else {
                matrix.indices[kept] = matrix.indices[next];
                matrix.values[kept] = matrix.values[next];
                ++kept;
            }
        }
        matrix.offsets[cell + 1] = kept;
    }
    matrix.indices.resize(kept);
    matrix.values.resize(kept);
}

/// Sorts each cell's genes, and adds up the values of a gene that is listed twice.
inline void sort_genes(Csr<>& matrix) {
    const auto sort_block = [&](std::size_t first, std::size_t last) {
        GenesAndValues scratch;
        double cells_with_repeats = 0;
        for (std::size_t cell = first; cell < last; ++cell) {
            const std::size_t start = matrix.offsets[cell];
            const std::size_t n = matrix.offsets[cell + 1] - start;
            cells_with_repeats += sort_cell(std::span(matrix.indices).subspan(start, n),
                                            std::span(matrix.values).subspan(start, n), scratch);
        }
        return cells_with_repeats;
    };
    if (sum_blocks(matrix.n_cells(), most_cells_per_block, sort_block) > 0) merge_repeated_genes(matrix);
}

}  // namespace limpid::detail
