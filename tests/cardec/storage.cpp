#include <limpid/cardec/storage.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("a saved model embeds as before, in either precision") {
    for (const auto* results : {&usual_results(), &published_results()}) {
        const auto bytes = save(results->model);
        const auto model = cardec::load(bytes);
        CHECK(save(model) == bytes);
        const AnyCounts counts = usual_study().counts();
        const auto& batches = usual_study().batches();
        CHECK(cardec::embed(model, counts, batches).embedding == results->embedding);
        const auto in_doubles = cardec::embed(cardec::load<double>(bytes), counts, batches);
        CHECK(support::largest_difference(in_doubles.embedding, results->embedding) < 0.05);
    }
}

TEST_CASE("a damaged or truncated model is refused") {
    auto bytes = save(usual_results().model);
    bytes[bytes.size() / 2] ^= 1;
    CHECK_THROWS_AS(cardec::load(bytes), InputError);
    bytes.resize(100);
    CHECK_THROWS_AS(cardec::load(bytes), InputError);
}

}  // namespace cardec_tests
