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
