#include <limpid/cardec/detail/small_types.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// Droplets of 1,000 genes that are evenly expressed, and of 30 more that no deep cell makes itself.
struct Droplets {
    static constexpr std::size_t common = 1000;
    static constexpr std::size_t special = 30;
    Csr<> counts{.width = common + special};
    Random random{3};

    /// Adds `n` with that many molecules of each kind of gene, on average.
    Droplets& add(std::size_t n, double of_common, double of_special) {
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t g = 0; g < counts.width; ++g) {
                const auto count = random.poisson(g < common ? of_common / common : of_special / special);
                if (count > 0) counts.push(g, static_cast<float>(count));
            }
            counts.end_cell();
        }
        return *this;
    }

    cardec::detail::TrainingCells chosen(const cardec::Options& options = {}, const cardec::Design& design = {}) const {
        return cardec::detail::choose_cells({borrow(counts), design, options});
    }
};

TEST_CASE("a type with little RNA is trained on, beside empty droplets that are not") {
    Droplets droplets;
    droplets.add(400, 2000, 0.5).add(50, 60, 8).add(300, 60, 0.1);
    const auto cells = droplets.chosen();
    const auto from = [&](std::uint32_t first) {
        return cells.numbers.end() - std::ranges::lower_bound(cells.numbers, first);
    };
    CHECK(from(400) - from(450) >= 47);
    CHECK(from(450) <= 3);
    CHECK(cells.too_shallow == 750 - cells.size());
    CHECK(droplets.chosen(cardec::Options::published()).size() == 400);
}

TEST_CASE("empty droplets stay out though their soup has markers, since the deep cells hold those too") {
    CHECK(Droplets().add(400, 2000, 8).add(300, 60, 8).chosen().size() == 400);
}

TEST_CASE("held-out cells are not counted as too shallow, whatever their depth") {
    cardec::Design design{.held_out = std::vector<std::uint8_t>(55)};
    std::fill_n(design.held_out.begin() + 40, 12, 1);
    const auto cells = Droplets().add(50, 2000, 0).add(5, 20, 0).chosen({}, design);
    CHECK(cells.size() == 40);
    CHECK(cells.too_shallow == 3);
}

}  // namespace cardec_tests
