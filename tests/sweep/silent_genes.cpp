#include <limpid/sweep/anchored/silent_genes.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;

/// The true anchor of a sample whose every droplet has that load.
sweep::Anchor true_anchor(const support::ExactSample& sample, double load) {
    return {.load = load, .loads = std::vector<double>(3, load), .ambient = sample.ambient};
}

/// The first profiles of three cells, one of each type, of which only the first `seen` are given.
Matrix<double> own_counts_of_single_cells(std::uint32_t seen) {
    support::ExactSample sample;
    for (std::uint32_t type = 0; type < seen; ++type) sample.add_cell(type, {.own = 1800, .ambient = 20});
    return sweep::detail::own_counts_with_silence<double>(sample.totals(), true_anchor(sample, 20), sample.ambient);
}

}  // namespace

TEST_CASE("a gene is silent where contamination explains its count and expression would have shown") {
    using sweep::detail::is_silent;
    CHECK(is_silent({.count = 45, .foreign = 50, .typical = 1000}, 0.5));
    CHECK(is_silent({.count = 70, .foreign = 50, .typical = 1000}, 0.5));
    CHECK_FALSE(is_silent({.count = 200, .foreign = 50, .typical = 1000}, 0.5));
    CHECK_FALSE(is_silent({.count = 0, .foreign = 0.2, .typical = 4}, 0.5));       // too few cells to tell
    CHECK_FALSE(is_silent({.count = 700, .foreign = 800, .typical = 1000}, 0.5));  // the soup is too like the type
}

TEST_CASE("where most faint genes are off, a few stray counts do not make one expressed") {
    const sweep::detail::GeneLevel strays{.count = 4, .foreign = 0.1, .typical = 40};
    CHECK_FALSE(sweep::detail::is_silent(strays, 0.5));
    CHECK(sweep::detail::is_silent(strays, 8));
}

TEST_CASE("the odds of silence weigh the genes that are off against those that are faintly on") {
    support::ExactSample sample;
    std::vector<double> faint = sample.profiles[1];
    for (std::size_t g = 0; g < 57; ++g) faint[g] = 0.1 * sample.ambient[g];
    for (int i = 0; i < 100; ++i) {
        sample.add_cell(0, {.own = 2000, .ambient = 20});
        sample.add_cell(1, faint, {.own = 2000, .ambient = 20});
    }
    const auto odds = [&](std::size_t type) {
        return sweep::detail::odds_of_silence(sample.totals(), true_anchor(sample, 20), sample.ambient, type);
    };
    CHECK(odds(0) == doctest::Approx(0.25 * 120 / 3));
    CHECK(odds(1) == doctest::Approx(0.25 * 63 / (3 + 57)));
}

TEST_CASE("the first profiles are 0 in other types' markers, and the true counts elsewhere") {
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 300; ++i) sample.add_cell(i % 3, {.own = 2000, .ambient = 100});
    const auto own =
        sweep::detail::own_counts_with_silence<double>(sample.totals(), true_anchor(sample, 100), sample.ambient);
    for (std::size_t k = 0; k < 3; ++k) {
        for (std::size_t g = 0; g < sample.ambient.size(); ++g) {
            const double truth = 100 * 2000 * sample.profiles[k][g];
            CHECK(std::abs(own(k, g) - truth) <= 0.002 * truth);
        }
    }
}

TEST_CASE("types too small to show alone that a gene is off show it together") {
    const std::size_t marker_of_third_type = 120;
    CHECK(own_counts_of_single_cells(1)(0, marker_of_third_type) > 0);
    CHECK(own_counts_of_single_cells(2)(0, marker_of_third_type) == 0);
}
