#include <limpid/graph/umap.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// Unit Gaussians in 10 dimensions, group k lying far out along axis k.
Matrix<float> islands(const std::vector<std::uint32_t>& groups) {
    auto points = support::normal_matrix<float>(groups.size(), 10, 1);
    for (std::size_t i = 0; i < groups.size(); ++i) points(i, groups[i]) += 12;
    return points;
}

/// Of the nearest five points to each of `group` in the layout, the share that are of that group too.
double share_beside_their_own(const Matrix<float>& layout, const std::vector<std::uint32_t>& groups,
                              std::uint32_t group) {
    const auto nearest = nearest_neighbours<float>(layout, 5).indices;
    double alike = 0;
    double asked = 0;
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (groups[i] != group) continue;
        for (const auto other : view(nearest).row(i)) {
            asked += 1;
            alike += groups[other] == group;
        }
    }
    return alike / asked;
}

/// Of each point's ten nearest others, the share that are among its ten nearest in the layout too.
double share_of_neighbours_kept(const Matrix<float>& points, const Matrix<float>& layout) {
    const auto before = nearest_neighbours<float>(points, 10).indices;
    const auto after = nearest_neighbours<float>(layout, 10).indices;
    double kept = 0;
    for (std::size_t i = 0; i < n_rows(points); ++i) {
        const auto now = view(after).row(i);
        for (const auto other : view(before).row(i)) kept += std::count(now.begin(), now.end(), other);
    }
    return kept / static_cast<double>(before.size());
}

/// 400 points in order along two turns.
Matrix<double> helix() {
    auto points = zeros<double>(400, 3);
    for (std::size_t i = 0; i < 400; ++i) {
        const double angle = static_cast<double>(i) / 30;
        points(i, 0) = std::cos(angle);
        points(i, 1) = std::sin(angle);
        points(i, 2) = angle / 4;
    }
    return points;
}

}  // namespace

TEST_CASE("UMAP keeps groups apart, also a rare one, at any thread count") {
    std::vector<std::uint32_t> groups(3000);
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = i % 100 == 0 ? 5 : i % 5;
    const auto points = islands(groups);
    const auto lay_out = [&] { return umap<float>(points, {.epochs = 100, .sketch = 600}, groups); };
    const auto layout = support::on_threads(1, lay_out);
    for (std::uint32_t group = 0; group < 6; ++group) CHECK(share_beside_their_own(layout, groups, group) > 0.98);
    CHECK(support::largest_difference(layout, support::on_threads(3, lay_out)) == 0);
}

TEST_CASE("UMAP lays out a sketch that keeps the rare groups, and leaves those points where they are") {
    std::vector<std::uint32_t> groups(500);
    std::fill_n(groups.begin(), 10, 1);
    const auto points = islands(groups);
    const auto sketch = sample_keeping_groups(500, 100, groups, default_seed);
    const auto of_sketch = umap<float>(take_rows<float>(points, sketch), {.epochs = 5});
    const auto of_all = umap<float>(points, {.epochs = 5, .sketch = 100}, groups);
    CHECK(support::largest_difference(take_rows<float>(of_all, sketch), of_sketch) == 0);
}

TEST_CASE("UMAP's descent brings together neighbours that its start leaves apart") {
    const auto points = support::normal_matrix<float>(300, 5, 1);
    const double at_start = share_of_neighbours_kept(points, umap<float>(points, {.epochs = 0}));
    CHECK(share_of_neighbours_kept(points, umap<float>(points, {.epochs = 100})) > at_start + 0.1);
}

TEST_CASE("an edge pulls in as many epochs as its weight says, and weak edges take turns") {
    int epochs_due = 0;
    int edges_due = 0;
    for (std::size_t i = 0; i < 100; ++i) {
        epochs_due += limpid::detail::umap_edge_is_due(7, 0.25F, i);
        edges_due += limpid::detail::umap_edge_is_due(i, 0.25F, 0);
    }
    CHECK(epochs_due == 25);
    CHECK(std::abs(edges_due - 25) <= 2);
}

TEST_CASE("UMAP keeps the order of points along a curve") {
    const auto nearest = nearest_neighbours<float>(umap<double>(helix()), 1).indices;
    int adjacent = 0;
    for (int i = 0; i < 400; ++i) adjacent += std::abs(static_cast<int>(nearest(i, 0)) - i) <= 8;
    CHECK(adjacent > 380);  // other seeds give 384 to 400
}

TEST_CASE("UMAP of very few, or identical, points is finite") {
    for (const std::size_t n : {0, 1, 2, 5, 70}) {
        const auto layout = umap<float>(zeros<float>(n, 1), {.epochs = 20, .sketch = 40});
        CHECK(n_rows(layout) == n);
        CHECK(std::all_of(layout.begin(), layout.end(), [](float x) { return std::isfinite(x); }));
    }
}

TEST_CASE("UMAP reports each epoch, and stops when asked") {
    std::vector<std::size_t> reported;
    const auto until_third = [&](const Progress& progress) {
        reported.push_back(progress.done);
        return progress.done < 2;
    };
    CHECK_THROWS_AS(umap<double>(helix(), {.progress = until_third}), Cancelled);
    CHECK(reported == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE("UMAP on the graph of given neighbours is UMAP on the points") {
    const auto points = helix();
    const Graph graph = fuzzy_graph(nearest_neighbours<double>(points, 6));
    const auto of_graph = umap_of_graph<double>(points, graph, {.epochs = 20});
    CHECK(support::largest_difference(of_graph, umap<double>(points, {.neighbours = 6, .epochs = 20})) == 0);
    CHECK_THROWS_AS(umap_of_graph<double>(zeros<double>(5, 3), graph), InputError);
}

TEST_CASE("UMAP follows a given graph from its start, whatever the points, and bears a node without edges") {
    std::vector<std::uint32_t> groups(300);
    for (std::size_t i = 0; i < 300; ++i) groups[i] = i % 3;
    Csr<float> edges = fuzzy_graph(nearest_neighbours<float>(islands(groups), 10)).matrix();
    edges.width = 301;
    edges.end_cell();
    groups.push_back(3);
    const auto unrelated = support::normal_matrix<float>(301, 4, 2);
    for (const std::size_t epochs : {0, 100}) {
        const auto layout = umap_of_graph<float>(unrelated, Graph(edges), {.epochs = epochs});
        for (std::uint32_t group = 0; group < 3; ++group) CHECK(share_beside_their_own(layout, groups, group) > 0.98);
    }
}

TEST_CASE("UMAP starts with a curve's ends on either side, at a spread of 4") {
    const auto start = umap<double>(helix(), {.epochs = 0});
    double squares = 0;
    for (const float coordinate : start) squares += coordinate * coordinate;
    CHECK(std::sqrt(squares / 800) == doctest::Approx(4).epsilon(0.01));
    CHECK(start(0, 0) * start(399, 0) < 0);
}

TEST_CASE("the graph of all points settles those that were only placed among the sketch") {
    const auto points = support::normal_matrix<float>(500, 3, 1);
    const Graph graph = fuzzy_graph(nearest_neighbours<float>(points, usual_neighbours));
    const UmapOptions sketched{.epochs = 100, .sketch = 60};
    const double placed = share_of_neighbours_kept(points, umap<float>(points, sketched));
    CHECK(share_of_neighbours_kept(points, umap_with_graph<float>(points, graph, sketched)) > placed + 0.03);
}
