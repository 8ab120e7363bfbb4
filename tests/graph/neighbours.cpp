#include <limpid/graph/kmeans.hpp>
#include <limpid/graph/neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE_TEMPLATE("neighbours match a brute-force search", T, float, double) {
    const auto points = support::normal_matrix<T>(301, 7, 1);
    const auto found = nearest_neighbours<T>(points, 5);
    for (std::uint32_t i = 0; i < 301; ++i) {
        std::vector<std::pair<double, std::uint32_t>> all;
        for (std::uint32_t j = 0; j < 301; ++j) {
            double squares = 0;
            for (std::size_t d = 0; d < 7; ++d) squares += std::pow(points(i, d) - points(j, d), 2);
            if (j != i) all.emplace_back(std::sqrt(squares), j);
        }
        std::sort(all.begin(), all.end());
        for (std::size_t r = 0; r < 5; ++r) {
            CHECK(found.indices(i, r) == all[r].second);
            CHECK(found.distances(i, r) == doctest::Approx(all[r].first));
        }
    }
}

TEST_CASE("neighbours cope with few and with identical points, and refuse NaN") {
    auto same = zeros<float>(4, 3);
    const auto found = nearest_neighbours<float>(same, 15);
    REQUIRE(n_cols(found.indices) == 3);
    for (std::size_t j = 0; j < 12; ++j) CHECK(found.indices.data()[j] != j / 3);
    CHECK(nearest_neighbours<float>(zeros<float>(1, 3), 15).indices.size() == 0);
    same(2, 1) = NAN;
    CHECK_THROWS_AS(nearest_neighbours<float>(same, 2), InputError);
}

TEST_CASE("k-means finds separate groups, the same at any thread count") {
    auto points = support::normal_matrix<float>(3000, 4, 2);
    for (std::size_t i = 0; i < 3000; ++i) points(i, i % 4) += 20;
    const auto run = [&] { return kmeans<float>(points, 4); };
    const auto one = support::on_threads(1, run), five = support::on_threads(5, run);
    CHECK(support::largest_difference(one.centres, five.centres) == 0);
    for (std::size_t i = 0; i < 3000; ++i) REQUIRE(one.labels[i] == one.labels[i % 4]);
    for (std::size_t c = 0; c < 4; ++c) CHECK(std::abs(one.centres(one.labels[c], c) - 20) < 0.2);
    CHECK_THROWS_AS(kmeans<float>(points, 3001), InputError);
}
