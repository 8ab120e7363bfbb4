#include <limpid/cluster/choose_partition.hpp>

#include "support/common.hpp"

namespace choose_partition_tests {

using namespace limpid;

/// Round clouds of the given sizes in eight dimensions. Cloud k lies `distances[k]` along axis k.
struct Clouds {
    std::vector<std::uint32_t> labels;
    Matrix<float> points;

    Clouds(const std::vector<std::size_t>& sizes, const std::vector<float>& distances) {
        for (std::uint32_t k = 0; k < sizes.size(); ++k) labels.insert(labels.end(), sizes[k], k);
        points = support::normal_matrix<float>(labels.size(), 8, 1);
        for (std::size_t i = 0; i < labels.size(); ++i) points(i, labels[i]) += distances[labels[i]];
    }
};

TEST_CASE("the chosen partition finds clouds without being told how many, and a far handful among them") {
    const Clouds clouds({300, 250, 200, 10}, {12, 12, 12, 30});
    CHECK(choose_partition<float>(clouds.points).labels == clouds.labels);
}

TEST_CASE("the most stable of some partitions is the one most like the others") {
    const std::vector<Partition> partitions{
        {{0, 0, 0, 0, 1, 1, 1, 1}, 2}, {{0, 0, 1, 1, 2, 2, 2, 2}, 3}, {{0, 0, 1, 1, 2, 2, 3, 3}, 4}};
    CHECK(limpid::detail::most_like_the_others(partitions) == 1);
}

TEST_CASE("a group gets a cluster of its own only if it is far off and not too small") {
    const Clouds clouds({300, 8, 7, 3}, {0, 20, 1, 20});
    const Partition one{std::vector<std::uint32_t>(clouds.labels.size()), 1};
    const Partition found = with_islands<float>(clouds.points, one, {clouds.labels, 4});
    for (std::size_t i = 0; i < clouds.labels.size(); ++i) REQUIRE(found.labels[i] == (clouds.labels[i] == 1 ? 1 : 0));
}

TEST_CASE("asked for fewer clusters than there are clouds, it merges the nearest") {
    const Clouds clouds({120, 110, 100}, {60, 12, 12});
    CHECK(partition_into<float>(clouds.points, 3).labels == clouds.labels);
    CHECK(kmeans_partition<float>(clouds.points, 3).labels == clouds.labels);
    const Partition two = partition_into<float>(clouds.points, 2);
    for (std::size_t i = 0; i < clouds.labels.size(); ++i) REQUIRE(two.labels[i] == (clouds.labels[i] == 0 ? 1 : 0));
}

}  // namespace choose_partition_tests
