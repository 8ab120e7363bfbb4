#include <limpid/metrics/labels.hpp>

#include "support/common.hpp"

using namespace limpid;
using metrics::detail::Cells;

TEST_CASE("cells are grouped by labels of any size, in ascending order") {
    const std::vector<std::uint32_t> labels{UINT32_MAX, 7, UINT32_MAX, 3'000'000'000, 7};
    const auto groups = metrics::detail::groups_by_label(labels);
    REQUIRE(groups.size() == 3);
    CHECK(groups[0].cells == Cells{1, 4});
    CHECK(groups[1].label == 3'000'000'000);
    CHECK(groups[2].cells == Cells{0, 2});
}

TEST_CASE("the neighbours' vote goes to their commonest label, and a tie to the lowest") {
    const std::vector<std::uint32_t> labels{4, 9, 9, 4, 4};
    CHECK(metrics::detail::neighbours_vote(labels, Cells{0, 1, 2}) == 9);
    CHECK(metrics::detail::neighbours_vote(labels, Cells{1, 3}) == 4);
}
