#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/preprocess/gene_stats.hpp>

namespace limpid {

struct VariableGenesOptions {
    std::size_t count = 2000;
    std::size_t bins = 20;  ///< of mean expression, within which dispersions are compared
    /// A batch with fewer cells has a vote in proportion to its size, since its dispersions are mostly noise.
    /// 0 gives every batch one vote, as scanpy does.
    std::size_t cells_for_full_vote = 0;
};

namespace detail {

/// log(variance / mean), z-scored among genes of like mean; NaN for a gene that does not vary.
inline std::vector<double> normalised_dispersions(std::span<const double> means, std::span<const double> variances,
                                                  std::size_t bins) {
    double low = INFINITY, high = 0;
    for (const double mean : means) {
        if (mean > 0) low = std::min(low, mean);
        high = std::max(high, mean);
    }
    low = std::log1p(low);
    const double bin_width = std::max((std::log1p(high) - low) / static_cast<double>(bins), 1e-300);
    std::vector<double> dispersions(means.size(), NAN), members(bins), sums(bins), squares(bins);
    std::vector<std::size_t> bin_of(means.size());
    for (std::size_t g = 0; g < means.size(); ++g) {
        if (variances[g] <= 0) continue;
        const double above = std::ceil((std::log1p(means[g]) - low) / bin_width);
        const std::size_t bin = bin_of[g] = std::clamp<std::size_t>(static_cast<std::size_t>(above), 1, bins) - 1;
        dispersions[g] = std::log(variances[g] / means[g]);
        members[bin] += 1;
        sums[bin] += dispersions[g];
        squares[bin] += dispersions[g] * dispersions[g];
    }
    for (std::size_t g = 0; g < means.size(); ++g) {
        if (std::isnan(dispersions[g])) continue;
        const double n = members[bin_of[g]], mean = sums[bin_of[g]] / n;
        const double variance = (squares[bin_of[g]] - n * mean * mean) / std::max(n - 1, 1.0);
        dispersions[g] = n == 1 ? 1 : variance > 0 ? (dispersions[g] - mean) / std::sqrt(variance) : 0;
    }
    return dispersions;
}

/// The `count`-th highest of the values that are numbers.
inline double nth_highest(std::vector<double> values, std::size_t count) {
    std::erase_if(values, [](double x) { return std::isnan(x); });
    if (values.empty() || count == 0) return INFINITY;
    const auto nth = values.end() - static_cast<std::ptrdiff_t>(std::min(count, values.size()));
    std::nth_element(values.begin(), nth, values.end());
    return *nth;
}

}  // namespace detail

/// The most variable genes, ascending, from the moments of normalised counts. The rule is scanpy's `seurat` flavour:
/// each batch votes for its own top genes, and ties go to the higher mean normalised dispersion.
inline std::vector<std::uint32_t> variable_genes(const GeneMoments& moments, const VariableGenesOptions& options = {}) {
    detail::require(options.bins > 0, "variable genes need at least one bin");
    const std::size_t batches = moments.cells.size(), genes = n_cols(moments.means);
    std::vector<std::vector<double>> dispersions(batches);
    std::vector<double> cutoffs(batches), votes(genes), sums(genes);
    detail::for_tasks(batches, [&](std::size_t b) {
        dispersions[b] =
            detail::normalised_dispersions(view(moments.means).row(b), view(moments.variances).row(b), options.bins);
        cutoffs[b] = detail::nth_highest(dispersions[b], options.count);
    });
    for (std::size_t b = 0; b < batches; ++b) {
        const double weight =
            std::min(1.0, static_cast<double>(moments.cells[b]) / std::max<double>(options.cells_for_full_vote, 1));
        for (std::size_t g = 0; g < genes; ++g) {
            if (std::isnan(dispersions[b][g])) continue;
            votes[g] += dispersions[b][g] >= cutoffs[b] ? weight : 0;
            sums[g] += weight * dispersions[b][g];
        }
    }
    std::vector<std::uint32_t> order(genes);
    std::iota(order.begin(), order.end(), 0U);
    std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
        return votes[a] != votes[b] ? votes[a] > votes[b] : sums[a] > sums[b];
    });
    order.resize(std::min(options.count, genes));
    std::sort(order.begin(), order.end());
    return order;
}

/// The same from counts. `batch` may be empty.
template <SparseCounts Counts>
std::vector<std::uint32_t> variable_genes(const Counts& counts, std::span<const double> size_factors,
                                          std::span<const std::uint32_t> batch,
                                          const VariableGenesOptions& options = {}) {
    detail::require(size_factors.size() == counts.n_cells(), "there must be one size factor for each cell");
    const auto normalised = [&](std::size_t cell, double count) { return count / size_factors[cell]; };
    return variable_genes(gene_moments(counts, batch, normalised), options);
}

}  // namespace limpid
