#pragma once

// A finer partition within each cluster. Modularity weighs a group against its whole graph, so two small types that
// share a cluster come apart once that cluster is taken alone.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cluster/detail/separation.hpp>
#include <limpid/cluster/leiden.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid {

/// Subclusters are numbered cluster after cluster, and within each the largest first.
struct Subclusters {
    Partition partition;
    std::vector<std::uint32_t> parents;  ///< each subcluster's cluster
};

namespace detail {

/// Unless one cluster has more. A graph and Leiden's work on it take some 400 bytes for each.
inline constexpr std::size_t most_points_divided_at_once = 2'000'000;

using Pieces = std::vector<std::vector<std::uint32_t>>;

/// Gives the points of each piece that is too small to stand alone to the piece with the nearest centre. The largest
/// pieces come first.
template <class T>
void dissolve_specks(In<T> points, Pieces& pieces) {
    constexpr std::size_t fewest_points = 5;  // fewer are taken for outliers
    std::size_t kept = 1;
    while (kept < pieces.size() && pieces[kept].size() >= fewest_points) ++kept;
    std::vector<std::vector<T>> centres;
    for (std::size_t p = 0; p < kept; ++p) centres.push_back(centre_of<T>(points, pieces[p]));
    for (std::size_t p = kept; p < pieces.size(); ++p) {
        for (const auto point : pieces[p]) {
            const auto gap = [&](const auto& centre) {
                return squared_distance(points[point], centre.data(), points.cols);
            };
            pieces[std::ranges::min_element(centres, {}, gap) - centres.begin()].push_back(point);
        }
    }
    pieces.resize(kept);
}

/// Modularity cuts any cloud. This joins pieces, the closest first, while two lie no further apart than the halves of
/// one Gaussian. It leaves an empty piece for each that joined another.
template <class T>
void join_halves(In<T> points, Pieces& pieces) {
    constexpr double gap_of_halves = 2.65;  // sqrt(8 / (pi - 2)) of their own deviations
    const std::size_t n = pieces.size();
    std::vector<double> gaps(n * n, INFINITY);  // of a and b < a
    const auto measure = [&](std::size_t a, std::size_t b) {
        const bool both_exist = a != b && !pieces[a].empty() && !pieces[b].empty();
        const double gap = both_exist ? separation_of<T>(points, pieces[a], pieces[b]).in_deviations : INFINITY;
        gaps[std::max(a, b) * n + std::min(a, b)] = gap;
    };
    for_tasks(n, [&](std::size_t a) {
        for (std::size_t b = 0; b < a; ++b) measure(a, b);
    });
    while (true) {
        const std::size_t closest = std::ranges::min_element(gaps) - gaps.begin();
        if (gaps[closest] > gap_of_halves) return;
        const std::size_t later = closest / n;
        const std::size_t earlier = closest % n;
        pieces[earlier].insert(pieces[earlier].end(), pieces[later].begin(), pieces[later].end());
        pieces[later].clear();
        for_tasks(n, [&](std::size_t other) { measure(earlier, other); });
        for (std::size_t other = 0; other < n; ++other) measure(later, other);
    }
}

/// The subclusters of one cluster, from its own points and the communities that were `found` among them.
template <class T>
Partition parts_of_cluster(In<T> points, Partition found) {
    Pieces pieces = members_by_label(found.labels, found.count);
    dissolve_specks<T>(points, pieces);
    join_halves<T>(points, pieces);
    for (std::uint32_t piece = 0; piece < pieces.size(); ++piece) {
        for (const auto point : pieces[piece]) found.labels[point] = piece;
    }
    return numbered_by_size(std::move(found.labels));
}

/// Calls `body(cluster)` for each that has members, in parallel, but for only so many points at once.
template <class Body>
void for_clusters(const Pieces& members, const Body& body) {
    for (std::size_t first = 0; first < members.size();) {
        std::size_t last = first + 1;
        std::size_t points = members[first].size();
        for (; last < members.size() && points + members[last].size() <= most_points_divided_at_once; ++last) {
            points += members[last].size();
        }
        for_tasks(last - first, [&](std::size_t task) {
            if (!members[first + task].empty()) body(first + task);
        });
        first = last;
    }
}

}  // namespace detail

/// Leiden within each of the `clusters` of the points that `graph` joins, which is a Graph or a LazyGraph. A cluster
/// that is one round cloud stays whole.
template <class T, class AnyGraph>
Subclusters subclusters(In<T> points, const AnyGraph& graph, std::span<const std::uint32_t> clusters,
                        std::uint64_t seed = default_seed) {
    constexpr double resolution = 0.7;  // trades close types left together against pieces of one type
    detail::require(points.rows == graph.n_nodes() && clusters.size() == points.rows,
                    "there must be one point and one cluster for each node of the graph");
    const auto members = detail::members_by_label(clusters, detail::count_labels(clusters));
    std::vector<std::uint32_t> places(points.rows);
    for (const auto& own : members) {
        for (std::uint32_t place = 0; place < own.size(); ++place) places[own[place]] = place;
    }
    std::vector<Partition> parts(members.size());
    detail::for_clusters(members, [&](std::size_t cluster) {
        const auto place_of = [&](std::uint32_t node) { return clusters[node] == cluster ? places[node] : no_column; };
        const auto own_graph = [&] { return std::make_shared<const Graph>(graph.within(members[cluster], place_of)); };
        Partition found =
            detail::leiden_of(members[cluster].size(), own_graph, {.resolution = resolution, .seed = seed});
        parts[cluster] = detail::parts_of_cluster<T>(take_rows<T>(points, members[cluster]), std::move(found));
    });

    Subclusters found{.partition = {.labels = std::vector<std::uint32_t>(points.rows)}, .parents = {}};
    for (std::uint32_t cluster = 0; cluster < members.size(); ++cluster) {
        const auto first = static_cast<std::uint32_t>(found.parents.size());
        for (const auto point : members[cluster]) {
            found.partition.labels[point] = first + parts[cluster].labels[places[point]];
        }
        found.parents.resize(first + parts[cluster].count, cluster);
    }
    found.partition.count = found.parents.size();
    return found;
}

}  // namespace limpid
