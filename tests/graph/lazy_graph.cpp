#include <limpid/graph/lazy_graph.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

void check_same_edges(const Csr<float>& found, const Csr<float>& expected) {
    REQUIRE(found.n_genes() == expected.n_genes());
    REQUIRE(found.offsets == expected.offsets);
    CHECK(found.indices == expected.indices);
    CHECK(support::largest_difference(found.values, expected.values) < 1e-6);
}

}  // namespace

TEST_CASE("a lazy graph is the fuzzy graph, as a whole, in blocks and within a group") {
    const auto points = support::normal_matrix<float>(1500, 5, 1);
    const Graph expected = fuzzy_graph(nearest_neighbours<float>(points, 6));
    const LazyGraph lazy(points, 6);
    check_same_edges(lazy.whole().matrix(), expected.matrix());
    check_same_edges(load_cells(lazy.weights()), expected.matrix());

    const auto members = detail::indices_where(n_rows(points), [&](std::size_t i) { return points(i, 0) > 0; });
    const auto places = detail::columns_of(members, n_rows(points));
    const auto place_of = [&](std::uint32_t node) { return places[node]; };
    const Graph part = expected.within(members, place_of);
    CHECK(part.matrix().n_stored() > 6 * members.size());
    check_same_edges(lazy.within(members, place_of).matrix(), part.matrix());
}

TEST_CASE("the distances of a lazy graph outlive it and its points' first owner") {
    auto points = std::make_shared<const Matrix<float>>(Matrix<float>{{0}, {7}, {3}, {1}});
    const AnyCounts distances = LazyGraph(*points, 2, {}, points).distances();
    points.reset();
    check_same_edges(load_cells(distances), {.width = 4,
                                             .offsets = {0, 2, 4, 6, 8},
                                             .indices = {2, 3, 2, 3, 0, 3, 0, 2},
                                             .values = {3, 1, 4, 6, 3, 2, 1, 2}});
}
