#include <limpid/sweep/droplets/given_calls.hpp>

#include "drawn_sample.hpp"
#include "support/common.hpp"

TEST_CASE("small cells that are mostly soup are found by their likeness to others, and empty droplets are not") {
    using namespace limpid;
    const Csr<> raw = support::drawn_sample({{.count = 20, .depth = 400, .load = 100},
                                             {.count = 30, .depth = 90, .load = 100},
                                             {.count = 1000, .load = 100}});
    const sweep::Census census = sweep::take_census(raw);
    const sweep::detail::Barcodes<Csr<>> all{raw, census, default_seed};
    const sweep::Cells found = limpid::detail::indices_below(20);
    const sweep::Cells rest = sweep::detail::other_barcodes(census, found);
    const sweep::Soup soup = sweep::measure_soup(raw, census, rest, true);
    const sweep::Cells called = with_kin(all, found, rest, soup, 0.005);
    CHECK(called.size() > 42);
    CHECK(called.back() < 50);
}
