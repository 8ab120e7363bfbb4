#include <limpid/cluster/subclusters.hpp>

#include <atomic>
#include <chrono>
#include <thread>

#include <limpid/graph/fuzzy_graph.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

Subclusters subclusters_of(const Matrix<float>& points, const std::vector<std::uint32_t>& clusters) {
    return subclusters<float>(points, fuzzy_graph(nearest_neighbours<float>(points, usual_neighbours)), clusters);
}

}  // namespace

TEST_CASE("two small types in one cluster are parted, and a round cloud stays whole") {
    // Cluster 0 is a cloud of 1,000. Cluster 2 holds types of 60 and 40, and there is no cluster 1.
    auto points = support::normal_matrix<float>(1100, 10, 1);
    std::vector<std::uint32_t> clusters(1100);
    for (std::size_t i = 1000; i < 1100; ++i) {
        clusters[i] = 2;
        points(i, 0) += 20;
        points(i, 1) += i < 1060 ? 0 : 8;
    }
    const Subclusters found = subclusters_of(points, clusters);
    CHECK(found.parents == std::vector<std::uint32_t>{0, 2, 2});
    for (std::size_t i = 1000; i < 1100; ++i) REQUIRE(found.partition.labels[i] == (i < 1060 ? 1 : 2));
}

TEST_CASE("a stray cell with no neighbour in its cluster gets no subcluster of its own") {
    auto points = support::normal_matrix<float>(200, 2, 1);
    std::vector<std::uint32_t> clusters(200);
    for (std::size_t i = 100; i < 200; ++i) {
        points(i, 0) += 50;
        clusters[i] = i == 100 ? 0 : 1;
    }
    const Partition found = subclusters_of(points, clusters).partition;
    CHECK(std::ranges::count(found.labels, found.labels[100]) > 5);
    CHECK(subclusters_of(zeros<float>(1, 2), {0}).partition.count == 1);
}

TEST_CASE("every cluster with members is worked on once, and the large ones never at the same time") {
    const std::vector<std::uint32_t> large(1'200'000);
    const detail::Pieces members{{1, 2}, large, {}, large, {3}, large};
    std::vector<std::atomic<int>> visits(members.size());
    support::on_threads(4, [&] {
        detail::for_clusters(members, [&](std::size_t cluster) {
            if (cluster == 1) std::this_thread::sleep_for(std::chrono::milliseconds(20));
            const bool came_early = cluster >= 3 && visits[1] == 0;
            visits[cluster] += came_early ? 2 : 1;
        });
    });
    CHECK(std::vector<int>(visits.begin(), visits.end()) == std::vector{1, 1, 0, 1, 1, 1});
}
