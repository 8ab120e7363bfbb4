#include <limpid/sweep/labels/split_labels.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// So many cells that have one label and lie in one cluster.
struct Run {
    std::size_t cells;
    std::uint32_t label;
    std::uint32_t cluster;
};

/// With one type for each run.
sweep::detail::SplitLabels split_runs(const std::vector<Run>& runs, std::size_t most_parts = 10) {
    std::vector<std::uint32_t> labels;
    std::vector<std::uint32_t> firsts;
    Partition clusters{.count = 4};
    for (const Run& run : runs) {
        firsts.push_back(static_cast<std::uint32_t>(labels.size()));
        labels.insert(labels.end(), run.cells, run.label);
        clusters.labels.insert(clusters.labels.end(), run.cells, run.cluster);
    }
    auto split = sweep::detail::split_labels(labels, 2, clusters, most_parts);
    split.types = limpid::detail::take(split.types, firsts);
    return split;
}

}  // namespace

TEST_CASE("a label is split by the clusters, and however small keeps a type with its number") {
    const std::vector<Run> runs{{20, 0, 0}, {30, 0, 1}, {10, 0, 2}, {2, 0, 3}, {1, 1, 0}};
    CHECK(split_runs(runs).types == std::vector<std::uint32_t>{2, 0, 3, sweep::no_type, 1});
    CHECK(split_runs(runs).labels == std::vector<std::uint32_t>{0, 1, 0, 0});
    CHECK(split_runs(runs, 1).types == std::vector<std::uint32_t>{2, 0, sweep::no_type, sweep::no_type, 1});
}

TEST_CASE("cells without a label take their cluster's, or make a type of their own") {
    const auto split = split_runs({{3, 0, 0}, {3, 1, 1}, {20, sweep::no_type, 1}, {20, sweep::no_type, 2}});
    CHECK(split.types == std::vector<std::uint32_t>{0, 1, 1, 2});
    CHECK(split.labels == std::vector<std::uint32_t>{0, 1, sweep::no_type});
}
