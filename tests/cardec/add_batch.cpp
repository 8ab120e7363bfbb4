#include <string>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/cardec/storage.hpp>
#include <limpid/metrics/mixing.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("a new batch joins a model that was fitted without it") {
    const Study& study = usual_study();
    const Csr<> counts = study.in_memory();
    const std::size_t known = study.first_barcode(2);
    cardec::Design design{.batch = study.batches()};
    design.batch.resize(known);
    auto model = cardec::integrate(counts.block(0, known), design, quick()).model;

    CHECK_THROWS_AS(cardec::embed(model, borrow(counts), study.batches()), InputError);
    CHECK_THROWS_AS(add_batch(model, study.counts(2), 3), InputError);
    CHECK(add_batch(model, study.counts(2), 2));
    const auto all = cardec::embed(model, borrow(counts), study.batches());
    CHECK(metrics::label_transfer<float>(hvg_part(all), study.types(), study.batches()) > 0.97);
    CHECK(metrics::mixing<float>(hvg_part(all), study.types(), study.batches()) > 0.8);
}

TEST_CASE("a new batch is boosted in the genes that it captures poorly, even by a stored model of one batch") {
    const AnyCounts known = held_in_memory(usual_study().counts(0));
    auto model = cardec::load(save(cardec::integrate(known, {}, quick_embedding()).model));
    const std::vector<std::uint32_t>& genes = model.genes[cardec::hvg];
    const Matrix<float>& boosts = model.scaling.of_branch[cardec::hvg].boost;
    const AnyCounts query = by_another_protocol(known);

    REQUIRE(add_batch(model, query, 1));
    REQUIRE(n_rows(boosts) == 2);
    CHECK(std::ranges::count(view(boosts).row(0), 1) == std::ssize(genes));
    std::vector<double> restored;  // of the genes that are captured at under half of the usual rate
    std::vector<double> others;
    for (std::size_t j = 0; j < genes.size(); ++j) {
        if (capture_of(genes[j]) < 0.25) restored.push_back(boosts(1, j) * capture_of(genes[j]));
        if (capture_of(genes[j]) > 0.75) others.push_back(boosts(1, j));
    }
    CHECK(limpid::detail::median(restored) > 0.45);
    CHECK(limpid::detail::median(restored) < 0.65);
    CHECK(limpid::detail::median(others) == 1);

    SUBCASE("but not in one that it did not measure") {
        const auto most = std::ranges::max_element(view(boosts).row(1)) - view(boosts).row(1).begin();
        std::vector<std::uint8_t> measured(usual.genes, 1);
        measured[genes[most]] = 0;
        REQUIRE(add_batch(model, query, 2, measured));
        CHECK(boosts(1, most) > 2);
        CHECK(boosts(2, most) == 1);
    }
    SUBCASE("and not at all by a model that has no rates") {
        model.state_rates = {};
        REQUIRE(add_batch(model, query, 1));
        CHECK(xt::all(xt::equal(boosts, 1)));
    }
}

TEST_CASE("under z-scores within batches, a known batch that is added anew lands where it was") {
    const auto& results = published_results();
    auto model = results.model;
    const AnyCounts first_batch = usual_study().counts(0);
    CHECK(add_batch(model, first_batch, 3));
    const auto again = cardec::embed(model, first_batch, std::vector<std::uint32_t>(first_batch.n_cells(), 3));
    const auto before = take_rows<float>(results.embedding, limpid::detail::indices_below(first_batch.n_cells()));
    CHECK(support::largest_difference(again.embedding, before) < 1e-3);
}

TEST_CASE("an error in a sampled batch gives the caller's number of the cell") {
    constexpr std::size_t n = 8000;  // more than are sampled
    const std::size_t bad = Random(default_seed).sample(n, 5000)[4000];
    const AnyCounts counts(with_one_bad_cell(n, bad));
    const std::string message = concat("cell ", bad, " has a negative or non-finite value; give raw counts");
    for (auto model : {usual_results().model, published_results().model}) {
        const auto before = save(model);
        CHECK_THROWS_WITH_AS(add_batch(model, counts, 3), message.c_str(), InputError);
        CHECK(save(model) == before);
    }
}

}  // namespace cardec_tests
