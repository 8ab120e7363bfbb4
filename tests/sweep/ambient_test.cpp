#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/call_cells.hpp>

#include "support/common.hpp"

TEST_CASE("empty droplets above the knee are dropped, and the cells kept") {
    using namespace limpid;
    const auto counts = simulate::Assay({.genes = 2000, .cells = 500, .empties = 3000, .soup = 300}).counts;
    const sweep::Census census = sweep::take_census(counts);
    const sweep::detail::Barcodes<Csr<>> all{counts, census, default_seed};
    const double too_low_knee = 480;
    REQUIRE(sweep::detail::barcodes_between(census, too_low_knee, INFINITY).size() > 650);

    const sweep::Cells cells = cells_by_test(all, soup_below(all, too_low_knee), too_low_knee, 0.005);
    CHECK(std::count_if(cells.begin(), cells.end(), [](auto barcode) { return barcode < 500; }) == 500);
    CHECK(cells.size() < 520);
}
