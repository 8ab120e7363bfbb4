#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/departure.hpp>
#include <limpid/sweep/droplets/soup.hpp>

#include "support/common.hpp"

TEST_CASE("the departure of draws from their own profile has mean 0 and the stated spread") {
    using namespace limpid;
    const auto counts = simulate::Assay({.genes = 2000, .cells = 1, .empties = 3000, .depth = 100, .soup = 500}).counts;
    const auto census = sweep::take_census(counts);
    const auto empties = limpid::detail::indices_where(counts.n_cells(), [](std::size_t i) { return i > 0; });
    const sweep::Soup soup = sweep::measure_soup(counts, census, empties, /*typical_only=*/false);
    const sweep::detail::Departure departure(soup.totals, 500);
    const auto each = departure.of(counts, census, empties);
    double mean = 0;
    double variance = 0;
    for (std::size_t i = 0; i < each.size(); ++i) {
        const double z = each[i] / departure.noise(census.totals[empties[i]]);
        mean += z / 3000;
        variance += z * z / 3000;
    }
    CHECK(std::abs(mean) < 0.1);
    CHECK(variance == doctest::Approx(1).epsilon(0.1));
}
