#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid {

/// In how many cells each gene has a count above zero.
template <SparseCounts Counts>
std::vector<std::uint32_t> cells_per_gene(const Counts& counts) {
    return detail::sum_over_cells<std::uint32_t>(
        counts, counts.n_genes(), [](std::uint32_t* cells, std::size_t, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) cells[genes[j]] += values[j] > 0;
        });
}

/// Each cell's total over the median total. Dividing by it normalises the cell.
inline std::vector<double> size_factors(std::vector<double> totals) {
    const double typical = detail::median(totals);
    for (double& total : totals) total = total > 0 && typical > 0 ? total / typical : 1;
    return totals;
}

struct GeneMoments {
    std::vector<std::size_t> cells;  ///< in each batch
    Matrix<double> means;            ///< batches x genes
    Matrix<double> variances;        ///< batches x genes, over n - 1
};

/// Each gene's mean and variance of `value(cell, count)` in each batch. `value(cell, 0)` must be 0.
template <SparseCounts Counts, class Value>
GeneMoments gene_moments(const Counts& counts, std::span<const std::uint32_t> batch, const Value& value) {
    detail::require(batch.empty() || batch.size() == counts.n_cells(), "there must be one batch label for each cell");
    const std::size_t batches = detail::count_labels(batch), width = counts.n_genes();
    const auto sums = detail::sum_over_cells(counts, 2 * batches * width,
                                             [&](double* all, std::size_t cell, const auto& genes, const auto& values) {
                                                 double* own = all + (batch.empty() ? 0 : 2 * width * batch[cell]);
                                                 for (std::size_t j = 0; j < genes.size(); ++j) {
                                                     const double y = value(cell, values[j]);
                                                     own[2 * genes[j]] += y;
                                                     own[2 * genes[j] + 1] += y * y;
                                                 }
                                             });
    GeneMoments moments{
        batch.empty() ? std::vector<std::size_t>{counts.n_cells()} : detail::label_sizes(batch, batches),
        zeros<double>(batches, width), zeros<double>(batches, width)};
    detail::for_tasks(batches, [&](std::size_t b) {
        const auto n = static_cast<double>(moments.cells[b]);
        for (std::size_t slot = b * width; n > 0 && slot < (b + 1) * width; ++slot) {
            const double mean = moments.means.data()[slot] = sums[2 * slot] / n;
            const double spread = sums[2 * slot + 1] - n * mean * mean;
            // What cancellation leaves of a constant gene is not variance.
            if (n > 1 && spread > 1e-12 * sums[2 * slot + 1]) moments.variances.data()[slot] = spread / (n - 1);
        }
    });
    return moments;
}

}  // namespace limpid
