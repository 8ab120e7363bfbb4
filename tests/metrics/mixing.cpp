#include <limpid/metrics/mixing.hpp>

#include "support/common.hpp"

using namespace limpid;

namespace {

/// Cells on a line, added run by run.
struct CellsOnLine {
    struct Run {
        std::uint32_t type = 0;
        std::uint32_t batch = 0;
        double start = 0;
        std::size_t cells = 0;  ///< one unit apart
    };

    std::vector<double> places;
    std::vector<std::uint32_t> types;
    std::vector<std::uint32_t> batches;

    void add(const Run& run) {
        for (std::size_t i = 0; i < run.cells; ++i) places.push_back(run.start + static_cast<double>(i));
        types.insert(types.end(), run.cells, run.type);
        batches.insert(batches.end(), run.cells, run.batch);
    }

    View<const double> points() const { return {places.data(), places.size(), 1}; }
    double mixing() const { return metrics::mixing<double>(points(), types, batches, {.neighbours = 4}); }
    double transfer() const { return metrics::label_transfer<double>(points(), types, batches, {.neighbours = 3}); }
};

/// Where two batches alternate, a cell's four neighbours are two of each: 1 bit. The second cell from either end has
/// three of one and one of the other: 0.811 bits.
constexpr double bits_lost_at_ends = 2 * (1 - 0.811278);

}  // namespace

TEST_CASE("mixing is near 1 where batches alternate and 0 where they lie apart, and weighs types by size") {
    CellsOnLine cells;
    cells.add({.type = UINT32_MAX, .batch = 7, .start = 0, .cells = 30});
    cells.add({.type = UINT32_MAX, .batch = 4'000'000'000, .start = 0.5, .cells = 30});
    CHECK(cells.mixing() == doctest::Approx((60 - bits_lost_at_ends) / 60));

    // This type lies among the first, which must not count as its neighbours.
    cells.add({.type = 5, .batch = 7, .start = 0.2, .cells = 10});
    cells.add({.type = 5, .batch = 9, .start = 20.2, .cells = 10});
    CHECK(cells.mixing() == doctest::Approx((60 - bits_lost_at_ends) / 80));
}

TEST_CASE("mixing is relative to the entropy of the type's own batches") {
    CellsOnLine cells;
    cells.add({.batch = 0, .start = 0, .cells = 20});
    cells.add({.batch = 1, .start = 0.5, .cells = 20});
    cells.add({.batch = 2, .start = 100, .cells = 20});
    CHECK(cells.mixing() == doctest::Approx((40 - bits_lost_at_ends) / 60 / std::log2(3)));
}

TEST_CASE("a type that is sampled for its mixing keeps its full weight") {
    CellsOnLine cells;
    cells.add({.type = 0, .batch = 0, .start = 0, .cells = 450});
    cells.add({.type = 0, .batch = 1, .start = 0.5, .cells = 450});
    cells.add({.type = 1, .batch = 0, .start = 0, .cells = 50});
    cells.add({.type = 1, .batch = 1, .start = 200, .cells = 50});
    const double score = metrics::mixing<double>(cells.points(), cells.types, cells.batches, {.most_cells = 200});
    CHECK(std::abs(score - 0.9) < 0.04);
}

TEST_CASE("mixing leaves out types that are small or in one batch") {
    CellsOnLine cells;
    cells.add({.type = 0, .batch = 0, .start = 0, .cells = 30});
    cells.add({.type = 1, .batch = 0, .start = 0, .cells = 4});
    cells.add({.type = 1, .batch = 1, .start = 0.5, .cells = 4});
    CHECK(std::isnan(cells.mixing()));
    CHECK_THROWS_AS(metrics::mixing<double>(cells.points(), cells.types, {}), InputError);
}

TEST_CASE("label transfer asks only the other batches, and weighs types equally") {
    CellsOnLine cells;
    cells.add({.type = 0, .batch = 0, .start = 0, .cells = 50});
    cells.add({.type = 0, .batch = UINT32_MAX, .start = 0, .cells = 50});
    cells.add({.type = 4'000'000'000, .batch = 0, .start = 100, .cells = 10});
    CHECK(cells.transfer() == 1);  // the second type cannot be known from another batch

    // Now it can. Its first cells are named rightly, but these lie nearer to the first type.
    cells.add({.type = 4'000'000'000, .batch = UINT32_MAX, .start = 60, .cells = 10});
    CHECK(cells.transfer() == doctest::Approx((1 + 0.5) / 2));
}

TEST_CASE("label transfer goes by the majority, not by the nearest cell") {
    CellsOnLine cells;
    cells.add({.type = 1, .batch = 0, .start = 0, .cells = 20});
    cells.add({.type = 1, .batch = 1, .start = 0.3, .cells = 20});
    cells.add({.type = 0, .batch = 1, .start = 5, .cells = 1});
    CHECK(cells.transfer() == 1);
}

TEST_CASE("label transfer does not ask for a type of which the other batches have under ten cells") {
    CellsOnLine cells;
    cells.add({.type = 0, .batch = 0, .start = 0, .cells = 20});
    cells.add({.type = 0, .batch = 1, .start = 0, .cells = 20});
    cells.add({.type = 1, .batch = 0, .start = -100, .cells = 9});
    cells.add({.type = 1, .batch = 1, .start = 100, .cells = 9});
    CHECK(cells.transfer() == 1);
}

TEST_CASE("label transfer is NaN with one batch") {
    CellsOnLine cells;
    cells.add({.cells = 30});
    CHECK(std::isnan(cells.transfer()));
}
