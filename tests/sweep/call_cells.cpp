#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/call_cells.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// Recall and precision, when the first `cells` barcodes are the cells.
std::pair<double, double> accuracy(const sweep::Calls& calls, std::size_t cells) {
    const auto right =
        static_cast<double>(std::count_if(calls.cells.begin(), calls.cells.end(), [&](auto i) { return i < cells; }));
    return {right / static_cast<double>(cells), right / static_cast<double>(calls.cells.size())};
}

Csr<> drawn(std::size_t cells, double depth, std::size_t empties, double soup) {
    return simulate::Assay({.genes = 2000, .cells = cells, .empties = empties, .depth = depth, .soup = soup}).counts;
}

}  // namespace

TEST_CASE("cells are called on clear, weak and shallow knees, and above a sea of near-zero barcodes") {
    for (const auto& [depth, empties, soup] : {std::tuple{2000.0, 5000, 100.0},
                                               {900.0, 5000, 350.0},
                                               {80.0, 5000, 2.0},
                                               {1500.0, 300'000, 1.0},
                                               {2000.0, 300, 100.0}}) {
        const std::string which = concat("depth ", depth, ", empties ", empties);
        CAPTURE(which);
        const auto [recall, precision] = accuracy(sweep::call_cells(drawn(500, depth, empties, soup)), 500);
        CHECK(recall > 0.95);
        CHECK(precision > 0.97);
    }
}

TEST_CASE("of two knees the lower is taken, and two kinds of cell without empties are all kept") {
    const auto both = [](std::size_t empties) {
        return stack_cells<float, std::uint32_t>({drawn(300, 8000, 0, 30), drawn(600, 600, empties, 30)}, 2000);
    };
    const auto [recall, precision] = accuracy(sweep::call_cells(both(6000)), 900);
    CHECK(recall > 0.99);
    CHECK(precision > 0.99);
    const sweep::Calls filtered = sweep::call_cells(both(0));
    CHECK(filtered.filtered);
    CHECK(filtered.cells.size() == 900);
    CHECK(sweep::call_cells(both(6000), {.expect_cells = 1000}).cells.size() == doctest::Approx(900).epsilon(0.02));
}

TEST_CASE("the departure of draws from their own profile has mean 0 and the stated spread") {
    const auto counts = drawn(1, 100, 3000, 500);
    const auto census = sweep::take_census(counts);
    const auto empties = limpid::detail::indices_where(counts.n_cells(), [](std::size_t i) { return i > 0; });
    const sweep::Departure departure(sweep::as_profile(sweep::gene_totals(counts, empties), 1), 500);
    const auto each = departure.of(counts, census, empties);
    double sum = 0, squares = 0;
    for (std::size_t i = 0; i < each.size(); ++i) {
        const double z = each[i] / departure.noise(census.totals[empties[i]]);
        sum += z / 3000, squares += z * z / 3000;
    }
    CHECK(std::abs(sum) < 0.1);
    CHECK(squares == doctest::Approx(1).epsilon(0.1));
}
