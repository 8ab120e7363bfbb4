#include <limpid/preprocess/sample.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// 10,000 items: 5 of group 3, 100 of group 2, 2,000 of group 1, and the rest of group 0.
std::vector<std::uint32_t> unequal_groups() {
    std::vector<std::uint32_t> groups(10'000);
    for (std::size_t i = 0; i < groups.size(); ++i) {
        if (i % 5 == 0) groups[i] = 1;
        if (i % 100 == 1) groups[i] = 2;
        if (i % 2000 == 2) groups[i] = 3;
    }
    return groups;
}

std::vector<int> sampled_by_group(const std::vector<std::uint32_t>& groups, std::size_t most) {
    std::vector<int> sizes(4);
    for (const auto item : sample_keeping_groups(groups.size(), most, groups, 1)) ++sizes[groups[item]];
    return sizes;
}

}  // namespace

TEST_CASE("a sample thins large groups evenly, and leaves a small one a quarter of an equal share") {
    CHECK(sampled_by_group(unequal_groups(), 800) == std::vector<int>{631, 160, 50, 5});
}

TEST_CASE("a group's guaranteed part of a sample is at most 200 items") {
    std::vector<std::uint32_t> groups(10'000);
    std::fill_n(groups.begin(), 300, 1);
    CHECK(sampled_by_group(groups, 4000) == std::vector<int>{3880, 200, 0, 0});
}

TEST_CASE("a sample ascends, covers the whole range, and follows its seed") {
    const auto groups = unequal_groups();
    const auto sample = sample_keeping_groups(10'000, 800, groups, 1);
    CHECK(std::adjacent_find(sample.begin(), sample.end(), std::greater_equal<>()) == sample.end());
    CHECK(sample[sample.size() / 2] == doctest::Approx(5000).epsilon(0.1));
    CHECK(sample != sample_keeping_groups(10'000, 800, groups, 2));
}

TEST_CASE("a sample needs no groups, and takes all items if they are few enough") {
    CHECK(sample_keeping_groups(100, 30, {}, 1).size() == 30);
    CHECK(sample_keeping_groups(10'000, 10'000, unequal_groups(), 1).size() == 10'000);
}
