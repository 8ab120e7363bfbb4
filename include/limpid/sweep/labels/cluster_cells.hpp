#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cluster/louvain.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/preprocess/pca.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/preprocess/variable_genes.hpp>

namespace limpid::sweep {

struct ClusterOptions {
    std::size_t genes = 2000;  ///< raised for shallow cells, until a cell has about 150 of them
    std::size_t components = 32;
    std::size_t neighbours = 10;  ///< few, so that a dozen cells can be a cluster
    double resolution = 1;
    std::size_t most_clusters = 128;
    std::uint64_t seed = default_seed;
};

/// First labels, on the fine side: variable genes, PCA, shared neighbours, Louvain.
template <SparseCounts Counts>
Partition cluster_cells(const Counts& counts, const std::vector<double>& totals, const ClusterOptions& options = {}) {
    detail::require(options.genes > 0 && options.components > 0 && options.neighbours > 0 && options.resolution > 0 &&
                        options.most_clusters > 0,
                    "clustering needs genes, components, neighbours and a resolution above zero");
    const std::size_t n = counts.n_cells();
    if (n < 2 * options.neighbours) return numbered_by_size(std::vector<std::uint32_t>(n));
    auto factors = size_factors(totals);
    std::vector<double> scales(n);
    for (std::size_t i = 0; i < n; ++i) scales[i] = 1 / (factors[i] = std::max(factors[i], 0.1));
    GeneMoments moments =
        gene_moments(counts, {}, [&](std::size_t cell, double count) { return count * scales[cell]; });
    for (std::size_t g = 0; g < counts.n_genes(); ++g) {  // a gene of a few molecules varies only by chance
        if (moments.means.data()[g] * static_cast<double>(n) < 10) moments.variances.data()[g] = 0;
    }
    std::vector<std::uint32_t> genes;
    for (std::size_t wanted = options.genes, enough = 0; enough == 0; wanted *= 2) {
        genes = variable_genes(moments, {.count = wanted});
        double a_cell = 0;
        for (const auto g : genes) a_cell += 1 - std::exp(-moments.means.data()[g]);
        enough = a_cell >= 150 || 4 * wanted > counts.n_genes();
    }
    Csr<float> values = log_normalise<float>(counts, factors, genes);
    scale_genes(values, {}, 10);
    Pca<float> pca =
        truncated_pca(values, {.components = options.components, .spare = 16, .iterations = 3, .seed = options.seed});
    // Components near the noise get little weight, and only a cell's direction counts, since its length follows depth.
    for (std::size_t i = 0; i < n; ++i) {
        const auto point = view(pca.scores).row(i);
        for (std::size_t d = 0; d < point.size(); ++d)
            point[d] *=
                static_cast<float>(std::sqrt(1 - 0.9 * pca.variances.back() / std::max(pca.variances[d], 1e-30)));
        const float length = std::sqrt(detail::dot(point.data(), point.data(), point.size())) + 1e-20F;
        for (float& x : point) x /= length;
    }
    const Graph graph = neighbour_graph(nearest_neighbours<float>(pca.scores, options.neighbours).indices,
                                        EdgeWeights::shared_neighbours);
    Partition found = louvain(graph, {options.resolution, options.seed});
    for (auto& label : found.labels) label = std::min<std::uint32_t>(label, options.most_clusters - 1);
    found.count = std::min(found.count, options.most_clusters);
    return found;
}

}  // namespace limpid::sweep
