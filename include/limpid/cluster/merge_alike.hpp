#pragma once

// Modularity cuts any cloud of points into pieces. This joins such pieces again.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid {

namespace detail {

/// Two clusters, and what it would cost to merge them.
struct Merger {
    std::uint32_t later = 0;
    std::uint32_t earlier = 0;
    double cost = INFINITY;
};

/// The pair with the least `cost(squared distance of their means, 1 / one's size + 1 / the other's)`.
template <class T, class Cost>
Merger cheapest_merger(In<T> points, const Partition& partition, const Cost& cost) {
    const auto means = group_means<T>(points, partition.labels, partition.count);
    const auto sizes = label_sizes(partition.labels, partition.count);
    Merger cheapest;
    for (std::uint32_t a = 0; a < partition.count; ++a) {
        for (std::uint32_t b = 0; b < a; ++b) {
            const T squared_gap = squared_distance(view(means)[a], view(means)[b], points.cols);
            const double own = cost(squared_gap, 1.0 / sizes[a] + 1.0 / sizes[b]);
            if (own < cheapest.cost) cheapest = {a, b, own};
        }
    }
    return cheapest;
}

inline Partition merged(Partition partition, const Merger& merger) {
    std::ranges::replace(partition.labels, merger.later, merger.earlier);
    return numbered_by_size(std::move(partition.labels));
}

/// The variance of a late principal component of the centred `scores`, which is taken to be noise.
template <class T>
double noise_variance(In<T> scores) {
    constexpr double share_of_components = 0.75;  // the very last are less than any noise that clusters would follow
    const auto column = static_cast<std::size_t>(share_of_components * static_cast<double>(scores.cols));
    double squares = 0;
    for (std::size_t i = 0; i < scores.rows; ++i) squares += scores[i][column] * scores[i][column];
    return squares / static_cast<double>(scores.rows);
}

}  // namespace detail

/// Merges clusters, the nearest first, until no two could be pieces of one round cloud. `scores` are the points'
/// centred principal components, of which the late ones show the noise.
template <class T>
Partition merged_where_alike(In<T> scores, Partition partition) {
    // The means of a Gaussian's halves lie 8 / pi variances apart, squared, and those of smaller pieces somewhat more.
    constexpr double gap_of_pieces = 6;
    const double noise = detail::noise_variance<T>(scores);
    const auto over_chance = [&](double squared_gap, double inverse_sizes) {
        return squared_gap - noise * (gap_of_pieces + static_cast<double>(scores.cols) * inverse_sizes);
    };
    while (true) {
        const detail::Merger merger = detail::cheapest_merger<T>(scores, partition, over_chance);
        if (merger.cost > 0) return partition;
        partition = detail::merged(std::move(partition), merger);
    }
}

}  // namespace limpid
