#include <limpid/sweep/anchored/soup_from_cells.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

TEST_CASE("a type that leaks more readily makes up more of the inferred soup") {
    support::ExactSample sample;
    const std::vector<double> pooled = sample.ambient;
    for (std::size_t g = 0; g < pooled.size(); ++g) {
        sample.ambient[g] = 0.6 * sample.profiles[0][g] + 0.2 * sample.profiles[1][g] + 0.2 * sample.profiles[2][g];
    }
    for (std::uint32_t i = 0; i < 300; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 40});

    const auto soup = limpid::sweep::detail::soup_from_cells(sample.totals(), pooled);
    CHECK(support::largest_difference(soup, sample.ambient) < 1e-4);
    CHECK(support::largest_difference(pooled, sample.ambient) > 2e-3);
}
