#include <limpid/graph/place_in_umap.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("a query goes to the weighted mean of its neighbours' places") {
    const Matrix<double> points{{1, 0}, {2, 0}, {3, 0}};
    const Matrix<float> layout{{5, 7}, {5.5, 7}, {5, 7.5}};
    const double x = (std::sqrt(5) - 1) / 2;  // the weights are 1, x and x^2, which sum to 2
    const auto placed = place_in_umap<double>(points, layout, zeros<double>(1, 2));
    CHECK(support::largest_difference(placed, std::vector{5 + 0.5 * x / 2, 7 + 0.5 * x * x / 2}) < 0.001);
    CHECK_THROWS_AS(place_in_umap<double>(points, zeros<float>(2, 2), points), InputError);
}

TEST_CASE("a query between two islands goes to the one with more weight, not into the sea") {
    const Matrix<double> points{{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    const Matrix<float> layout{{-9, 0}, {9, 0.25}, {9, 0.5}, {9, 0.75}};
    const auto placed = place_in_umap<double>(points, layout, zeros<double>(1, 2));
    CHECK(support::largest_difference(placed, std::vector{9.0, 0.5}) < 1e-5);
}
