#pragma once

// A matrix that others have stored, in a file or in memory: the checks on its cells, and the choice to hold a copy.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/narrow_counts.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/limits.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io {

/// Refuses indices outside the matrix and values that are not finite, and sorts each cell's genes. `damaged`
/// ends the message on an index.
inline void make_canonical(Csr<>& matrix, std::string_view damaged) {
    constexpr std::size_t entries_per_task = 1 << 21;  // each costs only two comparisons
    constexpr auto largest = static_cast<float>(detail::largest_value);
    for_blocks(matrix.n_stored(), entries_per_task, [&](std::size_t first, std::size_t last) {
        const auto width = static_cast<std::uint32_t>(matrix.width);
        // Without branches, so that the loops vectorise.
        std::uint32_t outside = 0;
        std::uint32_t not_finite = 0;
        for (std::size_t j = first; j < last; ++j) outside |= matrix.indices[j] >= width;
        for (std::size_t j = first; j < last; ++j) not_finite |= !(std::abs(matrix.values[j]) <= largest);
        detail::expect(outside == 0, "the matrix has an index outside its shape: {}", damaged);
        detail::expect(not_finite == 0, "the matrix holds NaN or infinite values; give the raw counts");
    });
    detail::sort_genes(matrix);
}

/// Whether `make_canonical` would accept a matrix and leave it as it is.
inline bool is_canonical(CsrView<> matrix) {
    constexpr auto largest = static_cast<float>(detail::largest_value);
    const auto count_faults = [&](std::size_t first, std::size_t last) {
        std::uint32_t faults = 0;
        for (std::size_t cell = first; cell < last; ++cell) {
            const auto genes = matrix.genes(cell);
            for (std::size_t j = 1; j < genes.size(); ++j) faults |= genes[j] <= genes[j - 1];
            for (const float value : matrix.counts(cell)) faults |= !(std::abs(value) <= largest);
            faults |= !genes.empty() && genes.back() >= matrix.n_genes();
        }
        return faults;
    };
    return sum_blocks(matrix.n_cells(), detail::cells_per_block(matrix.n_cells()), count_faults) == 0;
}

/// A matrix that is opened, so that its values can be judged before it is loaded.
struct StoredMatrix {
    AnyCounts counts;                    ///< read on demand, unless the file's layout forbids it
    double bytes = 0;                    ///< that a sparse one takes once it is loaded
    std::size_t dense_block = 0;         ///< cells of a dense one that are best read together; 0 for a sparse one
    double bytes_to_stream = 0;          ///< the chunks and blocks in flight, if it stays on disk
    std::size_t entries_to_inflate = 0;  ///< in each pass over a sparse one that is compressed
};

/// Adds a cell of a dense matrix, without its zeros.
inline void append_dense_cell(std::span<const float> values, Csr<>& cells) {
    for (std::size_t gene = 0; gene < values.size(); ++gene) {
        if (values[gene] != 0) cells.push(gene, values[gene]);
    }
    cells.end_cell();
}

/// Refuses a data set that is empty, or whose values were judged to be no counts.
inline void check_is_counts(const Dataset& data) {
    detail::expect(data.obs.size() > 0 && data.var.size() > 0, "it has no barcodes or no features");
    if (data.matrix.empty()) {
        detail::expect(data.not_counts.empty(), "the values are not counts: they look {}. Give the raw counts",
                       data.not_counts);
    } else {
        detail::expect(
            data.not_counts.empty(),
            "the values in {} are not counts: they look {}. Give the raw counts, or name their layer with --layer",
            data.matrix, data.not_counts);
    }
}

namespace detail {

/// Every pass over a dense matrix reads all its zeros, so it is held even past `most_held`. Its size shows only as it
/// is read.
inline Dataset load_dense(const StoredMatrix& matrix, const ReadOptions& options) {
    const AnyCounts& counts = matrix.counts;
    std::vector<Csr<>> parts;
    std::size_t entries = 0;
    for (std::size_t first = 0; first < counts.n_cells(); first += matrix.dense_block) {
        Csr<> part;
        append_cells(counts, first, std::min(counts.n_cells(), first + matrix.dense_block), part);
        entries += part.n_stored();
        if (csr_bytes(entries) > options.spare_bytes()) return {.counts = counts, .bytes_held = matrix.bytes_to_stream};
        parts.push_back(std::move(part));
    }
    Dataset data;
    data.hold(stack_cells(std::move(parts), counts.n_genes()));
    return data;
}

/// A data set of the counts alone, which are in memory if the options allow.
inline Dataset dataset_of(StoredMatrix matrix, const ReadOptions& options) {
    if (matrix.dense_block > 0) return load_dense(matrix, options);
    const AnyCounts counts = std::move(matrix.counts);  // so that a loaded matrix lets go of its file
    if (counts.resident()) return {.counts = counts, .bytes_held = matrix.bytes};
    if (options.holds(matrix.bytes)) {
        return {.counts = AnyCounts(counts.block(0, counts.n_cells())), .bytes_held = matrix.bytes};
    }
    const double offsets_alone = csr_bytes(0, counts.n_cells());
    const double if_narrow = (matrix.bytes + offsets_alone) / 2;
    if (matrix.entries_to_inflate > 0 && options.holds(if_narrow)) {
        const std::optional<AnyCounts> narrow = held_narrow(counts, matrix.entries_to_inflate);
        if (narrow) return {.counts = *narrow, .bytes_held = if_narrow};
    }
    return {.counts = counts, .bytes_held = offsets_alone + matrix.bytes_to_stream};
}

}  // namespace detail
}  // namespace limpid::io
