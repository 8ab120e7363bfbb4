// tests/python/test_graph.py holds Leiden's modularity against igraph's.

#include <limpid/cluster/leiden.hpp>

#include <limpid/graph/fuzzy_graph.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// The connected pieces that are left when the edges between groups are cut.
std::size_t connected_pieces(const Graph& graph, const std::vector<std::uint32_t>& labels) {
    std::vector<bool> seen(graph.n_nodes());
    std::size_t pieces = 0;
    for (std::uint32_t start = 0; start < graph.n_nodes(); ++start) {
        if (seen[start]) continue;
        ++pieces;
        for (std::vector<std::uint32_t> open{start}; !open.empty();) {
            const std::uint32_t node = open.back();
            open.pop_back();
            if (seen[node]) continue;
            seen[node] = true;
            for (const auto other : graph.neighbours(node)) {
                if (labels[other] == labels[node]) open.push_back(other);
            }
        }
    }
    return pieces;
}

Graph sparse_graph(std::uint64_t seed) {
    return fuzzy_graph(nearest_neighbours<float>(support::normal_matrix<float>(300, 6, seed), 3));
}

}  // namespace

TEST_CASE("Leiden's communities are connected, even from a start whose are not") {
    for (std::uint64_t seed = 1; seed <= 4; ++seed) {
        const Graph graph = sparse_graph(seed);
        const Partition found = leiden(graph, {.seed = seed});
        CHECK(connected_pieces(graph, found.labels) == found.count);

        // Pairs of far communities as one: no single node gains by leaving.
        std::vector<std::uint32_t> paired = found.labels;
        for (auto& label : paired) label /= 2;
        REQUIRE(connected_pieces(graph, paired) > (found.count + 1) / 2);
        Random random(seed);
        const Partition mended = limpid::detail::leiden_from(std::make_shared<const Graph>(graph), paired, 1, random);
        CHECK(connected_pieces(graph, mended.labels) == mended.count);
        CHECK(mended.count + 2 >= found.count);
    }
}

TEST_CASE("Leiden's resolution runs from the connected pieces to single nodes") {
    const Graph graph = sparse_graph(1);
    const auto count_at = [&](double resolution) { return leiden(graph, {.resolution = resolution}).count; };
    CHECK(count_at(0) == connected_pieces(graph, std::vector<std::uint32_t>(300)));
    CHECK(count_at(0.3) < count_at(3));
    CHECK(count_at(1e6) == 300);
    CHECK(leiden(Graph(Csr<float>())).count == 0);
}
