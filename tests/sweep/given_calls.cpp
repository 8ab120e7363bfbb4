#include <limpid/sweep/detail/sample.hpp>

#include "drawn_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;

/// 100 large cells, 100 small ones and the empty droplets, of which the first `listed` are given as the cells.
sweep::detail::Sample parted(std::size_t listed, bool may_add_cells, std::size_t empties = 1000) {
    const Csr<> raw = support::drawn_sample(
        {{.count = 100, .depth = 5000}, {.count = 100, .type = 2, .depth = 400}, {.count = empties}});
    sweep::Known known{.is_cell = std::vector<std::uint8_t>(raw.n_cells()), .may_add_cells = may_add_cells};
    std::fill_n(known.is_cell.begin(), listed, 1);
    return sweep::detail::part_cells_from_empties(raw, sweep::take_census(raw), known, {});
}

}  // namespace

TEST_CASE("a list stays exact, and the cells that it leaves out are not the soup") {
    const auto sample = parted(50, false);
    CHECK(sample.calls.cells == limpid::detail::indices_below(50));
    CHECK(sample.soup.load == doctest::Approx(21).epsilon(0.05));
    CHECK_FALSE(parted(50, false, 0).soup.usable());
}

TEST_CASE("another caller's list is joined by the small cells that it missed") {
    const auto sample = parted(100, true);
    CHECK(sample.calls.cells == limpid::detail::indices_below(200));
    CHECK(sample.calls.added.size() == 100);
}

TEST_CASE("a list that lacks many deep cells was chosen, and gains none") {
    CHECK(parted(50, true).calls.cells.size() == 50);
}

TEST_CASE("a list shows empty droplets that are too few and too deep for a knee") {
    const Csr<> raw = support::drawn_sample({{.count = 200, .depth = 1000, .load = 300},
                                             {.count = 200, .type = 1, .depth = 1000, .load = 300},
                                             {.count = 40, .load = 700}});
    REQUIRE(sweep::call_cells(raw).filtered);
    sweep::Known known{.is_cell = std::vector<std::uint8_t>(440)};
    std::fill_n(known.is_cell.begin(), 400, 1);
    CHECK(sweep::detail::part_cells_from_empties(raw, sweep::take_census(raw), known, {}).soup.empties == 40);
}
