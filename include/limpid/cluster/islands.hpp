#pragma once

// Modularity merges a handful of points into the nearest large cluster, however far off they lie. An island is such a
// group, with empty space between it and every cluster.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid {

namespace detail {

/// The mean of the chosen points.
template <class T>
std::vector<T> centre_of(In<T> points, std::span<const std::uint32_t> chosen) {
    std::vector<T> centre(points.cols);
    for (const auto i : chosen) add_scaled(centre.data(), 1 / static_cast<T>(chosen.size()), points[i], points.cols);
    return centre;
}

/// Whether two sets of points lie far apart for their spread along the line between them. Their spread in other
/// directions says nothing of that.
template <class T>
bool lie_apart(In<T> points, std::span<const std::uint32_t> one, std::span<const std::uint32_t> other) {
    constexpr std::size_t fewest_points = 5;  // fewer are taken for outliers
    constexpr double least_gap = 4.5;         // in standard deviations; the tip of a cloud or of a path has under 4
    if (std::min(one.size(), other.size()) < fewest_points) return false;
    const std::vector<T> one_centre = centre_of<T>(points, one);
    const std::vector<T> other_centre = centre_of<T>(points, other);
    const std::vector<T> line = vector_of<T>(as_array(one_centre) - as_array(other_centre));
    const auto along = [&](const T* point) { return static_cast<double>(dot(point, line.data(), line.size())); };
    const auto variance = [&](std::span<const std::uint32_t> chosen, double middle) {
        double squares = 0;
        for (const auto i : chosen) squares += std::pow(along(points[i]) - middle, 2);
        return squares / static_cast<double>(chosen.size() - 1);
    };
    const double variances = variance(one, along(one_centre.data())) + variance(other, along(other_centre.data()));
    return std::pow(along(line.data()), 2) > least_gap * least_gap * variances / 2;
}

}  // namespace detail

/// Gives a cluster of its own to each of the `fine` groups that lies apart from the rest of every cluster.
template <class T>
Partition with_islands(In<T> points, Partition partition, const Partition& fine) {
    const auto clusters = detail::members_by_label(partition.labels, partition.count);
    const auto groups = detail::members_by_label(fine.labels, fine.count);
    std::vector<std::uint8_t> is_island(fine.count);
    detail::for_tasks(fine.count, [&](std::size_t group) {
        const auto is_apart_from = [&](std::vector<std::uint32_t> cluster) {
            std::erase_if(cluster, [&](std::uint32_t i) { return fine.labels[i] == group; });
            return detail::lie_apart<T>(points, groups[group], cluster);
        };
        // Its own cluster first, since that nearly always settles it.
        const bool apart = !groups[group].empty() && is_apart_from(clusters[partition.labels[groups[group].front()]]);
        is_island[group] = apart && std::ranges::all_of(clusters, is_apart_from);
    });

    const auto islands = detail::indices_where(fine.count, [&](std::size_t group) { return is_island[group] != 0; });
    for (const auto island : islands) {
        // The parts of one island all go with the first of them.
        const auto first = *std::ranges::find_if(
            islands, [&](std::uint32_t other) { return !detail::lie_apart<T>(points, groups[island], groups[other]); });
        for (const auto i : groups[island]) partition.labels[i] = static_cast<std::uint32_t>(partition.count) + first;
    }
    return numbered_by_size(std::move(partition.labels));
}

}  // namespace limpid
