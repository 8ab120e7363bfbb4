#include <algorithm>

#include <limpid/preprocess/sketch.hpp>
#include <limpid/simulate/study.hpp>

#include "support/common.hpp"

namespace sketch_tests {

using namespace limpid;

TEST_CASE("a sketch keeps a rare type and a small batch") {
    constexpr std::size_t n = 12'000;
    constexpr std::size_t small_batch = 60;
    const simulate::Study study(
        {.cells = n, .genes = 2000, .batches = 1, .rare_types = 1, .rare_share = 0.002, .depth = 1000});
    const AnyCounts counts(study.in_memory());
    std::vector<std::uint32_t> batch(n);
    std::fill_n(batch.begin(), small_batch, 1);
    const auto rarities = cell_rarities(counts, survey(counts, std::vector<std::uint8_t>(counts.n_genes(), 1)));
    const auto sketch = draw_sketch(limpid::detail::indices_below(n), 1200, {.rarities = rarities, .batch = batch});
    CHECK(sketch.size() == 1200);
    CHECK(std::ranges::is_sorted(sketch));
    CHECK(std::ranges::count_if(sketch, [&](auto i) { return study.types()[i] == 8; }) >= 8);  // 2.4 by chance
    CHECK(std::ranges::count_if(sketch, [](auto i) { return i < small_batch; }) >= 50);        // 6 by chance
}

TEST_CASE("a survey counts only the genes that it is asked to, and checks them all") {
    Csr<> counts{.width = 3, .offsets = {0, 3, 5}, .indices = {0, 1, 2, 0, 2}, .values = {1, 7, 2, 3, 0}};
    const std::vector<std::uint8_t> counted{1, 0, 1};
    const Survey found = survey(counts, counted);
    CHECK(found.totals == std::vector{3.0, 3.0});
    CHECK(found.detected == std::vector{2U, 1U});
    CHECK(found.cells_with_any == std::vector{2U, 0U, 1U});
    CHECK(found.cells_with_many == std::vector{1U, 0U, 1U});
    counts.values[1] = -1;
    CHECK_THROWS_AS(survey(counts, counted), InputError);
}

}  // namespace sketch_tests
