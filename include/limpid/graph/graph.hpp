#pragma once

// Weighted, undirected graphs, and the graph that joins points to their nearest neighbours.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/graph/detail/adjacency.hpp>

namespace limpid {

/// A weighted, undirected graph. Each edge is listed at both of its ends.
class Graph {
public:
    /// From a symmetric matrix of weights, nodes x nodes.
    explicit Graph(Csr<float> matrix) : matrix_(std::move(matrix)) {}

    std::size_t n_nodes() const { return matrix_.n_cells(); }
    /// The far ends of a node's edges.
    std::span<const std::uint32_t> neighbours(std::size_t node) const { return matrix_.genes(node); }
    /// The weights of those edges, in the same order.
    std::span<const float> weights(std::size_t node) const { return matrix_.counts(node); }
    /// All weights, for products and for storage.
    const Csr<float>& matrix() const& { return matrix_; }
    Csr<float> matrix() && { return std::move(matrix_); }

    /// The graph of some ascending `members` alone. `place_of(node)` is a node's place among them, or no_column.
    template <class PlaceOf>
    Graph within(std::span<const std::uint32_t> members, const PlaceOf& place_of) const {
        Csr<float> edges{.width = members.size()};
        for (const auto node : members) {
            for (std::size_t j = 0; j < neighbours(node).size(); ++j) {
                const std::uint32_t place = place_of(neighbours(node)[j]);
                if (place != no_column) edges.push(place, weights(node)[j]);
            }
            edges.end_cell();
        }
        return Graph(std::move(edges));
    }

private:
    Csr<float> matrix_;
};

/// How `neighbour_graph` weighs an edge.
enum class EdgeWeights {
    equal,              ///< 1
    shared_neighbours,  ///< the Jaccard index of the two neighbourhoods, which weakens stray edges between groups
};

namespace detail {

/// The Jaccard index of two points' neighbourhoods, each of which includes the point itself.
inline float neighbourhood_overlap(In<std::uint32_t> neighbours, std::uint32_t a, std::uint32_t b) {
    std::uint32_t shared = 0;
    for (const auto of_a : neighbours.row(a)) {
        for (const auto of_b : neighbours.row(b)) shared += of_a == of_b;
        shared += of_a == b;
    }
    for (const auto of_b : neighbours.row(b)) shared += of_b == a;
    const std::size_t in_either = 2 * (neighbours.cols + 1) - shared;
    return static_cast<float>(shared) / static_cast<float>(in_either);
}

}  // namespace detail

/// Joins two points when either is among the other's nearest neighbours (points x k).
inline Graph neighbour_graph(View<const std::uint32_t> neighbours, EdgeWeights weights = EdgeWeights::equal) {
    const auto weight = [&](std::uint32_t a, std::uint32_t b) {
        return weights == EdgeWeights::equal ? 1.F : detail::neighbourhood_overlap(neighbours, a, b);
    };
    return Graph(detail::Adjacency(neighbours).rows(0, neighbours.rows, weight));
}

}  // namespace limpid
