#pragma once

// Lists of neighbours, made symmetric: two points are joined when either is among the other's neighbours.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>

namespace limpid::detail {

/// It borrows the neighbours (points x k), among which no_column stands for none.
class Adjacency {
public:
    explicit Adjacency(In<std::uint32_t> neighbours) : outgoing_(neighbours), starts_(neighbours.rows + 1) {
        for_edges_backwards([&](std::uint32_t point, std::uint32_t other) {
            require(other < n_points(), "point ", point, " has a neighbour that does not exist");
            ++starts_[other];
        });
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        incoming_.resize(starts_.back());
        for_edges_backwards([&](std::uint32_t point, std::uint32_t other) { incoming_[--starts_[other]] = point; });
    }

    std::size_t n_points() const { return outgoing_.rows; }

    /// Rows [first, last) of the square matrix that has the symmetric `weight(a, b)` where a and b are joined.
    template <class Weight>
    Csr<float> rows(std::size_t first, std::size_t last, const Weight& weight) const {
        Csr<float> edges{.width = n_points(), .offsets = std::vector<std::uint64_t>(last - first + 1)};
        for_points(first, last, [&](std::uint32_t point, const std::vector<std::uint32_t>& joined) {
            edges.offsets[point - first + 1] = joined.size();
        });
        edges.allocate_from_lengths();
        for_points(first, last, [&](std::uint32_t point, const std::vector<std::uint32_t>& joined) {
            const std::uint64_t start = edges.offsets[point - first];
            std::ranges::copy(joined, edges.indices.data() + start);
            for (std::size_t j = 0; j < joined.size(); ++j) edges.values[start + j] = weight(point, joined[j]);
        });
        return edges;
    }

private:
    /// Backwards, so that lists which are filled from their ends ascend.
    template <class Visit>
    void for_edges_backwards(const Visit& visit) const {
        for (auto point = static_cast<std::uint32_t>(n_points()); point-- > 0;) {
            for (const std::uint32_t other : outgoing_.row(point)) {
                if (other != no_column) visit(point, other);
            }
        }
    }

    /// Calls `visit(point, joined)` in parallel, with the ascending points that each is joined to.
    template <class Visit>
    void for_points(std::size_t first, std::size_t last, const Visit& visit) const {
        constexpr std::size_t points_per_task = 1024;  // a point is only one short sort
        for_blocks(last - first, points_per_task, [&](std::size_t from, std::size_t to) {
            std::vector<std::uint32_t> own;
            std::vector<std::uint32_t> joined;
            for (std::size_t point = first + from; point < first + to; ++point) {
                own.assign(outgoing_[point], outgoing_[point] + outgoing_.cols);
                std::erase(own, no_column);
                std::ranges::sort(own);
                joined.clear();
                std::set_union(own.begin(), own.end(), incoming_.data() + starts_[point],
                               incoming_.data() + starts_[point + 1], std::back_inserter(joined));
                visit(static_cast<std::uint32_t>(point), joined);
            }
        });
    }

    View<const std::uint32_t> outgoing_;
    std::vector<std::uint64_t> starts_;  // of each point's list in `incoming_`, and the end of the last
    Buffer<std::uint32_t> incoming_;     // the points that have it among their neighbours
};

}  // namespace limpid::detail
