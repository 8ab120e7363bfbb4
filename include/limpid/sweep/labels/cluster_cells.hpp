#pragma once

// First labels for cells that come without any: variable genes, PCA, shared neighbours, Louvain. They are on the fine
// side, since splitting a type does no harm, while merging two hides that each lacks the other's markers.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cluster/louvain.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/preprocess/variable_genes.hpp>

namespace limpid::sweep {

/// The settings of `cluster_cells`.
struct ClusterOptions {
    std::size_t genes = 2000;         ///< variable ones; raised for shallow cells, until a cell has about 150 of them
    std::size_t components = 32;      ///< of the PCA
    std::size_t neighbours = 10;      ///< few, so that a dozen cells can be a cluster
    double resolution = 1;            ///< Louvain's
    std::size_t most_clusters = 128;  ///< any further ones, the smallest, are merged with the last
    std::uint64_t seed = default_seed;
};

namespace detail {

/// Of the normalised counts, with no variance for a gene of a few molecules, which varies only by chance.
template <SparseCounts Counts>
GeneMoments moments_of_common_genes(const Counts& counts, const std::vector<double>& factors) {
    constexpr double fewest_molecules = 10;
    const std::vector<double> scales = vector_of(1.0 / as_array(factors));
    const auto normalised = [&](std::size_t cell, double count) { return count * scales[cell]; };
    GeneMoments moments = gene_moments(counts, {}, normalised);
    const Matrix<double> molecules = moments.means * static_cast<double>(counts.n_cells());
    moments.variances = xt::where(molecules < fewest_molecules, 0.0, moments.variances);
    return moments;
}

/// The `wanted` most variable genes, doubled until a typical cell has enough of them to be placed by.
inline std::vector<std::uint32_t> genes_to_cluster_on(const GeneMoments& moments, std::size_t wanted) {
    constexpr double enough_in_a_cell = 150;  // tuned: more places shallow cells better, and adds noisier genes
    constexpr std::size_t most_part = 4;      // beyond a quarter of the genes, twice as many would be most of them
    while (true) {
        std::vector<std::uint32_t> genes = variable_genes(moments, {.count = wanted});
        double in_a_cell = 0;
        for (const auto g : genes) in_a_cell += 1 - std::exp(-moments.means(0, g));
        if (in_a_cell >= enough_in_a_cell || most_part * wanted > n_cols(moments.means)) return genes;
        wanted *= 2;
    }
}

template <SparseCounts Counts>
Pca<float> principal_components(const Counts& counts, const std::vector<double>& totals,
                                const ClusterOptions& options) {
    constexpr double highest_z_score = 10;  // as is usual, so that a gene of one cell does not make a component
    constexpr std::size_t iterations = 3;   // rough components do, since the labels are refined afterwards
    const std::vector<double> factors = bounded_size_factors(totals);
    const auto genes = genes_to_cluster_on(moments_of_common_genes(counts, factors), options.genes);
    Csr<float> values = log_normalise<float>(counts, factors, genes);
    scale_genes(values, {}, highest_z_score);
    return truncated_pca(values, {.components = options.components, .iterations = iterations, .seed = options.seed});
}

/// The cells as points of length 1, since a cell's length follows its depth. Components near the noise count little.
inline Matrix<float> directions_of(Pca<float> pca) {
    constexpr float least_length = 1e-20F;  // for a cell at the centre
    const std::vector<float> weights = signal_weights<float>(pca.variances, 0.5);
    for (std::size_t i = 0; i < n_rows(pca.scores); ++i) {
        const std::span<float> point = view(pca.scores).row(i);
        for (std::size_t d = 0; d < point.size(); ++d) point[d] *= weights[d];
        const float length = std::sqrt(dot(point.data(), point.data(), point.size())) + least_length;
        for (float& x : point) x /= length;
    }
    return std::move(pca.scores);
}

}  // namespace detail

/// Clusters the cells, whose molecules are `totals`. Too few to have neighbours make one cluster.
template <SparseCounts Counts>
Partition cluster_cells(const Counts& counts, const std::vector<double>& totals, const ClusterOptions& options = {}) {
    const std::size_t least = std::min({options.genes, options.components, options.neighbours, options.most_clusters});
    detail::require(least > 0 && options.resolution > 0,
                    "clustering needs genes, components, neighbours and a resolution above zero");
    const std::size_t n = counts.n_cells();
    const bool room_for_two_clusters = n >= 2 * options.neighbours;
    if (!room_for_two_clusters) return numbered_by_size(std::vector<std::uint32_t>(n));

    const Matrix<float> points = detail::directions_of(detail::principal_components(counts, totals, options));
    const auto neighbours = nearest_neighbours<float>(points, options.neighbours);
    const Graph graph = neighbour_graph(neighbours.indices, EdgeWeights::shared_neighbours);
    Partition found = louvain(graph, {.resolution = options.resolution, .seed = options.seed});
    for (auto& label : found.labels) label = std::min<std::uint32_t>(label, options.most_clusters - 1);
    found.count = std::min(found.count, options.most_clusters);
    return found;
}

}  // namespace limpid::sweep
