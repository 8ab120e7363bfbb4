#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::detail {

inline constexpr std::size_t panel_points = 32, query_group = 8;

/// Inserts offered scores, of consecutive points, into an ascending list of the k best.
template <class T>
[[gnu::noinline]] void keep_best(const T* offered, std::size_t n, std::size_t first_point, T* scores,
                                 std::uint32_t* found, std::size_t k) {
    for (std::size_t i = 0; i < n; ++i) {
        if (!(offered[i] < scores[k - 1])) continue;
        std::size_t place = k - 1;
        for (; place > 0 && offered[i] < scores[place - 1]; --place) {
            scores[place] = scores[place - 1];
            found[place] = found[place - 1];
        }
        scores[place] = offered[i];
        found[place] = static_cast<std::uint32_t>(first_point + i);
    }
}

/// One row for every `panel_points` points: their coordinates dimension by dimension, then half their squared norms.
template <class T>
Matrix<T> as_panels(In<T> points) {
    auto panels = zeros<T>(ceil_div(points.rows, panel_points), (points.cols + 1) * panel_points);
    for_blocks(n_rows(panels) * panel_points, 32 * panel_points, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            T* column = view(panels)[i / panel_points] + i % panel_points;
            T& half_norm = column[points.cols * panel_points] = std::numeric_limits<T>::infinity();
            if (i >= points.rows) continue;
            for (std::size_t d = 0; d < points.cols; ++d) column[d * panel_points] = points[i][d];
            half_norm = dot(points[i], points[i], points.cols) / 2;
            require(std::isfinite(half_norm), "point ", i, " has a coordinate that is not finite");
        }
    });
    return panels;
}

}  // namespace limpid::detail

#define LIMPID_KERNELS <limpid/graph/neighbours.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid {

/// queries x k, nearest first.
template <class T>
struct Neighbours {
    Matrix<std::uint32_t> indices;
    Matrix<T> distances;
};

/// The k points nearest to each query, or all points if there are fewer. The search is exact, in time proportional to
/// points x queries, so callers with more than about 100,000 points search a sample.
template <class T>
Neighbours<T> nearest_neighbours(In<T> points, In<T> queries, std::size_t k) {
    using detail::query_group;
    detail::require(points.cols == queries.cols, "points and queries differ in their number of dimensions");
    k = std::min(k, points.rows);
    Neighbours<T> result{uninitialised<std::uint32_t>(queries.rows, k), uninitialised<T>(queries.rows, k)};
    if (k == 0) return result;
    const auto panels = detail::as_panels<T>(points);
    detail::for_blocks(queries.rows, 16 * query_group, [&](std::size_t first, std::size_t last) {
        const std::size_t padded = detail::ceil_div(last - first, query_group) * query_group;
        auto block = zeros<T>(padded, points.cols);
        detail::copy(queries.row_range(first, last), view(block));
        std::vector<T> scores(padded * k, std::numeric_limits<T>::infinity());
        std::vector<std::uint32_t> found(padded * k);
        for (std::size_t p = 0; p < n_rows(panels); ++p) {
            const auto first_point = static_cast<std::uint32_t>(p * detail::panel_points);
            for (std::size_t q = 0; q < padded; q += query_group) {
                LIMPID_DISPATCH(scan_panel(view(panels)[p], points.cols, first_point, view(block)[q], &scores[q * k],
                                           &found[q * k], k));
            }
        }
        for (std::size_t j = 0; j < (last - first) * k; ++j) {
            result.indices.data()[first * k + j] = found[j];
            result.distances.data()[first * k + j] =
                std::sqrt(detail::squared_distance(queries[first + j / k], points[found[j]], points.cols));
        }
    });
    return result;
}

/// Each point's k nearest other points.
template <class T>
Neighbours<T> nearest_neighbours(In<T> points, std::size_t k) {
    const auto with_self = nearest_neighbours<T>(points, points, k + 1);
    k = std::max<std::size_t>(n_cols(with_self.indices), 1) - 1;
    Neighbours<T> result{uninitialised<std::uint32_t>(points.rows, k), uninitialised<T>(points.rows, k)};
    for (std::size_t i = 0; i < points.rows; ++i) {
        // Among identical points, a point need not come first in its own list, nor appear in it.
        for (std::size_t from = 0, to = 0; to < k; ++from) {
            if (view(with_self.indices)[i][from] == i) continue;
            view(result.indices)[i][to] = view(with_self.indices)[i][from];
            view(result.distances)[i][to++] = view(with_self.distances)[i][from];
        }
    }
    return result;
}

}  // namespace limpid
