#include <limpid/cluster/louvain.hpp>
#include <limpid/graph/neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

Matrix<double> dense_weights(const Graph& graph) {
    auto weights = zeros<double>(graph.n_cells(), graph.n_cells());
    for (std::size_t i = 0; i < graph.n_cells(); ++i) {
        for (std::size_t j = 0; j < graph.genes(i).size(); ++j) weights(i, graph.genes(i)[j]) = graph.counts(i)[j];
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
    const double best = naive_modularity(weights, found.labels);
    CHECK(best > 0.5);
    for (std::size_t i = 0; i < 80; ++i) {
        for (std::uint32_t label = 0; label < found.count; ++label) {
            auto moved = found.labels;
            moved[i] = label;
            CHECK(naive_modularity(weights, moved) <= best + 1e-9);
        }
    }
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
