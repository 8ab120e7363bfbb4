#include <limpid/preprocess/scaling.hpp>

#include "dense.hpp"
#include "support/common.hpp"

using namespace limpid;

TEST_CASE("log-normalising takes the chosen genes in their order, each cell over its size factor") {
    const auto counts = support::poisson_counts(100, 12, 1, 2);
    std::vector<double> factors(100);
    for (std::size_t cell = 0; cell < 100; ++cell) factors[cell] = 0.5 + 0.01 * cell;
    const std::vector<std::uint32_t> chosen{9, 2, 5};
    const auto raw = dense::copy_of(counts);
    auto expected = zeros<double>(100, 3);
    for (std::size_t cell = 0; cell < 100; ++cell) {
        for (std::size_t j = 0; j < 3; ++j) expected(cell, j) = std::log(1 + raw(cell, chosen[j]) / factors[cell]);
    }
    CHECK(support::largest_difference(dense::copy_of(log_normalise<float>(counts, factors, chosen)), expected) < 1e-5);
    CHECK_THROWS_AS(log_normalise<float>(counts, std::vector<double>(99, 1), chosen), InputError);
}

TEST_CASE("scaled values less their centre are each batch's z-scores, clipped above") {
    const auto counts = support::poisson_counts(400, 12, 1, 1);
    std::vector<std::uint32_t> batches(400);
    std::fill_n(batches.begin(), 150, 1);
    const auto raw = dense::copy_of(counts);
    for (const double clip : {HUGE_VAL, 1.5}) {
        auto values = counts;
        const auto scaling = scale_genes(values, batches, clip);
        auto found = dense::copy_of(values);
        auto expected = raw;
        for (std::size_t gene = 0; gene < 12; ++gene) {
            for (std::size_t cell = 0; cell < 400; ++cell) {
                const auto peers = dense::gene_in_batch(raw, gene, batches, batches[cell]);
                const double z = (raw(cell, gene) - dense::mean(peers)) / std::sqrt(dense::variance(peers));
                expected(cell, gene) = std::min(z, clip);
                found(cell, gene) -= scaling.centre(batches[cell], gene);
            }
        }
        CHECK(support::largest_difference(found, expected) < 1e-5);
    }
}

TEST_CASE("a gene that does not vary is only centred, and a scaling of one row serves every batch") {
    const GeneMoments moments{.cells = {10}, .means = {{3, 1}}, .variances = {{0, 4}}};
    const auto scaling = gene_scaling<float>(moments);
    CHECK(scaling.centre(0, 0) == 3);
    CHECK(scaling.centre(0, 1) == 0.5);
    std::vector<float> values{3, 3};
    scaling.apply(7, std::vector<std::uint32_t>{0, 1}, values.data());
    CHECK(values == std::vector<float>{3, 1.5});
}
