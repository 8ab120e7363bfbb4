#include <limpid/sweep/labels/refine_labels.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;

/// 90 singlets, and then ten doublets of types 0 and 1 that carry the label 3.
support::ExactSample with_doublet_cluster() {
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 90; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 50});
    std::vector<double> both = sample.profiles[0];
    for (std::size_t g = 0; g < both.size(); ++g) both[g] = 0.6 * both[g] + 0.4 * sample.profiles[1][g];
    for (int i = 0; i < 10; ++i) sample.add_cell(3, both, {.own = 4000, .ambient = 50});
    return sample;
}

}  // namespace

TEST_CASE("wrong and missing labels are mended") {
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 90; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 50});
    std::vector<std::uint32_t> given = sample.types;
    given[0] = 1;
    given[1] = sweep::no_type;
    const auto labelling = sweep::refine_labels<float>(sample.counts, given, 3, false, sample.ambient, sample.bulk);
    CHECK(labelling.singlets == sample.types);
    CHECK(labelling.totals.cells == std::vector<double>{30, 30, 30});
}

TEST_CASE("a cluster of doublets is dissolved on request, and its cells get a host and a guest") {
    const auto sample = with_doublet_cluster();
    const auto refined = [&](bool dissolve) {
        return sweep::refine_labels<float>(sample.counts, sample.types, 4, dissolve, sample.ambient, sample.bulk);
    };
    CHECK(refined(false).totals.cells == std::vector<double>{30, 30, 30, 10});

    const auto labelling = refined(true);
    CHECK(labelling.totals.cells == std::vector<double>{30, 30, 30, 0});
    const sweep::CellFit& doublet = labelling.fits.back();
    CHECK(doublet.type == 0);
    CHECK(doublet.guest == 1);
    CHECK(doublet.guest_share == doctest::Approx(0.4).epsilon(0.02));
    CHECK(labelling.fits.front().guest == sweep::no_type);
}

TEST_CASE("a named type is never dissolved") {
    const auto sample = with_doublet_cluster();
    const auto labelling =
        sweep::refine_labels<float>(sample.counts, sample.types, 4, true, sample.ambient, sample.bulk, 4);
    CHECK(labelling.totals.cells == std::vector<double>{30, 30, 30, 10});
}

TEST_CASE("a burst of one gene of another type is no guest") {
    support::ExactSample sample;
    std::fill_n(&sample.profiles[1][60], 60, 0.02 / 60);
    sample.profiles[1][180] = 0.3;
    sample.profiles[1] = support::unit(sample.profiles[1]);
    for (std::uint32_t i = 0; i < 90; ++i) sample.add_cell(i % 3, {.own = 20'000, .ambient = 50});
    std::vector<double> bursting = sample.profiles[0];
    bursting[180] = 0.1;
    sample.add_cell(0, support::unit(bursting), {.own = 20'000, .ambient = 50});
    const auto labelling =
        sweep::refine_labels<float>(sample.counts, sample.types, 3, false, sample.ambient, sample.bulk);
    CHECK(labelling.singlets.back() == 0);
}
