#include <limpid/sweep/clean.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// What is kept of a cell with one entry for each of three genes. Type 0 lacks the last gene, and type 1 has only that.
std::vector<float> kept_of(const std::vector<float>& counts, const sweep::CellFit& fit,
                           const sweep::CleanOptions& options, std::uint32_t key = 0) {
    const sweep::Mixture<float> mixture{
        .profiles = {{0.75, 0.25, 0}, {0, 0, 1}}, .ambient = {0.25, 0.5, 0.25}, .bulk = {0.5, 0.25, 0.25}, .beta = 0.2};
    const std::uint32_t genes[] = {0, 1, 2};
    sweep::Cleaner<float> clean(mixture, options);
    const auto kept = clean({genes, counts.data(), 3}, fit, key);
    return {kept.begin(), kept.end()};
}

}  // namespace

// With alpha 0.25, the foreign part of chi is {0.15, 0.15, 0.1}, and the own part 0.6 times the profile.

TEST_CASE("cleaning keeps the own part of each count, a guest's included") {
    const auto singlet = kept_of({60, 30, 10}, {.alpha = 0.25}, {.round = false});
    CHECK(support::largest_difference(singlet, std::vector{45, 15, 0}) < 1e-4);
    const auto doublet = kept_of({30, 10, 60}, {.guest = 1, .guest_share = 0.5, .alpha = 0.25}, {.round = false});
    CHECK(support::largest_difference(doublet, std::vector{18.0, 10.0 / 3, 45.0}) < 1e-4);
}

TEST_CASE("a guarded entry loses no more than 4e + 6 molecules") {
    CHECK(kept_of({0, 0, 100}, {.alpha = 0.25}, {.round = false})[2] == doctest::Approx(100 - (4 * 10 + 6)));
    CHECK(kept_of({0, 0, 100}, {.alpha = 0.25}, {.round = false, .guarded = false})[2] == 0);
}

TEST_CASE("rounding goes up with the chance of the fraction") {
    std::vector<float> draws;
    for (std::uint32_t key = 0; key < 4000; ++key) draws.push_back(kept_of({3, 0, 0}, {.alpha = 0.25}, {}, key)[0]);
    const auto rounded_up = std::count(draws.begin(), draws.end(), 3);
    CHECK(std::count(draws.begin(), draws.end(), 2) == 4000 - rounded_up);
    CHECK(std::abs(rounded_up - 1000) < 90);  // the own part is 2.25
}
