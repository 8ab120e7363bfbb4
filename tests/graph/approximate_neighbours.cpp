#include <numeric>

#include <limpid/graph/approximate_neighbours.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// The share of the queries' five nearest points that the approximate search gives in their right places.
double recall(const ApproximateSearchOptions& options) {
    const auto points = support::normal_matrix<float>(2000, 2, 1);
    const auto queries = support::normal_matrix<float>(500, 2, 2);
    const auto exact = nearest_neighbours<float>(points, queries, 5);
    std::vector<double> hits(500);
    const auto count_hits = [&](std::size_t query, auto indices, auto distances) {
        for (std::size_t rank = 0; rank < indices.size(); ++rank) {
            const bool same_point = indices[rank] == exact.indices(query, rank);
            hits[query] += same_point && distances[rank] == exact.distances(query, rank);
        }
    };
    for_approximate_neighbours<float>(points, queries, 5, count_hits, options);
    return std::accumulate(hits.begin(), hits.end(), 0.0) / 2500;
}

}  // namespace

TEST_CASE("the approximate search is exact in one region, and nearly so in many that overlap") {
    CHECK(recall({.points_per_region = 2000}) == 1);
    CHECK(recall({.points_per_region = 100}) > 0.995);
    CHECK(recall({.points_per_region = 100, .regions_per_point = 1}) < 0.95);
}

TEST_CASE("a query whose region lists no points is compared with all of them") {
    CHECK(recall({.regions_per_point = 0}) == 1);
}
