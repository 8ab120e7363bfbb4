#include <limpid/cluster/louvain.hpp>
#include <limpid/graph/neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

Matrix<double> dense_weights(const Graph& graph) {
    auto weights = zeros<double>(graph.n_nodes(), graph.n_nodes());
    for (std::size_t i = 0; i < graph.n_nodes(); ++i) {
        const auto others = graph.neighbours(i);
        for (std::size_t j = 0; j < others.size(); ++j) weights(i, others[j]) = graph.weights(i)[j];
    }
    return weights;
}

double naive_modularity(const Matrix<double>& weights, const std::vector<std::uint32_t>& labels) {
    std::vector<double> degrees(labels.size());
    for (std::size_t j = 0; j < weights.size(); ++j) degrees[j / labels.size()] += weights.data()[j];
    const double total = std::accumulate(degrees.begin(), degrees.end(), 0.0);
    double sum = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        for (std::size_t j = 0; j < labels.size(); ++j) {
            if (labels[i] == labels[j]) sum += weights(i, j) - degrees[i] * degrees[j] / total;
        }
    }
    return sum / total;
}

/// The most that modularity rises when one node goes to another community.
double gain_of_best_move(const Matrix<double>& weights, const Partition& partition) {
    const double before = naive_modularity(weights, partition.labels);
    double best = before;
    for (std::size_t node = 0; node < partition.labels.size(); ++node) {
        for (std::uint32_t label = 0; label < partition.count; ++label) {
            auto moved = partition.labels;
            moved[node] = label;
            best = std::max(best, naive_modularity(weights, moved));
        }
    }
    return best - before;
}

Graph graph_of(const Matrix<float>& points, EdgeWeights weights = EdgeWeights::equal) {
    return neighbour_graph(nearest_neighbours<float>(points, 10).indices, weights);
}

}  // namespace

TEST_CASE("Louvain recovers separate groups") {
    auto points = support::normal_matrix<float>(300, 10, 1);
    for (std::size_t i = 0; i < 300; ++i) points(i, i % 5) += 8;
    const auto found = louvain(graph_of(points));
    CHECK(found.count == 5);
    for (std::size_t i = 0; i < 300; ++i) REQUIRE(found.labels[i] == found.labels[i % 5]);
}

TEST_CASE("the graph is symmetric, and no single move improves Louvain's result") {
    const auto graph = graph_of(support::normal_matrix<float>(80, 2, 2), EdgeWeights::shared_neighbours);
    const auto weights = dense_weights(graph);
    CHECK(support::largest_difference(weights, transposed<double>(weights)) == 0);
    const auto found = louvain(graph);
    CHECK(naive_modularity(weights, found.labels) > 0.5);
    CHECK(gain_of_best_move(weights, found) < 1e-9);
}

TEST_CASE("nodes move again after their neighbours have, until no single move is left") {
    const auto graph = graph_of(support::normal_matrix<float>(80, 2, 2), EdgeWeights::shared_neighbours);
    Random random(1);
    const auto found = limpid::detail::move_nodes(graph, limpid::detail::indices_below(80), 1, random);
    CHECK(gain_of_best_move(dense_weights(graph), found) < 1e-9);
}

TEST_CASE("Louvain merges small communities where no single node would move") {
    // A ring of 30 triangles. Its modularity is 0.717 by triangles, and 0.817 by runs of five of them.
    auto nearest = zeros<std::uint32_t>(90, 2);
    for (std::uint32_t node = 0; node < 90; ++node) {
        const std::uint32_t first = node - node % 3;
        nearest(node, 0) = first + (node + 1) % 3;
        nearest(node, 1) = node == first ? (first + 4) % 90 : first + (node + 2) % 3;
    }
    const Graph ring = neighbour_graph(nearest);
    CHECK(naive_modularity(dense_weights(ring), louvain(ring).labels) > 0.8);
    CHECK(louvain(ring, {.resolution = 10}).count == 30);
}

TEST_CASE("the search over resolutions reaches the count asked for") {
    const auto graph = graph_of(support::normal_matrix<float>(600, 2, 3));
    for (const std::size_t count : {1, 2, 7, 20}) CHECK(louvain_with_count(graph, count).count == count);
}

TEST_CASE("where no resolution gives the count asked for, the search comes as near as it can") {
    auto points = support::normal_matrix<float>(60, 3, 1);
    for (std::size_t i = 0; i < 60; ++i) points(i, i % 3) += 50;
    const auto three_apart = graph_of(points);
    CHECK(louvain_with_count(three_apart, 2).count == 3);
    CHECK(louvain_with_count(three_apart, 61).count == 60);
}
