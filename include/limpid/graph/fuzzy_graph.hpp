#pragma once

// UMAP's graph (McInnes, Healy and Melville 2018). A point's neighbours belong to it in a degree that falls with their
// distance, on a scale of that point's own, so that sparse and dense regions are joined alike.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/detail/adjacency.hpp>
#include <limpid/graph/graph.hpp>
#include <limpid/graph/neighbours.hpp>

namespace limpid {

/// scanpy's 15, less the point itself.
inline constexpr std::size_t usual_neighbours = 14;

namespace detail {

/// How a point's memberships fall with distance: exp(-(d - nearest) / sigma).
struct Falloff {
    float nearest = 0;
    float decay = 0;  ///< 1 / sigma

    float exponent_at(float distance) const { return (nearest - distance) * decay; }
};

/// Writes the memberships of k ascending distances, under the falloff at which they sum to log2(k + 1). Returns that.
template <class T>
Falloff fuzzy_memberships(std::span<const T> distances, float* memberships) {
    // The logarithm of sigma, as a share of the distances' range, is bisected.
    constexpr double least_share = 1e-4;   // leaves hardly any but the nearest
    constexpr double most_share = 1e2;     // leaves even the farthest 0.99
    constexpr int bisections = 12;         // find sigma to 0.4%
    constexpr double least_range = 1e-30;  // under it, 1 / sigma would overflow a float
    if (distances.empty()) return {};
    const std::size_t k = distances.size();
    const double wanted_sum = std::log2(static_cast<double>(k) + 1);
    const double range = distances.back() - distances.front();
    Falloff falloff{.nearest = static_cast<float>(distances.front())};
    double low = least_share;
    double high = most_share;
    for (int bisection = 0; bisection < bisections; ++bisection) {
        const double middle = std::sqrt(low * high);
        falloff.decay = static_cast<float>(range > least_range ? 1 / (middle * range) : 0);
        for (std::size_t j = 0; j < k; ++j) memberships[j] = falloff.exponent_at(static_cast<float>(distances[j]));
        exp_each(memberships, k);
        if (std::accumulate(memberships, memberships + k, 0.0) > wanted_sum) {
            high = middle;
        } else {
            low = middle;
        }
    }
    return falloff;
}

/// The weights of the edges, worked out on demand. It borrows the neighbours (points x k, nearest first).
class FuzzyWeights {
public:
    /// From a point to its neighbour of that rank.
    using Distance = std::function<float(std::size_t point, std::size_t rank)>;

    FuzzyWeights(In<std::uint32_t> neighbours, Distance distance)
        : neighbours_(neighbours), distance_(std::move(distance)), falloffs_(neighbours.rows) {
        constexpr std::size_t points_per_task = 256;  // a point is a dozen short loops
        for_blocks(neighbours.rows, points_per_task, [&](std::size_t first, std::size_t last) {
            std::vector<float> distances(neighbours.cols);
            std::vector<float> memberships(neighbours.cols);
            for (std::size_t point = first; point < last; ++point) {
                for (std::size_t rank = 0; rank < neighbours.cols; ++rank) distances[rank] = distance_(point, rank);
                falloffs_[point] = fuzzy_memberships<float>(distances, memberships.data());
            }
        });
    }

    /// p + q - p q, the fuzzy union of the memberships in the two directions.
    float operator()(std::uint32_t a, std::uint32_t b) const {
        const float p = membership(a, b);
        const float q = membership(b, a);
        return p + q - p * q;
    }

private:
    float membership(std::uint32_t point, std::uint32_t other) const {
        constexpr float least_exponent = -80;  // scanpy takes a weight of 0 for no edge
        const auto listed = neighbours_.row(point);
        const std::size_t rank = std::ranges::find(listed, other) - listed.begin();
        if (rank == listed.size()) return 0;
        return std::exp(std::clamp(falloffs_[point].exponent_at(distance_(point, rank)), least_exponent, 0.F));
    }

    View<const std::uint32_t> neighbours_;
    Distance distance_;
    std::vector<Falloff> falloffs_;  // of each point
};

}  // namespace detail

/// Joins each point to its nearest other points. An edge weighs the fuzzy union of the memberships in its two
/// directions.
template <class T>
Graph fuzzy_graph(const Neighbours<T>& nearest) {
    const auto distance = [&](std::size_t point, std::size_t rank) {
        return static_cast<float>(nearest.distances(point, rank));
    };
    const detail::FuzzyWeights weights(nearest.indices, distance);
    return Graph(detail::Adjacency(nearest.indices).rows(0, n_rows(nearest.indices), weights));
}

}  // namespace limpid
