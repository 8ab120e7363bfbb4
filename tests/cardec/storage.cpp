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

TEST_CASE("a section is stored only when it is in use, and an absent one leaves its fields neutral") {
    auto model = usual_results().model;
    const auto without = save(model);
    model.condition = {0, 1, 0};
    model.condition_names = {"resting", "treated"};
    CHECK(save(model).size() > without.size());
    CHECK(cardec::load(save(model)).condition == model.condition);
    CHECK(cardec::load(save(model)).condition_names == model.condition_names);
    CHECK(cardec::load(save(model)).carried.empty());
    CHECK(cardec::load(without).condition_names.empty());
}

TEST_CASE("a later version's section is carried whole through any precision, unless the model needs it") {
    auto later = usual_results().model;
    later.condition = {0, 0, 1};
    later.carried = {{.name = "atlas", .scalar_width = sizeof(float), .bytes = {1, 2, 3}}};
    const auto bytes = save(later);
    CHECK(save(cardec::load(bytes)) == bytes);
    const auto carried = cardec::load(save(cardec::load<double>(bytes))).carried;
    REQUIRE(carried.size() == 1);
    CHECK(carried[0].bytes == later.carried[0].bytes);
    CHECK(carried[0].scalar_width == sizeof(float));

    later.carried[0].essential = true;
    CHECK_THROWS_WITH_AS(cardec::load(save(later)), doctest::Contains("needs 'atlas'"), InputError);
}

TEST_CASE("a section that stands twice, or is longer than its fields, is refused") {
    auto model = usual_results().model;
    const std::vector<std::uint8_t> two_empty_lists(2 * sizeof(std::uint64_t));
    model.carried = {{.name = "conditions", .scalar_width = sizeof(float), .bytes = two_empty_lists}};
    CHECK(cardec::load(save(model)).carried.empty());

    auto twice = model;
    twice.condition = {0, 0, 1};
    CHECK_THROWS_AS(cardec::load(save(twice)), InputError);
    model.carried[0].bytes.push_back(0);
    CHECK_THROWS_AS(cardec::load(save(model)), InputError);
}

}  // namespace cardec_tests
