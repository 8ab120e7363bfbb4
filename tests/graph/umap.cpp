#include <limpid/graph/umap.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// Unit Gaussians in 10 dimensions, group k lying far out along axis k.
Matrix<float> islands(const std::vector<std::uint32_t>& groups) {
    auto points = support::normal_matrix<float>(groups.size(), 10, 1);
    for (std::size_t i = 0; i < groups.size(); ++i) view(points)[i][groups[i]] += 12;
    return points;
}

double share_beside_their_own(const Matrix<float>& layout, const std::vector<std::uint32_t>& groups, std::uint32_t k) {
    const auto near = nearest_neighbours<float>(layout, 5).indices;
    double alike = 0, asked = 0;
    for (std::size_t i = 0; i < near.size(); ++i) {
        asked += groups[i / 5] == k;
        alike += groups[i / 5] == k && groups[near.data()[i]] == k;
    }
    return alike / asked;
}

}  // namespace

TEST_CASE("UMAP keeps groups apart, also a rare one that only the sketch's floor saves, at any thread count") {
    std::vector<std::uint32_t> groups(3000);
    for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = i % 100 == 0 ? 5 : i % 5;
    const auto points = islands(groups);
    const auto lay_out = [&] { return umap<float>(points, {.epochs = 100, .sketch = 600}, groups); };
    const auto layout = support::on_threads(1, lay_out);
    for (std::uint32_t k = 0; k < 6; ++k) CHECK(share_beside_their_own(layout, groups, k) > 0.98);
    CHECK(support::largest_difference(layout, support::on_threads(3, lay_out)) == 0);
}

TEST_CASE("UMAP keeps the order of points along a curve") {
    auto helix = zeros<double>(400, 3);
    for (std::size_t i = 0; i < 400; ++i) {
        const double t = static_cast<double>(i) / 30;
        view(helix)[i][0] = std::cos(t), view(helix)[i][1] = std::sin(t), view(helix)[i][2] = t / 4;
    }
    const auto near = nearest_neighbours<float>(umap<double>(helix), 1).indices;
    int adjacent = 0;
    for (int i = 0; i < 400; ++i) adjacent += std::abs(static_cast<int>(near.data()[i]) - i) <= 8;
    CHECK(adjacent > 390);
}

TEST_CASE("UMAP of very few, or identical, points is finite") {
    for (const std::size_t n : {0, 1, 2, 5, 70}) {
        const auto layout = umap<float>(zeros<float>(n, 1), {.epochs = 20, .sketch = 40});
        CHECK(n_rows(layout) == n);
        CHECK(std::all_of(layout.data(), layout.data() + layout.size(), [](float x) { return std::isfinite(x); }));
    }
}
