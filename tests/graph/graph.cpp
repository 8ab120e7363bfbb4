#include <set>

#include <limpid/graph/graph.hpp>
#include <limpid/graph/neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

using Nodes = std::set<std::uint32_t>;

/// A point and its nearest neighbours.
Nodes neighbourhood(const Matrix<std::uint32_t>& nearest, std::uint32_t point) {
    const auto row = view(nearest).row(point);
    Nodes nodes(row.begin(), row.end());
    nodes.insert(point);
    return nodes;
}

double naive_jaccard(const Nodes& a, const Nodes& b) {
    Nodes either = a;
    either.insert(b.begin(), b.end());
    const std::size_t both = a.size() + b.size() - either.size();
    return static_cast<double>(both) / static_cast<double>(either.size());
}

}  // namespace

TEST_CASE("the graph joins two points when either lists the other, with weight 1") {
    const Matrix<std::uint32_t> nearest{{3, 1}, {0, 2}, {1, 0}, {2, 0}, {3, 2}};
    const std::vector<std::vector<std::uint32_t>> expected{{1, 2, 3}, {0, 2}, {0, 1, 3, 4}, {0, 2, 4}, {2, 3}};
    const Graph graph = neighbour_graph(nearest);
    REQUIRE(graph.n_nodes() == 5);
    for (std::size_t node = 0; node < 5; ++node) {
        CHECK(support::largest_difference(graph.neighbours(node), expected[node]) == 0);
        for (const float weight : graph.weights(node)) CHECK(weight == 1);
    }
}

TEST_CASE("shared neighbours weigh an edge by the Jaccard index of its ends' neighbourhoods") {
    const auto nearest = nearest_neighbours<float>(support::normal_matrix<float>(60, 3, 1), 6).indices;
    const Graph graph = neighbour_graph(nearest, EdgeWeights::shared_neighbours);
    for (std::uint32_t node = 0; node < 60; ++node) {
        const auto others = graph.neighbours(node);
        REQUIRE(others.size() >= 6);
        for (std::size_t j = 0; j < others.size(); ++j) {
            const double expected = naive_jaccard(neighbourhood(nearest, node), neighbourhood(nearest, others[j]));
            CHECK(graph.weights(node)[j] == doctest::Approx(expected));
        }
    }
}

TEST_CASE("a neighbour that does not exist is refused") {
    const Matrix<std::uint32_t> nearest{{1, 2}, {3, 0}, {0, 1}};
    CHECK_THROWS_AS(neighbour_graph(nearest), InputError);
}
