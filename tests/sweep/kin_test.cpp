#include <limpid/sweep/call_cells.hpp>

#include "drawn_sample.hpp"
#include "support/common.hpp"

TEST_CASE("small cells near the soup are found by their likeness to others, and empty droplets are not") {
    const limpid::Csr<> raw = support::drawn_sample({{.count = 200, .depth = 5000},
                                                     {.count = 200, .type = 1, .depth = 5000},
                                                     {.count = 80, .depth = 120, .load = 40},
                                                     {.count = 2000, .load = 40}});
    const limpid::sweep::Cells cells = limpid::sweep::call_cells(raw).cells;
    CHECK(cells.size() > 470);  // the ambient test alone finds about 50 of the 80
    CHECK(cells.back() < 480);
}
