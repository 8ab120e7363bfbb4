#pragma once

// The clustering layer's first centroids.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/cluster/louvain.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/metrics/agreement.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::cardec {

/// Of Louvain's partitions over a range of resolutions and seeds, the one that agrees best with all the others.
inline Partition most_stable_partition(const Graph& graph, std::uint64_t seed) {
    constexpr std::size_t runs = 12;
    constexpr double lowest = 0.3, highest = 1.2;
    std::vector<Partition> found(runs);
    detail::for_tasks(runs, [&](std::size_t run) {
        found[run] =
            louvain(graph, {lowest * std::pow(highest / lowest, static_cast<double>(run) / (runs - 1)), seed + run});
    });
    auto agreement = zeros<double>(runs, runs);
    detail::for_tasks(runs * runs, [&](std::size_t pair) {
        const std::size_t a = pair / runs, b = pair % runs;
        if (a < b)
            view(agreement)[a][b] = view(agreement)[b][a] =
                metrics::adjusted_rand_index(found[a].labels, found[b].labels);
    });
    std::size_t best = 0;
    for (std::size_t run = 1; run < runs; ++run)
        best = detail::sum_of(view(agreement)[run], runs) > detail::sum_of(view(agreement)[best], runs) ? run : best;
    return std::move(found[best]);
}

/// Modularity merges a handful of cells into the nearest large cluster, however far off they lie. This gives a cluster
/// of its own to each of the `fine` groups that is tight and lies well outside every cluster.
template <class T>
Partition with_islands(In<T> points, Partition partition, const Partition& fine) {
    constexpr std::size_t fewest = 5;
    constexpr double least_squared_gap = 3;  // in units of the mean squared spread
    const auto spreads = [&](const Partition& groups, const Matrix<T>& means) {
        const auto sizes = detail::label_sizes(groups.labels, groups.count);
        std::vector<double> spread(groups.count);
        for (std::size_t i = 0; i < points.rows; ++i)
            spread[groups.labels[i]] +=
                detail::squared_distance(points[i], view(means)[groups.labels[i]], points.cols) /
                static_cast<double>(sizes[groups.labels[i]]);
        return spread;
    };
    const Matrix<T> centres = detail::group_means<T>(points, partition.labels, partition.count),
                    small = detail::group_means<T>(points, fine.labels, fine.count);
    const auto wide = spreads(partition, centres), own = spreads(fine, small);
    const auto sizes = detail::label_sizes(fine.labels, fine.count);
    std::vector<std::uint32_t> islands;
    for (std::uint32_t c = 0; c < fine.count; ++c) {
        const auto far_from = [&](const T* centre, double spread) {
            return detail::squared_distance(view(small)[c], centre, points.cols) >
                   least_squared_gap * std::max(spread, own[c]);
        };
        bool apart = sizes[c] >= fewest;
        for (std::size_t k = 0; k < partition.count; ++k) apart &= far_from(view(centres)[k], wide[k]);
        for (const auto island : islands) apart &= far_from(view(small)[island], own[island]);
        if (apart) islands.push_back(c);
    }
    for (std::size_t i = 0; i < points.rows; ++i) {
        if (std::binary_search(islands.begin(), islands.end(), fine.labels[i]))
            partition.labels[i] = static_cast<std::uint32_t>(partition.count) + fine.labels[i];
    }
    return numbered_by_size(std::move(partition.labels));
}

/// Joins the two clusters whose union adds least to the squared error (Ward's rule), until `count` are left.
template <class T>
Partition merged_down(In<T> points, Partition partition, std::size_t count) {
    while (partition.count > count) {
        const auto means = detail::group_means<T>(points, partition.labels, partition.count);
        const auto sizes = detail::label_sizes(partition.labels, partition.count);
        double least = INFINITY;
        std::uint32_t from = 0, to = 0;
        for (std::uint32_t a = 0; a < partition.count; ++a) {
            for (std::uint32_t b = 0; b < a; ++b) {
                const double cost = detail::squared_distance(view(means)[a], view(means)[b], points.cols) /
                                    (1.0 / sizes[a] + 1.0 / sizes[b]);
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
    detail::require(options.clusters <= embedding.rows, "there cannot be ", options.clusters, " clusters among the ",
                    embedding.rows, " cells that are trained on");
    const Matrix<T> points = take_rows<T>(embedding, Random(options.seed).sample(embedding.rows, most_cells));
    Partition partition;
    if (!options.kmeans) {
        const auto nearest = nearest_neighbours<T>(points, std::min(neighbours, n_rows(points) / 5 + 2)).indices;
        const Graph graph = neighbour_graph(nearest);
        if (options.clusters > 0) {
            partition =
                merged_down<T>(points, louvain_with_count(graph, options.clusters, options.seed), options.clusters);
        } else {
            const Graph close =
                neighbour_graph(view(nearest).col_range(0, n_cols(nearest) / 2 + 1), EdgeWeights::shared_neighbours);
            partition =
                with_islands<T>(points, most_stable_partition(graph, options.seed), louvain(close, {3, options.seed}));
        }
    }
    if (partition.count < options.clusters)
        partition = numbered_by_size(kmeans<T>(points, options.clusters, {.seed = options.seed}).labels);
    return detail::group_means<T>(points, partition.labels, partition.count);
}

}  // namespace limpid::cardec
