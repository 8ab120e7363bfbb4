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

    cardec::detail::Rates<double> fitted(cardec::detail::Factors factors) const {
        const cardec::detail::CountData<double> data{
            .counts = borrow(counts), .columns = columns, .size_factors = size_factors, .groups = groups};
        return fit_rates(data, bulks, Matrix<double>{{1, 1}, {1, 0}}, factors);
    }
};

TEST_CASE("pseudobulks recover known rates and batch factors, and leave out what was not measured") {
    const Matrix<double> log_rates = xt::log(Matrix<double>{{10, 20}, {40, 20}});
    const auto free = KnownRates().fitted(cardec::detail::Factors::free);
    CHECK(support::largest_difference(free.log_rates, log_rates) < 1e-3);
    CHECK(support::largest_difference(free.factors, Matrix<double>{{0.5, 1}, {1.5, 0}}) < 1e-3);
    const auto fixed = KnownRates().fitted(cardec::detail::Factors::fixed);
    CHECK(support::largest_difference(fixed.log_rates, log_rates) < 1e-3);
    CHECK(fixed.factors == Matrix<double>{{1, 1}, {1, 0}});
}

}  // namespace cardec_tests
