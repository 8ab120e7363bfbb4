#include <limpid/sweep/anchored/silent_genes.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;
using sweep::detail::ByGrade;
using sweep::detail::GeneLevels;
using sweep::detail::judge;

constexpr ByGrade of_one_tissue{0.05, 0.005, 0.03, 0.12, 0.8};
constexpr ByGrade of_two_species{0.49, 1e-4, 1e-4, 1e-4, 0.51};

/// A sample with its true anchor.
struct AnchoredSample {
    support::ExactSample sample;
    sweep::TypeTotals totals = sample.totals();
    sweep::Anchor anchor{.load = 100, .loads = {100, 100, 100}, .ambient = sample.ambient};

    GeneLevels levels() const { return {totals, anchor, sample.ambient}; }
};

/// So many cells of each type. Type 1 has `faint` of the first type's markers at a tenth of the typical level.
AnchoredSample anchored_sample(const std::vector<std::size_t>& cells, std::size_t faint = 0) {
    support::ExactSample sample;
    for (std::size_t g = 0; g < faint; ++g) sample.profiles[1][g] = 0.1 * sample.ambient[g];
    for (std::uint32_t type = 0; type < cells.size(); ++type) {
        for (std::size_t i = 0; i < cells[type]; ++i) sample.add_cell(type, {.own = 2000, .ambient = 100});
    }
    return {sample};
}

}  // namespace

TEST_CASE("a gene is silent where contamination explains a large count and expression would have shown") {
    CHECK(judge({.count = 900, .foreign = 1000, .typical = 20'000}, of_one_tissue).silence == 1);
    CHECK(judge({.count = 1100, .foreign = 1000, .typical = 20'000}, of_one_tissue).silence == 1);
    CHECK(judge({.count = 3000, .foreign = 1000, .typical = 20'000}, of_one_tissue).silence == 0);
    CHECK(judge({.count = 0, .foreign = 0.1, .typical = 2}, of_one_tissue).off == 0);      // too few cells to tell
    CHECK(judge({.count = 700, .foreign = 800, .typical = 200}, of_one_tissue).off == 0);  // too like the soup
}

TEST_CASE("no one molecule turns a gene from silent to kept") {
    for (const double foreign : {30.0, 300.0, 1000.0}) {
        double kept_before = 0;
        for (int excess = 0; excess < 2 * foreign; ++excess) {
            const sweep::detail::GeneLevel level{foreign + excess, foreign, 15 * foreign};
            const double kept = excess * (1 - judge(level, of_one_tissue).silence);
            CHECK(kept - kept_before < 6);
            kept_before = kept;
        }
        CHECK(kept_before > foreign);
    }
}

TEST_CASE("a small count is silenced only where faint expression is rare") {
    const sweep::detail::GeneLevel strays{.count = 4, .foreign = 3, .typical = 100};
    CHECK(judge(strays, of_one_tissue).off > 0.9);
    CHECK(judge(strays, of_one_tissue).silence < 0.05);
    CHECK(judge(strays, of_two_species).silence == 1);
}

TEST_CASE("the shares of the grades are those of the sample's genes") {
    const ByGrade shares = learn_grades(anchored_sample({100, 100, 100}, 45).levels());
    CHECK(shares[0] == doctest::Approx((360.0 - 45) / 900).epsilon(0.05).scale(0));
    CHECK(shares[1] + shares[2] == doctest::Approx(45.0 / 900).epsilon(0.15).scale(0));
}

TEST_CASE("the first profiles are 0 in other types' markers, and the true counts elsewhere") {
    const AnchoredSample given = anchored_sample({100, 100, 100});
    const auto own = own_counts(given.levels(), sweep::detail::silence_of_genes<double>(given.levels()).degrees);
    for (std::size_t k = 0; k < 3; ++k) {
        for (std::size_t g = 0; g < n_cols(own); ++g) {
            const double truth = 100 * 2000 * given.sample.profiles[k][g];
            CHECK(std::abs(own(k, g) - truth) <= 0.002 * truth);
        }
    }
}

TEST_CASE("a type too small to show alone that a gene is off shows it with the others") {
    const auto silence_of_third_marker = [](const std::vector<std::size_t>& cells) {
        return sweep::detail::silence_of_genes<double>(anchored_sample(cells).levels()).degrees(0, 120);
    };
    CHECK(silence_of_third_marker({1}) < 0.1);
    CHECK(silence_of_third_marker({1, 100}) == 1);
}

TEST_CASE("a gene of silence s keeps 1 - s of what it would") {
    const AnchoredSample given = anchored_sample({100, 100, 100}, 1);
    auto profiles = zeros<double>(3, 300);
    for (std::size_t k = 0; k < 3; ++k) std::ranges::copy(given.sample.profiles[k], view(profiles)[k]);
    const auto kept_share = [&] {
        const double own = 100 * 2000 * profiles(1, 0);
        return own / (own + given.levels().at(1, 0).foreign);
    };
    const double if_on = kept_share();
    auto silence = zeros<double>(3, 300);
    silence(1, 0) = 0.75;
    quieten(profiles, silence, given.levels());
    CHECK(kept_share() == doctest::Approx(0.25 * if_on).epsilon(0.01).scale(0));
}
