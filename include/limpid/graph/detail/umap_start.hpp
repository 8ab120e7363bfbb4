#pragma once

// The layout from which UMAP starts: the two leading principal components, smoothed over the graph so that groups
// which overlap in them start apart.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid::detail {

/// The points' scores on their two leading principal components. The second is zero if they have one dimension.
template <class T>
Matrix<float> principal_plane(In<T> points) {
    const std::vector<std::uint32_t> one_group(points.rows);
    const auto mean = group_means<T>(points, one_group, 1);
    auto centred = uninitialised<float>(points.rows, points.cols);
    for (std::size_t i = 0; i < points.rows; ++i) {
        for (std::size_t d = 0; d < points.cols; ++d) centred(i, d) = static_cast<float>(points[i][d] - mean(0, d));
    }
    const auto axes = symmetric_eigen(multiply<float>(Product::atb, centred, centred)).vectors;
    auto plane = zeros<float>(2, points.cols);
    copy(view(axes).row_range(0, std::min<std::size_t>(2, points.cols)), view(plane));
    return multiply<float>(Product::abt, centred, plane);
}

/// For each node, the weighted mean of its neighbours' places; the origin if it has none.
inline Matrix<float> mean_of_neighbours(const Graph& graph, In<float> layout) {
    auto means = multiply(graph.matrix(), layout);
    for (std::size_t node = 0; node < graph.n_nodes(); ++node) {
        const auto weights = graph.weights(node);
        const float degree = std::accumulate(weights.begin(), weights.end(), 0.F);
        if (degree == 0) continue;
        for (float& coordinate : view(means).row(node)) coordinate /= degree;
    }
    return means;
}

/// The first layout of the points that `graph` joins, points x 2.
template <class T>
Matrix<float> umap_start(In<T> points, const Graph& graph, std::uint64_t seed) {
    constexpr int smoothings = 20;      // more part the groups further, and leave less of the order within each
    constexpr float wanted_spread = 4;  // of a coordinate: about what a layout ends with
    constexpr double jitter = 0.05;     // parts the points that coincide, between which there is no force
    auto layout = principal_plane<T>(points);
    for (int round = 0; round < smoothings; ++round) layout = mean_of_neighbours(graph, layout);

    const std::span<float> coordinates(layout.data(), layout.size());
    const double squares = dot(coordinates.data(), coordinates.data(), coordinates.size());
    const double spread = std::sqrt(squares / static_cast<double>(coordinates.size()));
    Random random(seed);
    for (float& coordinate : coordinates) {
        const double scaled = spread > 0 ? wanted_spread * coordinate / spread : 0;
        coordinate = static_cast<float>(scaled + jitter * random.normal());
    }
    return layout;
}

}  // namespace limpid::detail
