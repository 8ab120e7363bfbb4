#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("items are grouped by label, without those that have none") {
    using Items = std::vector<std::uint32_t>;
    const Items labels{2, 0, detail::no_label, 2};
    CHECK(detail::members_by_label(labels, 3) == std::vector<Items>{{1}, {}, {0, 3}});
    CHECK(detail::label_sizes(labels, 3) == std::vector<std::size_t>{1, 0, 2});
    CHECK(detail::columns_of(Items{3, 1}, 4) == Items{no_column, 1, no_column, 0});
}

TEST_CASE("sums by label equal a plain loop, and are identical at any thread count") {
    const auto counts = support::poisson_counts(4000, 12, 1);
    std::vector<std::uint32_t> labels;
    auto expected = zeros<double>(3, 12);
    Random random(2);
    for (std::size_t cell = 0; cell < counts.n_cells(); ++cell) {
        const bool labelled = random.uniform() < 0.5;
        labels.push_back(labelled ? random.below(2) : detail::no_label);
        for (std::size_t j = 0; labelled && j < counts.genes(cell).size(); ++j) {
            expected(labels.back(), counts.genes(cell)[j]) += counts.counts(cell)[j];
        }
    }
    const auto sums = [&] { return detail::sum_by_label(counts, labels, 3, 12, detail::add_counts); };
    CHECK(support::largest_difference(support::on_threads(1, sums), expected) == 0);
    CHECK(support::largest_difference(support::on_threads(5, sums), expected) == 0);
}

TEST_CASE("the median leaves out NaN, and is NaN of nothing") {
    CHECK(detail::median<double>({9, 1, 4}) == 4);
    CHECK(detail::median<double>({9, NAN, 1, 4, 2}) == 3);
    CHECK(std::isnan(detail::median<double>({NAN})));
}

TEST_CASE("many barcodes of one count do not move the total of the middle molecule") {
    std::vector<double> totals(500, 1);
    totals.insert(totals.end(), {900, 1000, 1100});
    CHECK(detail::size_weighted_median(totals) == 1000);
}
