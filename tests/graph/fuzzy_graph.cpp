#include <limpid/graph/fuzzy_graph.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("the fuzzy graph is as worked out by hand") {
    // Three memberships sum to log2(4). At distances 1, 2 and 3 they are 1, x and x^2, so x is the golden ratio's
    // 0.618.
    const double x = (std::sqrt(5) - 1) / 2;
    const Neighbours<float> nearest{.indices = {{1, 2, 3}, {2, 3, 0}, {3, 0, 1}, {0, 1, 2}, {0, 1, 2}},
                                    .distances = {{1, 2, 3}, {1, 2, 3}, {15, 25, 35}, {1, 2, 3}, {1, 2, 3}}};
    const Graph graph = fuzzy_graph(nearest);
    CHECK(support::largest_difference(graph.neighbours(2), std::vector{0, 1, 3, 4}) == 0);
    CHECK(support::largest_difference(graph.weights(2), std::vector{x + x - x * x, 1.0, 1.0, x * x}) < 0.003);
    CHECK(support::largest_difference(graph.weights(4), std::vector{1.0, x, x * x}) < 0.003);
}

TEST_CASE("the fuzzy graph of a single point has no edges") {
    CHECK(fuzzy_graph(nearest_neighbours<float>(zeros<float>(1, 2), 15)).neighbours(0).empty());
}
