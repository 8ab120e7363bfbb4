#include <limpid/markers/markers.hpp>
#include <limpid/simulate/study.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("group sums equal a plain loop's, and leave out cells without a group") {
    const auto counts = support::poisson_counts(200, 15, 3);
    std::vector<std::uint32_t> groups(200);
    GroupSums naive(3, 15);
    for (std::size_t cell = 0; cell < 200; ++cell) {
        const std::uint32_t k = groups[cell] = cell % 4 == 3 ? no_group : cell % 4;
        const auto values = counts.counts(cell);
        for (std::size_t j = 0; k != no_group && j < values.size(); ++j) {
            view(naive.counts)[k][counts.genes(cell)[j]] += values[j];
            view(naive.logs)[k][counts.genes(cell)[j]] +=
                std::log(1 + 1e4 * values[j] / std::accumulate(values.begin(), values.end(), 0.0));
        }
    }
    const auto sums = group_sums(counts, groups, 3);
    CHECK(sums.cells == std::vector<double>(3, 50));
    CHECK(support::largest_difference(sums.counts, naive.counts) == 0);
    CHECK(support::largest_difference(sums.logs, naive.logs) < 1e-9);
    CHECK_THROWS_AS(group_sums(counts, groups, 2), InputError);
}

TEST_CASE("a simulated type's best markers are its own genes, and random groups have none") {
    const simulate::Study study({.cells = 600, .genes = 1000, .batches = 1, .types = 4});
    const auto counts = study.in_memory();
    const auto markers = marker_genes(group_sums(counts, study.types(), 4), {.count = 5});
    for (std::size_t type = 0; type < 4; ++type) {
        CHECK(markers[type].size() == 5);
        for (const Marker& marker : markers[type]) {
            CHECK(study.model().marker_of(marker.gene) == type);
            CHECK(marker.detected_out == 0);
        }
    }
    auto halves = Random(1).permutation(600);
    for (auto& half : halves) half %= 2;
    for (const auto& found : marker_genes(group_sums(counts, halves, 2))) CHECK(found.empty());
}
