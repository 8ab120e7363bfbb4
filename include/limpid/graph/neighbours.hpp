#pragma once

// Exact nearest neighbours, by Euclidean distance.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/detail/packs.hpp>

namespace limpid {

/// Each query's k nearest points, nearest first.
template <class T>
struct Neighbours {
    Matrix<std::uint32_t> indices;  ///< queries x k
    Matrix<T> distances;            ///< queries x k
};

namespace detail {

/// The points that a search `found` for each query, with their distances.
template <class T>
Neighbours<T> with_distances(In<T> points, In<T> queries, Matrix<std::uint32_t> found) {
    constexpr std::size_t queries_per_task = 256;  // a query is a few short loops
    auto distances = uninitialised<T>(queries.rows, n_cols(found));
    for_blocks(queries.rows, queries_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t query = first; query < last; ++query) {
            for (std::size_t rank = 0; rank < n_cols(found); ++rank) {
                const T* point = points[view(found)[query][rank]];
                view(distances)[query][rank] = std::sqrt(squared_distance(queries[query], point, points.cols));
            }
        }
    });
    return {std::move(found), std::move(distances)};
}

/// One neighbour fewer for each point that was its own query: itself, or else the farthest.
inline Matrix<std::uint32_t> without_selves(const Matrix<std::uint32_t>& with_self) {
    const std::size_t k = std::max<std::size_t>(n_cols(with_self), 1) - 1;
    auto nearest = uninitialised<std::uint32_t>(n_rows(with_self), k);
    for (std::size_t point = 0; point < n_rows(with_self); ++point) {
        // Among identical points, a point need not come first in its own list, nor appear in it.
        const auto listed = view(with_self).row(point);
        const std::size_t own_rank = std::ranges::find(listed, point) - listed.begin();
        for (std::size_t rank = 0; rank < k; ++rank) view(nearest)[point][rank] = listed[rank + (rank >= own_rank)];
    }
    return nearest;
}

/// Queries x k: the nearest points, nearest first. There must be at least k.
template <class T>
Matrix<std::uint32_t> search_all(In<T> points, In<T> queries, std::size_t k) {
    auto found = uninitialised<std::uint32_t>(queries.rows, k);
    if (k == 0) return found;
    const auto packs = as_packs<T>(points);
    for_blocks(queries.rows, queries_per_reading, [&](std::size_t first, std::size_t last) {
        Candidates<T> candidates(last - first, k);
        candidates.offer(packs, 0, queries.row_range(first, last));
        std::copy_n(std::move(candidates).points().data(), (last - first) * k, view(found)[first]);
    });
    return found;
}

}  // namespace detail

/// The k points nearest to each query, or all points if there are fewer. The search is exact, in time proportional to
/// points x queries; approximate_neighbours.hpp serves more.
template <class T>
Neighbours<T> nearest_neighbours(In<T> points, In<T> queries, std::size_t k) {
    detail::require(points.cols == queries.cols, "points and queries differ in their number of dimensions");
    return detail::with_distances<T>(points, queries, detail::search_all<T>(points, queries, std::min(k, points.rows)));
}

/// Each point's k nearest other points, or all others if there are fewer.
template <class T>
Neighbours<T> nearest_neighbours(In<T> points, std::size_t k) {
    const Matrix<std::uint32_t> with_self = detail::search_all<T>(points, points, std::min(k + 1, points.rows));
    return detail::with_distances<T>(points, points, detail::without_selves(with_self));
}

}  // namespace limpid
