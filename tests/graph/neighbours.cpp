#include <limpid/graph/neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// Every point's distance from `query`, with its number, nearest first.
template <class T>
std::vector<std::pair<double, std::uint32_t>> by_distance(const Matrix<T>& points, const T* query) {
    std::vector<std::pair<double, std::uint32_t>> all;
    for (std::uint32_t j = 0; j < n_rows(points); ++j) {
        double squares = 0;
        for (std::size_t d = 0; d < n_cols(points); ++d) squares += std::pow(query[d] - points(j, d), 2);
        all.emplace_back(std::sqrt(squares), j);
    }
    std::sort(all.begin(), all.end());
    return all;
}

}  // namespace

TEST_CASE_TEMPLATE("each point's neighbours match a brute-force search", T, float, double) {
    const auto points = support::normal_matrix<T>(301, 7, 1);
    const auto found = nearest_neighbours<T>(points, 5);
    for (std::size_t i = 0; i < 301; ++i) {
        const auto all = by_distance(points, view(points)[i]);
        for (std::size_t rank = 0; rank < 5; ++rank) {
            const auto [distance, index] = all[rank + 1];  // the first is the point itself
            CHECK(found.indices(i, rank) == index);
            CHECK(found.distances(i, rank) == doctest::Approx(distance));
        }
    }
}

TEST_CASE("queries get all the points, in order, when there are fewer than asked for") {
    const auto points = support::normal_matrix<double>(37, 3, 1);
    const auto queries = support::normal_matrix<double>(11, 3, 2);
    const auto found = nearest_neighbours<double>(points, queries, 50);
    REQUIRE(n_cols(found.indices) == 37);
    for (std::size_t i = 0; i < 11; ++i) {
        const auto all = by_distance(points, view(queries)[i]);
        for (std::size_t rank = 0; rank < 37; ++rank) CHECK(found.indices(i, rank) == all[rank].second);
    }
    CHECK_THROWS_AS(nearest_neighbours<double>(points, zeros<double>(1, 2), 1), InputError);
}

TEST_CASE("neighbours cope with few and with identical points, and refuse NaN") {
    auto same = zeros<float>(4, 3);
    const auto found = nearest_neighbours<float>(same, 15);
    REQUIRE(n_cols(found.indices) == 3);
    for (std::size_t i = 0; i < 4; ++i) {
        for (const auto other : view(found.indices).row(i)) CHECK(other != i);
    }
    CHECK(nearest_neighbours<float>(zeros<float>(1, 3), 15).indices.size() == 0);
    same(2, 1) = NAN;
    CHECK_THROWS_AS(nearest_neighbours<float>(same, 2), InputError);
}
