#pragma once

// The `fuzzy_graph` of very many points. Only their lists of neighbours are held, which take a fifth of the room of the
// graph and its distances. Those are worked out from the points, a part at a time.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/graph/approximate_neighbours.hpp>
#include <limpid/graph/detail/adjacency.hpp>
#include <limpid/graph/fuzzy_graph.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid {

/// Its copies, and the lazy matrices that it gives, share what it holds.
class LazyGraph {
public:
    /// Joins each point to k near it. `owner` keeps the points alive; without one they must outlive all that it gives.
    LazyGraph(In<float> points, std::size_t k, const ApproximateSearchOptions& options = {},
              std::shared_ptr<const void> owner = {})
        : held_(std::make_shared<const Held>(
              points, detail::without_selves(detail::search<float>(points, points, k + 1, options)),
              std::move(owner))) {}

    std::size_t n_nodes() const { return held_->points.rows; }
    /// Of each point: k, or all the others if those are fewer.
    std::size_t n_neighbours() const { return n_cols(held_->nearest); }

    /// All of it, in memory.
    Graph whole() const { return Graph(detail::Adjacency(held_->nearest).rows(0, n_nodes(), held_->weights)); }

    /// As Graph::within.
    template <class PlaceOf>
    Graph within(std::span<const std::uint32_t> members, const PlaceOf& place_of) const {
        Matrix<std::uint32_t> nearest = take_rows<std::uint32_t>(held_->nearest, members);
        for (std::uint32_t& node : std::span(nearest.data(), nearest.size())) node = place_of(node);
        const auto weight = [&](std::uint32_t a, std::uint32_t b) { return held_->weights(members[a], members[b]); };
        return Graph(detail::Adjacency(nearest).rows(0, members.size(), weight));
    }

    /// Points x points: the weights of the edges.
    AnyCounts weights() const {
        auto lend = [held = held_, edges = detail::Adjacency(held_->nearest)](std::size_t first, std::size_t last) {
            return AnyCounts::Block(edges.rows(first, last, held->weights));
        };
        return {n_nodes(), n_nodes(), std::move(lend)};
    }

    /// Points x points: the distance from each to its own neighbours.
    AnyCounts distances() const {
        auto lend = [held = held_](std::size_t first, std::size_t last) {
            return AnyCounts::Block(held->distances(first, last));
        };
        return {n_nodes(), n_nodes(), std::move(lend)};
    }

private:
    struct Held {
        View<const float> points;
        Matrix<std::uint32_t> nearest;
        std::shared_ptr<const void> owner;
        detail::FuzzyWeights weights;

        Held(In<float> all, Matrix<std::uint32_t> neighbours, std::shared_ptr<const void> keeper)
            : points(all),
              nearest(std::move(neighbours)),
              owner(std::move(keeper)),
              weights(nearest, [this](std::size_t point, std::size_t rank) { return distance(point, rank); }) {}

        Held(const Held&) = delete;  // the weights point to it
        Held& operator=(const Held&) = delete;

        float distance(std::size_t point, std::size_t rank) const {
            return std::sqrt(detail::squared_distance(points[point], points[view(nearest)[point][rank]], points.cols));
        }

        Csr<float> distances(std::size_t first, std::size_t last) const {
            Csr<float> rows{.width = points.rows};
            for (std::size_t point = first; point < last; ++point) {
                for (std::size_t rank = 0; rank < n_cols(nearest); ++rank) {
                    rows.push(view(nearest)[point][rank], distance(point, rank));
                }
                rows.end_cell();
            }
            detail::sort_genes(rows);
            return rows;
        }
    };

    std::shared_ptr<const Held> held_;
};

}  // namespace limpid
