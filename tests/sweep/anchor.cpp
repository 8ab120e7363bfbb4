#include <array>

#include <limpid/sweep/anchored/anchor.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;

/// A sample of 200 cells a type, with 1,000 to 3,000 molecules of their own.
struct AnchorCase {
    std::size_t markers = 60;                       // with 2, a floor has four genes, which makes it 1/7 sharp
    std::array<double, 3> loads = {100, 100, 100};  // of each type's mean cell
    bool load_follows_depth = false;                // as faint expression would
    double swapped = 0;                             // for each of a cell's other molecules
    double load_of_empties = 20;                    // 0 for a filtered matrix
};

sweep::Anchor anchor_of(const AnchorCase& given) {
    support::ExactSample sample(given.markers);
    for (std::uint32_t i = 0; i < 600; ++i) {
        const std::uint32_t type = i % 3;
        const double own = 1000 + 500.0 * (i % 5);
        const double ambient = given.loads[type] * (given.load_follows_depth ? own / 2000 : 1);
        sample.add_cell(type, {.own = own, .ambient = ambient, .swapped = given.swapped * (own + ambient)});
    }
    const sweep::Soup soup = sample.soup(given.load_of_empties);
    return sweep::find_anchor(sample.counts, sample.types, sample.totals(), soup, sample.bulk);
}

doctest::Approx molecules(double load) { return doctest::Approx(load).epsilon(0.02); }

}  // namespace

TEST_CASE("a sharp floor gives the load, though the empty droplets hold far less") {
    const sweep::Anchor anchor = anchor_of({.load_follows_depth = true});
    CHECK(anchor.load == molecules(100));
    CHECK(anchor.trust == doctest::Approx(1));
    CHECK(anchor.beta < 1e-3);
    for (const double load : anchor.loads) CHECK(load == molecules(100));
    CHECK(support::largest_difference(anchor.ambient, support::ExactSample().ambient) < 1e-5);
}

TEST_CASE("a floor that nothing supports may be faint expression, so the load stays near the empties'") {
    const sweep::Anchor anchor = anchor_of({.markers = 2, .load_follows_depth = true});
    CHECK(anchor.trust == doctest::Approx(1.0 / 7));
    CHECK(anchor.load == molecules(20 + (100.0 - 20) / 7));
    for (const double load : anchor.loads) CHECK(load == doctest::Approx(anchor.load).epsilon(0.08));
}

TEST_CASE("a floor of few genes is believed if it does not grow with a cell's depth") {
    const sweep::Anchor anchor = anchor_of({.markers = 2});
    CHECK(anchor.trust == doctest::Approx(1));
    CHECK(anchor.load == molecules(100));
}

TEST_CASE("a floor of few genes a little above the empties' load is believed, but read as nearly that load") {
    const sweep::Anchor anchor = anchor_of({.markers = 2, .load_follows_depth = true, .load_of_empties = 75});
    CHECK(anchor.trust == doctest::Approx(1));
    CHECK(anchor.load == molecules(75 + (100.0 - 75) / 7));
}

TEST_CASE("a type with a plain floor has a load of its own, unless that is more than soup could be") {
    const sweep::Anchor anchor = anchor_of({.loads = {50, 100, 200}});
    CHECK(anchor.load == molecules(100));
    CHECK(anchor.loads[0] == molecules(50));
    CHECK(anchor.loads[1] == molecules(100));
    CHECK(anchor.loads[2] == molecules(200));
    CHECK(anchor_of({.loads = {100, 100, 900}}).loads[2] == molecules(115));
}

TEST_CASE("a narrow floor above the shared load is believed only if it is far higher than the type's depth explains") {
    const auto load = [](double shown, double relative_depth, double cells = 100) {
        const sweep::detail::LoadReading type{
            .shown = shown, .most = 400, .sharpness = 1, .cells = cells, .relative_depth = relative_depth};
        return sweep::detail::load_by_own_floor(type, 100);
    };
    CHECK(load(140, 1) == molecules(115));
    CHECK(load(300, 1) == molecules(300));
    CHECK(load(400, 1) == molecules(115));  // the search ended at its limit
    CHECK(load(300, 3) == molecules(115));
    CHECK(load(300, 1, 10) == molecules(115));
}

