#pragma once

// Each gene's cells, mean and variance, and the size factors by which cells are normalised first.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid {

/// In how many cells each gene has a count above zero.
template <SparseCounts Counts>
std::vector<std::uint32_t> cells_per_gene(const Counts& counts) {
    const auto add_cell = [](std::uint32_t* cells, std::size_t, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) cells[genes[j]] += values[j] > 0;
    };
    return detail::sum_over_cells<std::uint32_t>(counts, counts.n_genes(), add_cell);
}

/// Each cell's total over the median total, or 1 if either is zero. Dividing by it normalises the cell.
inline std::vector<double> size_factors(std::vector<double> totals) {
    const double typical = detail::median(totals);
    for (double& total : totals) {
        const bool usable = total > 0 && typical > 0;
        total = usable ? total / typical : 1;
    }
    return totals;
}

/// The same, with none under a tenth.
inline std::vector<double> bounded_size_factors(const std::vector<double>& totals) {
    constexpr double least = 0.1;  // or each count of a nearly empty barcode would pass for high expression
    std::vector<double> factors = size_factors(totals);
    for (double& factor : factors) factor = std::max(factor, least);
    return factors;
}

/// Each gene's mean and variance in each batch. Both are zero in a batch without cells.
struct GeneMoments {
    std::vector<std::size_t> cells;  ///< in each batch
    Matrix<double> means;            ///< batches x genes
    Matrix<double> variances;        ///< batches x genes, over n - 1
};

namespace detail {

/// The variance, over n - 1, of n values that have this mean and this sum of squares.
inline double variance_from_squares(double n, double mean, double squares) {
    constexpr double rounding = 1e-12;  // of the squares; what cancellation leaves of a constant gene is not variance
    const double spread = squares - n * mean * mean;
    return n > 1 && spread > rounding * squares ? spread / (n - 1) : 0;
}

/// `sums` has a row for each batch, which holds each gene's sum and then its sum of squares.
inline GeneMoments moments_from_sums(In<double> sums, const std::vector<std::size_t>& cells) {
    const std::size_t n_genes = sums.cols / 2;
    GeneMoments moments{cells, zeros<double>(sums.rows, n_genes), zeros<double>(sums.rows, n_genes)};
    for_tasks(sums.rows, [&](std::size_t batch) {
        if (cells[batch] == 0) return;
        const auto n = static_cast<double>(cells[batch]);
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            const double mean = sums[batch][2 * gene] / n;
            moments.means(batch, gene) = mean;
            moments.variances(batch, gene) = variance_from_squares(n, mean, sums[batch][2 * gene + 1]);
        }
    });
    return moments;
}

}  // namespace detail

/// Each gene's mean and variance of `value(cell, count)` in each batch, from one pass. `value(cell, 0)` must be 0.
/// An empty `batch` means a single one.
template <SparseCounts Counts, class Value>
GeneMoments gene_moments(const Counts& counts, std::span<const std::uint32_t> batch, const Value& value) {
    detail::require(batch.empty() || batch.size() == counts.n_cells(), "there must be one batch label for each cell");
    const std::size_t n_batches = detail::count_labels(batch);
    const std::size_t sums_per_batch = 2 * counts.n_genes();
    const auto add_cell = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        double* own = batch.empty() ? sums : sums + batch[cell] * sums_per_batch;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const double y = value(cell, values[j]);
            own[2 * genes[j]] += y;
            own[2 * genes[j] + 1] += y * y;
        }
    };
    const auto sums = detail::sum_over_cells(counts, n_batches * sums_per_batch, add_cell);
    const std::size_t n_cells = counts.n_cells();
    const auto cells = batch.empty() ? std::vector<std::size_t>{n_cells} : detail::label_sizes(batch, n_batches);
    return detail::moments_from_sums({sums.data(), n_batches, sums_per_batch}, cells);
}

}  // namespace limpid
