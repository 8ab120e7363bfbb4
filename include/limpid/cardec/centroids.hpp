#pragma once

// The clustering layer's first centroids.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/cluster/kmeans.hpp>
#include <limpid/cluster/louvain.hpp>
#include <limpid/metrics/agreement.hpp>

namespace limpid::cardec {

/// Of Louvain's partitions over a range of resolutions and seeds, the one that agrees best with all the others.
inline Partition most_stable_partition(const Graph& graph, std::uint64_t seed) {
    constexpr std::size_t runs = 12;
    constexpr double lowest = 0.3, highest = 1.2;
    std::vector<Partition> found(runs);
    for_tasks(runs, [&](std::size_t run) {
        found[run] =
            louvain(graph, {lowest * std::pow(highest / lowest, static_cast<double>(run) / (runs - 1)), seed + run});
    });
    auto agreement = zeros<double>(runs, runs);
    for_tasks(runs * runs, [&](std::size_t pair) {
        const std::size_t a = pair / runs, b = pair % runs;
        if (a < b)
            view(agreement)[a][b] = view(agreement)[b][a] =
                metrics::adjusted_rand_index(found[a].labels, found[b].labels);
    });
    std::size_t best = 0;
    for (std::size_t run = 1; run < runs; ++run)
        best = sum_of(view(agreement)[run], runs) > sum_of(view(agreement)[best], runs) ? run : best;
    return std::move(found[best]);
}

/// Joins the two clusters whose union adds least to the squared error (Ward's rule), until `count` are left.
template <class T>
Partition merged_down(In<T> points, Partition partition, std::size_t count) {
    while (partition.count > count) {
        const auto means = group_means<T>(points, partition.labels, partition.count);
        const auto sizes = label_sizes(partition.labels, partition.count);
        double least = INFINITY;
        std::uint32_t from = 0, to = 0;
        for (std::uint32_t a = 0; a < partition.count; ++a) {
            for (std::uint32_t b = 0; b < a; ++b) {
                const double cost =
                    squared_distance(view(means)[a], view(means)[b], points.cols) / (1.0 / sizes[a] + 1.0 / sizes[b]);
                if (cost < least) least = cost, from = a, to = b;
            }
        }
        std::replace(partition.labels.begin(), partition.labels.end(), from, to);
        partition = numbered_by_size(std::move(partition.labels));
    }
    return partition;
}

template <class T>
Matrix<T> first_centroids(In<T> embedding, const Options& options) {
    constexpr std::size_t most_cells = 100'000, neighbours = 15;
    require(options.clusters <= embedding.rows, "there cannot be ", options.clusters, " clusters among the ",
            embedding.rows, " cells that are trained on");
    const Matrix<T> points = take_rows<T>(embedding, Random(options.seed).sample(embedding.rows, most_cells));
    Partition partition;
    if (!options.kmeans) {
        const Graph graph =
            neighbour_graph(nearest_neighbours<T>(points, std::min(neighbours, n_rows(points) / 5 + 2)).indices);
        partition =
            options.clusters == 0
                ? most_stable_partition(graph, options.seed)
                : merged_down<T>(points, louvain_with_count(graph, options.clusters, options.seed), options.clusters);
    }
    if (partition.count < options.clusters)
        partition = numbered_by_size(kmeans<T>(points, options.clusters, {.seed = options.seed}).labels);
    return group_means<T>(points, partition.labels, partition.count);
}

}  // namespace limpid::cardec
