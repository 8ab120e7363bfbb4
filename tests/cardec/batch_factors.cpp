#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/cardec/detail/rate_variance.hpp>
#include <limpid/cardec/detail/state_factors.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {
namespace {

/// Of a batch of 5,000 genes with technical factors, of which the first `off` are off, and should have had
/// `missing` counts each.
std::vector<double> kept_with(std::size_t off, double missing = 200) {
    std::vector<double> expected(5000, 200);
    std::fill_n(expected.begin(), off, missing);
    std::vector<double> observed(expected.size());
    Random random(1);
    for (std::size_t j = off; j < observed.size(); ++j) {
        observed[j] = static_cast<double>(random.poisson(expected[j] * std::exp(0.3 * random.normal())));
    }
    return cardec::detail::kept_factors<double>(observed, expected);
}

/// The burst and the spread that are found in counts that have those.
std::pair<double, double> fitted_variance(double burst, double spread, double reads_per_molecule) {
    constexpr std::size_t genes = 20;
    cardec::detail::RateMoments<double> moments(genes);
    Random random(2);
    const std::vector<double> technical(genes, 1);
    for (int cell = 0; cell < 20'000; ++cell) {
        const double mean = std::exp(1.5 * random.normal() - 1);
        const double scale = burst + spread * mean;
        std::vector<double> counts;
        for (std::size_t j = 0; j < genes; ++j) {
            const auto molecules = random.poisson(scale * random.gamma(mean / scale) / reads_per_molecule);
            counts.push_back(reads_per_molecule * static_cast<double>(molecules));
        }
        moments.add({.last = genes}, counts.data(), std::vector(genes, mean).data(), technical.data());
    }
    std::vector<double> bursts(genes);
    std::vector<double> spreads(genes);
    moments.solve(bursts, spreads);
    return {limpid::detail::median(bursts), limpid::detail::median(spreads)};
}

}  // namespace

TEST_CASE("a few genes that are off in a batch are biology, and a thousand are the batch") {
    const std::vector<double> few = kept_with(5);
    CHECK(std::ranges::max(std::span(few).first(5)) < 0.01);
    CHECK(std::ranges::count(few, 1.0) == 4995);
    CHECK(std::ranges::min(kept_with(1000)) > 0.99);
}

TEST_CASE("a hundred bright genes that are off are the batch too, and a hundred faint ones are not") {
    CHECK(std::ranges::min(kept_with(100, 600)) > 0.8);
    CHECK(kept_with(100, 40).front() < 0.05);
}

TEST_CASE("a chemistry that is commoner in one condition is not taken for it, and a nested donor does not hide it") {
    // The first gene is three times as high in chemistry 1, and the second in condition 1.
    const cardec::Design design{.factors = {{0, 1, 0, 1}, {0, 1, 2, 2}}, .condition = {0, 0, 1, 1}};
    const Matrix<double> expected{{3000, 3000}, {1000, 1000}, {1000, 1000}, {3000, 3000}};
    const Matrix<double> effects{{1, 1}, {3, 1}, {1, 3}, {3, 3}};
    cardec::Design crossed = design;
    crossed.factors.pop_back();
    const auto factors = cardec::detail::condition_factors<double>({expected * effects, expected}, crossed);
    CHECK(factors(1, 0) / factors(0, 0) == doctest::Approx(1).epsilon(0.02));
    const auto with_donors = cardec::detail::condition_factors<double>({expected * effects, expected}, design);
    CHECK(with_donors(1, 1) / with_donors(0, 1) == doctest::Approx(3).epsilon(0.02));
}

TEST_CASE("a state's total is followed where its gap is beyond chance, and not where it is within it") {
    CHECK(cardec::detail::believed_factor(10, 450, 0) * 450 < 12);
    CHECK(cardec::detail::believed_factor(60, 2, 0) * 2 > 55);
    CHECK(cardec::detail::believed_factor(14, 10, 0) == 1);
    CHECK(cardec::detail::believed_factor(14, 10, 1) > 1.3);
}

TEST_CASE("moments recover how rates vary, and the bursts of reads are not believed") {
    const auto [burst, spread] = fitted_variance(0.05, 0.3, 1);
    CHECK(std::abs(burst - 0.05) < 0.015);
    CHECK(std::abs(spread - 0.3) < 0.03);
    CHECK(fitted_variance(0.05, 0.3, 10).first < 0.1);
}

}  // namespace cardec_tests
