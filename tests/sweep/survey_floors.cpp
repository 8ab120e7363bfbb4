#include <limpid/sweep/anchored/survey_floors.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

TEST_CASE("found in turn, the floors and beta leave the first guess at the blend behind") {
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 300; ++i) sample.add_cell(i % 3, {.own = 1880, .ambient = 20, .swapped = 100});
    const limpid::sweep::detail::Contaminants contaminants{sample.ambient, sample.bulk, 20};
    const auto survey = survey_floors(sample.counts, sample.types, sample.totals(), contaminants);
    CHECK(std::abs(survey.beta - 0.05) < 5e-4);
    for (const auto& floor : survey.floors) CHECK(floor.height == doctest::Approx(100 * 120).epsilon(1e-4));
}
