#include <limpid/cardec/detail/pseudobulks.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// Noiseless counts of 400 cells, in two pseudobulks and two groups of equal size. The first gene has rates 10 and 40
/// and factors 0.5 and 1.5; the second is not modelled; the third has a rate of 20, and only the first group has it.
struct KnownRates {
    Csr<> counts{.width = 3};
    Partition bulks{.count = 2};
    std::vector<std::uint32_t> groups;
    std::vector<double> size_factors;
    std::vector<std::uint32_t> columns{0, no_column, 1};

    KnownRates() {
        for (std::uint32_t i = 0; i < 400; ++i) add_cell(i % 2, i / 2 % 2, i < 200 ? 0.5F : 8.F);
    }

    void add_cell(std::uint32_t bulk, std::uint32_t group, float size_factor) {
        const float rate = bulk == 0 ? 10 : 40;
        const float factor = group == 0 ? 0.5 : 1.5;
        counts.push(0, size_factor * rate * factor);
        counts.push(1, 1000);
        if (group == 0) counts.push(2, size_factor * 20);
        counts.end_cell();
        bulks.labels.push_back(bulk);
        groups.push_back(group);
        size_factors.push_back(size_factor);
    }

    cardec::detail::CountData<double> data() const {
        return {.counts = borrow(counts), .columns = columns, .size_factors = size_factors, .groups = groups};
    }

    /// Groups x genes, with 0 for the gene that is not measured.
    Matrix<double> factors() const {
        const auto totals = group_totals(data(), bulks, Matrix<double>{{1, 1}, {1, 0}});
        return totals.observed / (totals.expected + 1e-9);
    }
};

TEST_CASE("pseudobulks recover known rates and batch factors, and leave out what was not measured") {
    const KnownRates known;
    const Matrix<double> factors{{0.5, 1}, {1.5, 0}};
    CHECK(support::largest_difference(known.factors(), factors) < 1e-3);
    const Matrix<double> log_rates = xt::log(Matrix<double>{{10, 20}, {40, 20}});
    CHECK(support::largest_difference(pseudobulk_log_rates(known.data(), known.bulks, factors), log_rates) < 1e-3);
}

TEST_CASE("one bright cell does not decide a gene's batch factors") {
    KnownRates known;
    known.bulks.count = 40;
    for (std::uint32_t i = 0; i < 400; ++i) known.bulks.labels[i] = i % 2 + i / 4 % 20 * 2;
    known.counts.values[0] = 1e6;
    CHECK(support::largest_difference(known.factors(), Matrix<double>{{0.5, 1}, {1.5, 0}}) < 0.1);
}

}  // namespace cardec_tests