TEST_CASE("a cluster that is two thirds soup has a floor in the genes that cleaner ones lack") {
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 200; ++i) sample.add_cell(i % 2, {.own = 5000, .ambient = 1000});
    for (int i = 0; i < 100; ++i) sample.add_cell(2, sample.profiles[0], {.own = 2000, .ambient = 4000});
    const auto anchor = sweep::find_anchor(sample.counts, sample.types, sample.totals(), sample.soup(500), sample.bulk);
    CHECK(anchor.loads[2] == molecules(4000));
}

TEST_CASE("a block of genes at half of the soup's level is no floor, however sharp") {
    support::ExactSample sample;
    std::vector<double> profile = sample.ambient;
    for (std::size_t g = 0; g < 150; ++g) profile[g] *= 0.45;
    for (int i = 0; i < 200; ++i) {
        sample.add_cell(0, support::unit(profile), {.own = 1000 + 500.0 * (i % 5), .ambient = 20});
    }
    const sweep::TypeTotals totals = sweep::type_totals(sample.counts, sample.types, 1);
    CHECK(sweep::find_anchor(sample.counts, sample.types, totals, sample.soup(20), sample.bulk).load == molecules(20));
}

TEST_CASE("beta is shrunk where there are too few counts to tell the bulk from the soup") {
    const auto beta_of = [](std::uint32_t cells) {
        support::ExactSample sample;
        for (std::size_t g = 0; g < 300; ++g) sample.bulk[g] = 0.9 * sample.ambient[g] + 0.1 * sample.bulk[g];
        for (std::uint32_t i = 0; i < cells; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 20, .swapped = 100});
        return sweep::find_anchor(sample.counts, sample.types, sample.totals(), sample.soup(20), sample.bulk).beta;
    };
    CHECK(beta_of(1500) > 0.035);
    CHECK(beta_of(45) < 0.02);
}

TEST_CASE("the part of the floors that follows the bulk profile is beta, and not load") {
    const sweep::Anchor anchor = anchor_of({.swapped = 0.03});
    CHECK(anchor.beta == doctest::Approx(0.03 / 1.03).epsilon(0.05).scale(0));
    CHECK(anchor.load == doctest::Approx(100).epsilon(0.04));
}

TEST_CASE("beta leaves a cell four fifths of the empties' load") {
    const sweep::Anchor anchor = anchor_of({.loads = {40, 40, 40}, .swapped = 0.03, .load_of_empties = 100});
    CHECK(anchor.beta == doctest::Approx(20.0 / 2100).epsilon(0.2).scale(0));
    CHECK(anchor.load == molecules(80));
}

TEST_CASE("without empty droplets, the load and the soup come from the cells") {
    const sweep::Anchor anchor = anchor_of({.load_of_empties = 0});
    CHECK(anchor.load == molecules(100));
    CHECK(support::largest_difference(anchor.ambient, support::ExactSample().ambient) < 1e-5);
}

TEST_CASE("a type without a trusted floor gets the shared load, as far as its most depleted genes allow") {
    CHECK(sweep::detail::load_of_type({.shown = 10, .most = 500, .trust = 0, .counts = 1e4}, 100) == 100);
    CHECK(sweep::detail::load_of_type({.shown = 10, .most = 30, .trust = 0, .counts = 1e4}, 100) == 30);
}

TEST_CASE("a sample of one type has no floor, so its load is that of the empty droplets, if there are any") {
    support::ExactSample sample;
    sample.ambient = sample.profiles[0];
    sample.bulk = sample.profiles[0];
    for (std::size_t i = 0; i < 200; ++i) sample.add_cell(0, {.own = 1000 + 500.0 * (i % 5), .ambient = 100});
    const sweep::TypeTotals totals = sweep::type_totals(sample.counts, sample.types, 1);
    const auto bulk = support::unit(sample.bulk, 1e-9);
    for (const double of_empties : {60.0, 0.0}) {
        const auto anchor = sweep::find_anchor(sample.counts, sample.types, totals, sample.soup(of_empties), bulk);
        CHECK(anchor.trust == 0);
        CHECK(anchor.load == molecules(of_empties));
    }
}
