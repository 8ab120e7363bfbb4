#pragma once

// The CarDEC paper's measure of the batch effect left in a gene. With c_kb the gene's mean over the cells of type k in
// batch b:  CV = sum_k w_k sd_b(c_kb) / (mean_b(c_kb) + 1e-12),  w_k being the type's share of the cells.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/metrics/agreement.hpp>

namespace limpid::metrics {

/// A type needs this many cells in a batch to count there: the mean of fewer is mostly noise.
inline constexpr std::size_t fewest_cells = 10;

namespace detail {

/// Numbers the (type, batch) pairs that take part: those large enough, in types that have two or more of them.
class Centroids {
public:
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

    Centroids(std::size_t n_cells, Labels types, Labels batches) : of_cell_(n_cells, none) {
        require(types.size() == n_cells && batches.size() == n_cells, "each of the ", n_cells,
                " cells needs a type and a batch");
        std::map<std::uint32_t, std::map<std::uint32_t, std::vector<std::size_t>>> members;
        for (std::size_t cell = 0; cell < n_cells; ++cell) members[types[cell]][batches[cell]].push_back(cell);
        for (auto& [type, by_batch] : members) {
            double weight = 0;
            for (const auto& [batch, cells] : by_batch) weight += static_cast<double>(cells.size());
            std::erase_if(by_batch, [](const auto& entry) { return entry.second.size() < fewest_cells; });
            if (by_batch.size() < 2) continue;
            types_.push_back({sizes_.size(), sizes_.size() + by_batch.size(), weight});
            total_weight_ += weight;
            for (const auto& [batch, cells] : by_batch) {
                for (const std::size_t cell : cells) of_cell_[cell] = static_cast<std::uint32_t>(sizes_.size());
                sizes_.push_back(static_cast<double>(cells.size()));
            }
        }
    }

    std::size_t size() const { return sizes_.size(); }
    std::uint32_t of(std::size_t cell) const { return of_cell_[cell]; }

    /// `sums` is centroids x genes.
    std::vector<double> cv(const std::vector<double>& sums, std::size_t n_genes) const {
        std::vector<double> result(n_genes, types_.empty() ? std::nan("") : 0);
        for (const Type& type : types_) {
            const auto n = static_cast<double>(type.last - type.first);
            for (std::size_t gene = 0; gene < n_genes; ++gene) {
                const auto centroid = [&](std::size_t c) { return sums[c * n_genes + gene] / sizes_[c]; };
                double mean = 0, variance = 0;
                for (std::size_t c = type.first; c < type.last; ++c) mean += centroid(c) / n;
                for (std::size_t c = type.first; c < type.last; ++c) variance += std::pow(centroid(c) - mean, 2) / n;
                result[gene] += type.weight / total_weight_ * std::sqrt(variance) / (mean + 1e-12);
            }
        }
        return result;
    }

private:
    struct Type {
        std::size_t first, last;
        double weight;
    };
    std::vector<std::uint32_t> of_cell_;
    std::vector<double> sizes_;
    std::vector<Type> types_;
    double total_weight_ = 0;
};

}  // namespace detail

/// Each gene's CV in cells x genes `values` that are already normalised and logged. All NaN if no type is in two
/// batches.
template <class T>
std::vector<double> batch_cv_of_values(In<T> values, Labels types, Labels batches) {
    const detail::Centroids centroids(values.rows, types, batches);
    std::vector<double> sums(centroids.size() * values.cols);
    detail::for_blocks(values.cols, 256, [&](std::size_t first, std::size_t last) {
        for (std::size_t cell = 0; cell < values.rows; ++cell) {
            if (centroids.of(cell) == centroids.none) continue;
            double* sum = sums.data() + centroids.of(cell) * values.cols;
            for (std::size_t gene = first; gene < last; ++gene) sum[gene] += values[cell][gene];
        }
    });
    return centroids.cv(sums, values.cols);
}

/// The same for raw or denoised counts, which are scaled to the median total and logged first.
template <SparseCounts Counts>
std::vector<double> batch_cv(const Counts& counts, Labels types, Labels batches) {
    const std::size_t n_genes = counts.n_genes();
    const detail::Centroids centroids(counts.n_cells(), types, batches);
    std::vector<double> totals(counts.n_cells());
    for_cells(counts, [&](std::size_t cell, const auto&, const auto& values) {
        for (std::size_t j = 0; j < values.size(); ++j) totals[cell] += values[j];
    });
    const double target = detail::median(totals);
    const auto add = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        if (centroids.of(cell) == centroids.none || totals[cell] == 0) return;
        double* sum = sums + centroids.of(cell) * n_genes;
        for (std::size_t j = 0; j < genes.size(); ++j) sum[genes[j]] += std::log1p(values[j] * target / totals[cell]);
    };
    return centroids.cv(detail::sum_over_cells(counts, centroids.size() * n_genes, add), n_genes);
}

}  // namespace limpid::metrics
