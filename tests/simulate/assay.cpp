#include <numeric>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/simulate/assay.hpp>

#include "support/common.hpp"

using namespace limpid;
using simulate::Assay;

namespace {

std::vector<double> barcode_totals(const Csr<>& counts, std::size_t first, std::size_t last) {
    std::vector<double> totals;
    for (std::size_t i = first; i < last; ++i) {
        totals.push_back(std::accumulate(counts.counts(i).begin(), counts.counts(i).end(), 0.0));
    }
    return totals;
}

double molecules_in(const Csr<>& counts) { return std::accumulate(counts.values.begin(), counts.values.end(), 0.0); }

/// The most molecules that one group of equally many barcodes holds, over the fewest.
double ratio_of_loads(const Assay& assay, const std::vector<std::uint32_t>& groups, std::size_t n_groups) {
    const std::size_t n = assay.counts.n_cells();
    const auto totals = barcode_totals(assay.counts, 0, n);
    std::vector<double> loads(n_groups);
    for (std::size_t i = assay.types.size(); i < n; ++i) loads[groups[i]] += totals[i];
    return *std::max_element(loads.begin(), loads.end()) / *std::min_element(loads.begin(), loads.end());
}

}  // namespace

TEST_CASE("an assay's cells have the depth asked for, and its empty barcodes the soup alone") {
    const Assay assay({.genes = 1000, .cells = 400, .empties = 400, .depth = 500, .soup = 50});
    REQUIRE(assay.counts.n_cells() == 800);
    CHECK(limpid::detail::median(barcode_totals(assay.own, 0, 400)) == doctest::Approx(500).epsilon(0.07));
    CHECK(limpid::detail::median(barcode_totals(assay.counts, 400, 800)) == doctest::Approx(50).epsilon(0.07));
    CHECK(barcode_totals(assay.own, 400, 800) == std::vector<double>(400));
}

TEST_CASE("an assay swaps in the share of bulk molecules asked for") {
    const Assay assay({.genes = 1000, .cells = 200, .empties = 0, .depth = 500, .soup = 0, .bulk = 0.2});
    CHECK(molecules_in(assay.counts) / molecules_in(assay.own) == doctest::Approx(1.2).epsilon(0.005));
}

TEST_CASE("a cell's own markers are those of its type and its guest") {
    const Assay assay({.genes = 500, .cells = 600, .empties = 0, .types = 2, .depth = 300, .doublets = 0.3});
    double of_first_type = 0;
    double with_other_guest = 0;
    for (std::size_t cell = 0; cell < 600; ++cell) {
        std::vector<bool> found(2);
        for (const auto gene : assay.own.genes(cell)) {
            if (gene < 80) found[gene / 40] = true;
        }
        for (std::uint32_t type = 0; type < 2; ++type) {
            REQUIRE(found[type] == (type == assay.types[cell] || type == assay.guests[cell]));
        }
        of_first_type += assay.types[cell] == 0;
        with_other_guest += assay.guests[cell] != assay.types[cell];
    }
    CHECK(of_first_type == doctest::Approx(600 / 1.7).epsilon(0.1));
    CHECK(with_other_guest == doctest::Approx(600 * 0.3 * 2 * 0.7 / (1.7 * 1.7)).epsilon(0.25));
}

TEST_CASE("each well has a load of its own") {
    const Assay assay({.genes = 500, .cells = 1, .empties = 2000, .soup = 30, .wells = 8});
    CHECK(ratio_of_loads(assay, assay.wells, 8) > 3);
}

TEST_CASE("in a spatial assay the load follows the column, and types lie in bands") {
    const Assay assay(
        {.genes = 500, .cells = 400, .empties = 1200, .types = 2, .depth = 20, .soup = 30, .spatial = true});
    std::vector<std::uint32_t> columns;
    for (std::size_t i = 0; i < 1600; ++i) {
        REQUIRE(assay.places(i, 0) + 40 * assay.places(i, 1) == i);
        columns.push_back(i % 40);
    }
    CHECK(ratio_of_loads(assay, columns, 40) == doctest::Approx(std::exp(2.4)).epsilon(0.2));
    CHECK(std::count(assay.types.begin(), assay.types.begin() + 200, 0) == doctest::Approx(180).epsilon(0.06));
}

TEST_CASE("an assay with no genes besides its markers is refused") {
    CHECK_THROWS_AS(Assay({.genes = 240}), InputError);
}
