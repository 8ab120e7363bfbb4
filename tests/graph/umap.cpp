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

TEST_CASE("UMAP keeps groups apart, also a rare one that only the sketch's floor saves, at any thread count") {
    std::vector<std::uint32_t> groups(3000);
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = i % 100 == 0 ? 5 : i % 5;
    const auto points = islands(groups);
    const auto lay_out = [&] { return umap<float>(points, {.epochs = 100, .sketch = 600}, groups); };
    const auto layout = support::on_threads(1, lay_out);
    for (std::uint32_t group = 0; group < 6; ++group) CHECK(share_beside_their_own(layout, groups, group) > 0.98);
    CHECK(support::largest_difference(layout, support::on_threads(3, lay_out)) == 0);
}

TEST_CASE("UMAP keeps the order of points along a curve") {
    const auto nearest = nearest_neighbours<float>(umap<double>(helix()), 1).indices;
    int adjacent = 0;
    for (int i = 0; i < 400; ++i) adjacent += std::abs(static_cast<int>(nearest(i, 0)) - i) <= 8;
    CHECK(adjacent > 390);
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
