#include <limpid/cardec/detail/twins.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("the twins of a Poisson count are Poisson at their shares of its mean, and independent") {
    constexpr int draws = 20'000;
    for (const double mean : {0.7, 20.0, 500.0}) {
        CAPTURE(mean);
        Random random(1);
        double first_squares = 0;
        double second_sum = 0;
        double products = 0;
        for (int i = 0; i < draws; ++i) {
            const auto count = static_cast<double>(random.poisson(mean));
            const auto [first, second] = cardec::detail::deal(count, {1, 3}, random);
            REQUIRE(first + second <= count);
            first_squares += std::pow(first - mean / 2, 2);
            second_sum += second;
            products += (first - mean / 2) * (second - mean / 8);
        }
        CHECK(std::abs(first_squares / draws / (mean / 2) - 1) < 0.05);
        CHECK(std::abs(second_sum / draws / (mean / 8) - 1) < 0.07);
        CHECK(std::abs(products / draws) < 0.03 * mean / 4);
    }
}

TEST_CASE("a deep cell's twins are scaled as it is, whatever their depth") {
    Csr<> counts{.width = 3};
    counts.append_cell(std::vector{0, 2}, std::vector{4e6, 9e5});
    const std::vector<double> size_factors{5e4};
    Csr<double> values = log_normalise<double>(counts, size_factors, std::vector{0U, 1U, 2U});
    const auto scaling = gene_scaling<double>({{1}, {{0, 0, 0}}, {{4, 1, 0.25}}});
    scaling.apply(0, values.genes(0), values.values.data());
    const std::vector<std::uint32_t> batch{0};
    const cardec::detail::TwinSource<double> source{
        .values = values.view(), .scaling = &scaling, .batch = batch, .size_factors = size_factors};
    for (const std::uint64_t seed : {1, 2, 3, 4}) {
        Csr<double> twins;
        source.draw(std::vector{0U}, seed, 0, twins);
        REQUIRE(twins.n_cells() == 2);
        CHECK(twins.genes(1)[1] == 2);
        CHECK(support::largest_difference(twins.counts(0), twins.counts(1)) > 0);
        for (const std::size_t twin : {0, 1})
            CHECK(support::largest_difference(twins.counts(twin), values.counts(0)) < 0.02);
    }
}

}  // namespace cardec_tests
