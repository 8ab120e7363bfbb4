#include <algorithm>

#include <limpid/cardec/sketch.hpp>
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
    const auto rarities = cardec::rarity(counts, cardec::survey(counts, {}));
    const auto sketch = cardec::draw_sketch(limpid::detail::indices_below(n), 1200, rarities, {.batch = batch}, 1);
    CHECK(sketch.size() == 1200);
    CHECK(std::ranges::is_sorted(sketch));
    CHECK(std::ranges::count_if(sketch, [&](auto i) { return study.types()[i] == 8; }) >= 8);  // 2.4 by chance
    CHECK(std::ranges::count_if(sketch, [](auto i) { return i < small_batch; }) >= 50);        // 6 by chance
}

}  // namespace sketch_tests
