#include <limpid/simulate/detail/molecules.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("the picker follows its weights and never picks a weight of zero") {
    const std::vector<double> weights = {0, 5, 0.01, 1, 0, 2, 1.99};
    const simulate::detail::Picker picker(weights);
    std::vector<double> picks(weights.size());
    Random random(1);
    for (int i = 0; i < 1'000'000; ++i) ++picks[picker.pick(random.bits())];
    for (std::size_t g = 0; g < weights.size(); ++g) {
        const double expected = 1e5 * weights[g];
        CHECK(std::abs(picks[g] - expected) <= 4 * std::sqrt(expected));
    }
}

TEST_CASE("the tally hands over a barcode sorted by gene, and starts the next one empty") {
    simulate::detail::MoleculeTally tally(200);
    Csr<> barcodes{.width = 200};
    for (const std::uint32_t gene : {199, 3, 64, 3}) tally.add(gene);
    tally.add_if(false, 70);
    tally.flush(barcodes);
    tally.add(3);
    tally.flush(barcodes);
    CHECK(barcodes.offsets == std::vector<std::uint64_t>{0, 3, 4});
    CHECK(barcodes.indices == Buffer<std::uint32_t>{3, 64, 199, 3});
    CHECK(barcodes.values == Buffer<float>{2, 1, 1, 1});
}
