#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid {

/// The median, or 0 of nothing.
template <class T>
double median(std::vector<T> values) {
    if (values.empty()) return 0;
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::nth_element(values.begin(), middle, values.end());
    return values.size() % 2 == 1 ? *middle : (*middle + *std::max_element(values.begin(), middle)) / 2.0;
}

/// The total of the barcode that holds the middle molecule, so that barcodes of a count or two do not decide it.
inline double total_of_middle_molecule(std::vector<double> totals) {
    double wanted = std::accumulate(totals.begin(), totals.end(), 0.0) / 2;
    auto first = totals.begin(), last = totals.end();
    while (last - first > 1) {
        const auto middle = first + (last - first) / 2;
        std::nth_element(first, middle, last);
        const double below = std::accumulate(first, middle, 0.0);
        if (below >= wanted) {
            last = middle;
        } else {
            first = middle, wanted -= below;
        }
    }
    return totals.empty() ? 0 : *first;
}

struct CellStats {
    std::vector<double> totals;           ///< molecules of each cell
    std::vector<std::uint32_t> detected;  ///< genes with a count above zero
};

/// Also checks every entry, so it is the right first pass over a caller's matrix.
template <SparseCounts Counts>
CellStats cell_stats(const Counts& counts) {
    CellStats stats{std::vector<double>(counts.n_cells()), std::vector<std::uint32_t>(counts.n_cells())};
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        check_cell(cell, genes, values, counts.n_genes());
        double total = 0;
        std::uint32_t detected = 0;
        for (std::size_t j = 0; j < values.size(); ++j) {
            total += values[j];
            detected += values[j] > 0;
        }
        stats.totals[cell] = total;
        stats.detected[cell] = detected;
    });
    return stats;
}

/// In how many cells each gene has a count above zero.
template <SparseCounts Counts>
std::vector<std::uint32_t> cells_per_gene(const Counts& counts) {
    return sum_over_cells<std::uint32_t>(counts, counts.n_genes(),
                                         [](std::uint32_t* cells, std::size_t, const auto& genes, const auto& values) {
                                             for (std::size_t j = 0; j < genes.size(); ++j)
                                                 cells[genes[j]] += values[j] > 0;
                                         });
}

/// Each cell's total over the median total. Dividing by it normalises the cell.
inline std::vector<double> size_factors(std::vector<double> totals) {
    const double typical = median(totals);
    for (double& total : totals) total = total > 0 && typical > 0 ? total / typical : 1;
    return totals;
}

/// One more than the largest label, or 1 when there are none: an empty `batch` always means a single batch.
inline std::size_t count_labels(std::span<const std::uint32_t> labels) {
    return labels.empty() ? 1 : std::size_t{*std::max_element(labels.begin(), labels.end())} + 1;
}

/// How many items carry each of `n_labels` labels.
inline std::vector<std::size_t> label_sizes(std::span<const std::uint32_t> labels, std::size_t n_labels) {
    std::vector<std::size_t> sizes(n_labels);
    for (const auto label : labels) ++sizes[label];
    return sizes;
}

struct GeneMoments {
    std::vector<std::size_t> cells;  ///< in each batch
    Matrix<double> means;            ///< batches x genes
    Matrix<double> variances;        ///< batches x genes, over n - 1
};

/// Each gene's mean and variance of `value(cell, count)` in each batch. `value(cell, 0)` must be 0.
template <SparseCounts Counts, class Value>
GeneMoments gene_moments(const Counts& counts, std::span<const std::uint32_t> batch, const Value& value) {
    require(batch.empty() || batch.size() == counts.n_cells(), "there must be one batch label for each cell");
    const std::size_t batches = count_labels(batch), width = counts.n_genes();
    const auto sums = sum_over_cells(counts, 2 * batches * width,
                                     [&](double* all, std::size_t cell, const auto& genes, const auto& values) {
                                         double* own = all + (batch.empty() ? 0 : 2 * width * batch[cell]);
                                         for (std::size_t j = 0; j < genes.size(); ++j) {
                                             const double y = value(cell, values[j]);
                                             own[2 * genes[j]] += y;
                                             own[2 * genes[j] + 1] += y * y;
                                         }
                                     });
    GeneMoments moments{batch.empty() ? std::vector<std::size_t>{counts.n_cells()} : label_sizes(batch, batches),
                        zeros<double>(batches, width), zeros<double>(batches, width)};
    for_tasks(batches, [&](std::size_t b) {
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
