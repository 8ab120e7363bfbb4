#pragma once

// Clusters of points, with or without being told how many: Louvain on their neighbours, at a resolution that is chosen.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <limpid/cluster/louvain.hpp>
#include <limpid/cluster/merge_alike.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/graph.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/metrics/agreement.hpp>

namespace limpid {

namespace detail {

/// The partition whose adjusted Rand indices with the others have the largest sum; the first, if several have.
inline std::size_t most_like_the_others(const std::vector<Partition>& partitions) {
    const std::size_t n = partitions.size();
    auto agreement = zeros<double>(n, n);
    for_tasks(n * n, [&](std::size_t pair) {
        const std::size_t a = pair / n;
        const std::size_t b = pair % n;
        if (a >= b) return;
        agreement(a, b) = metrics::adjusted_rand_index(partitions[a].labels, partitions[b].labels);
        agreement(b, a) = agreement(a, b);
    });
    std::vector<double> sums(n);
    for (std::size_t a = 0; a < n; ++a) sums[a] = sum_of(view(agreement)[a], n);
    return std::max_element(sums.begin(), sums.end()) - sums.begin();
}

/// The groups of a partition, as balls about their means.
template <class T>
struct GroupShapes {
    Matrix<T> centres;
    std::vector<std::size_t> sizes;
    std::vector<double> spreads;  ///< the mean squared distance from the centre

    GroupShapes(In<T> points, const Partition& groups)
        : centres(group_means<T>(points, groups.labels, groups.count)),
          sizes(label_sizes(groups.labels, groups.count)),
          spreads(groups.count) {
        for (std::size_t i = 0; i < points.rows; ++i) {
            const std::uint32_t k = groups.labels[i];
            spreads[k] += squared_distance(points[i], view(centres)[k], points.cols) / static_cast<double>(sizes[k]);
        }
    }

    /// Whether group `own` and the others' group `other` each lie well outside the other.
    bool apart(std::size_t own, const GroupShapes& others, std::size_t other) const {
        constexpr double least_squared_gap = 3;  // in spreads; trades rare types missed against clusters split
        const T squared_gap = squared_distance(view(centres)[own], view(others.centres)[other], n_cols(centres));
        return squared_gap > least_squared_gap * std::max(others.spreads[other], spreads[own]);
    }
};

/// Modularity merges a handful of points into the nearest large cluster, however far off they lie. This gives a cluster
/// of its own to each of the `fine` groups that is tight and lies well outside every cluster.
template <class T>
Partition with_islands(In<T> points, Partition partition, const Partition& fine) {
    constexpr std::size_t fewest_points = 5;  // fewer are taken for outliers
    const GroupShapes<T> clusters(points, partition);
    const GroupShapes<T> groups(points, fine);
    std::vector<std::uint32_t> islands;  // ascending
    for (std::uint32_t group = 0; group < fine.count; ++group) {
        bool is_island = groups.sizes[group] >= fewest_points;
        for (std::size_t k = 0; k < partition.count; ++k) is_island &= groups.apart(group, clusters, k);
        for (const auto island : islands) is_island &= groups.apart(group, groups, island);
        if (is_island) islands.push_back(group);
    }
    for (std::size_t i = 0; i < points.rows; ++i) {
        if (std::binary_search(islands.begin(), islands.end(), fine.labels[i])) {
            partition.labels[i] = static_cast<std::uint32_t>(partition.count) + fine.labels[i];
        }
    }
    return numbered_by_size(std::move(partition.labels));
}

/// Merges clusters until at most `count` are left, each time those that add least to the squared error (Ward's rule).
template <class T>
Partition merged_down(In<T> points, Partition partition, std::size_t count) {
    while (partition.count > count) {
        const Merger merger = cheapest_merger<T>(points, partition, std::divides<double>());
        partition = merged(std::move(partition), merger);
    }
    return partition;
}

/// Points x k: each point's nearest neighbours, the nearest first.
template <class T>
Matrix<std::uint32_t> neighbours_for_clustering(In<T> points) {
    constexpr std::size_t usual = 15;                // as in scanpy
    constexpr std::size_t points_per_neighbour = 5;  // in a tiny set, 15 would join every point to most others
    return nearest_neighbours<T>(points, std::min(usual, points.rows / points_per_neighbour + 2)).indices;
}

}  // namespace detail

/// Of Louvain's partitions over a range of resolutions and seeds, the one that agrees best with all the others.
inline Partition most_stable_partition(const Graph& graph, std::uint64_t seed = default_seed) {
    // The range sets how fine the clusters can be, and the runs trade time against luck.
    constexpr std::size_t runs = 12;
    constexpr double lowest = 0.3;
    constexpr double highest = 1.2;
    std::vector<Partition> found(runs);
    detail::for_tasks(runs, [&](std::size_t run) {
        const double resolution = lowest * std::pow(highest / lowest, static_cast<double>(run) / (runs - 1));
        found[run] = louvain(graph, {.resolution = resolution, .seed = seed + run});
    });
    return std::move(found[detail::most_like_the_others(found)]);
}

/// The most stable partition of the points' neighbour graph, plus any tight group that lies far from all its clusters.
template <class T>
Partition choose_partition(In<T> points, std::uint64_t seed = default_seed) {
    const Matrix<std::uint32_t> nearest = detail::neighbours_for_clustering<T>(points);
    Partition stable = most_stable_partition(neighbour_graph(nearest), seed);
    // Half the neighbours, weights that weaken stray edges, and a high resolution let a handful of points stand alone.
    const auto closest = view(nearest).col_range(0, n_cols(nearest) / 2 + 1);
    const Graph close = neighbour_graph(closest, EdgeWeights::shared_neighbours);
    const Partition fine = louvain(close, {.resolution = 3, .seed = seed});
    return detail::with_islands<T>(points, std::move(stable), fine);
}

/// At most `count` clusters by k-means, the largest first.
template <class T>
Partition kmeans_partition(In<T> points, std::size_t count, std::uint64_t seed = default_seed) {
    return numbered_by_size(kmeans<T>(points, count, {.seed = seed}).labels);
}

/// `count` clusters by Louvain. Where no resolution gives that many, more are merged down, and failing that k-means
/// takes over.
template <class T>
Partition partition_into(In<T> points, std::size_t count, std::uint64_t seed = default_seed) {
    const Matrix<std::uint32_t> nearest = detail::neighbours_for_clustering<T>(points);
    Partition found = louvain_with_count(neighbour_graph(nearest), count, seed);
    if (found.count < count) return kmeans_partition<T>(points, count, seed);
    return detail::merged_down<T>(points, std::move(found), count);
}

}  // namespace limpid
