#include <set>

#include <limpid/graph/kmeans.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

double squares_to_centre(const Matrix<double>& points, std::size_t i, const Kmeans<double>& found, std::size_t k) {
    return std::pow(points(i, 0) - found.centres(k, 0), 2) + std::pow(points(i, 1) - found.centres(k, 1), 2);
}

double squared_error(const Matrix<double>& points, const Kmeans<double>& found) {
    double error = 0;
    for (std::size_t i = 0; i < n_rows(points); ++i) error += squares_to_centre(points, i, found, found.labels[i]);
    return error;
}

}  // namespace

TEST_CASE("k-means finds separate groups, the same at any thread count") {
    auto points = support::normal_matrix<float>(3000, 4, 2);
    for (std::size_t i = 0; i < 3000; ++i) points(i, i % 4) += 20;
    const auto run = [&] { return kmeans<float>(points, 4); };
    const auto found = support::on_threads(1, run);
    CHECK(support::largest_difference(found.centres, support::on_threads(5, run).centres) == 0);
    for (std::size_t i = 0; i < 3000; ++i) REQUIRE(found.labels[i] == found.labels[i % 4]);
    for (std::size_t k = 0; k < 4; ++k) CHECK(std::abs(found.centres(found.labels[k], k) - 20) < 0.2);
    CHECK_THROWS_AS(kmeans<float>(points, 3001), InputError);
}

TEST_CASE("k-means ends with each point at its nearest centre, and each centre at the mean of its points") {
    const auto points = support::normal_matrix<double>(300, 2, 3);
    const auto found = kmeans<double>(points, 6, {.iterations = 200, .tolerance = 0});
    auto residuals = zeros<double>(6, 2);
    for (std::size_t i = 0; i < 300; ++i) {
        const std::uint32_t own = found.labels[i];
        for (std::size_t k = 0; k < 6; ++k) {
            REQUIRE(squares_to_centre(points, i, found, own) <= squares_to_centre(points, i, found, k));
        }
        for (std::size_t d = 0; d < 2; ++d) residuals(own, d) += points(i, d) - found.centres(own, d);
    }
    CHECK(support::largest_difference(residuals, zeros<double>(6, 2)) < 1e-9);
}

TEST_CASE("the seeds of k-means reach a few far points, and more trials give better seeds") {
    auto points = support::normal_matrix<double>(500, 2, 4);
    points(7, 0) = 1e4;
    points(8, 1) = 1e4;
    const auto found = kmeans<double>(points, 3, {.iterations = 1, .trials = 1});
    CHECK(std::set{found.labels[7], found.labels[8], found.labels[9]}.size() == 3);

    const auto error_after = [&](std::size_t trials) {
        return squared_error(points, kmeans<double>(points, 60, {.iterations = 1, .trials = trials}));
    };
    CHECK(error_after(10) < 0.9 * error_after(1));
}

TEST_CASE("a centre of k-means that gets no point stays where it was") {
    const Matrix<double> same{{3, 3}, {3, 3}, {3, 3}};
    CHECK(support::largest_difference(kmeans<double>(same, 3, {.iterations = 1}).centres, same) == 0);
}
