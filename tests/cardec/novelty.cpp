#include <limpid/cardec/novelty.hpp>

#include <limpid/cardec/storage.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

/// The usual study's last batch, and a model of the others that has not seen the second type.
struct WithoutOneType {
    static constexpr std::uint32_t missing = 1;
    cardec::Model<float> model;

    WithoutOneType() {
        const auto seen = cells_where([](auto batch, auto type) { return batch < 2 && type != missing; });
        const cardec::Design design{.batch = limpid::detail::take(usual_study().batches(), seen)};
        const auto fitted = cardec::integrate(select_cells(usual_study().counts(), seen), design, quick_embedding());
        model = cardec::load(save(fitted.model));
    }

    template <class Wanted>
    static std::vector<std::uint32_t> cells_where(const Wanted& wanted) {
        const auto is_wanted = [&](std::size_t i) {
            return wanted(usual_study().batches()[i], usual_study().types()[i]);
        };
        return limpid::detail::indices_where(usual.cells, is_wanted);
    }

    /// Of `counts` as a new batch.
    std::vector<float> novelty(const AnyCounts& counts) const {
        auto with_batch = model;
        const bool joined = cardec::add_batch(with_batch, counts, 2);
        const auto cells = cardec::embed(with_batch, counts, std::vector<std::uint32_t>(counts.n_cells(), 2));
        return cardec::novelty(with_batch, counts, cells.embedding, {.joined = joined});
    }
};

TEST_CASE("a type that the model has not seen is novel, and known ones are not, however shallow or distorted") {
    const WithoutOneType reference;
    const auto asked = WithoutOneType::cells_where([](auto batch, auto) { return batch == 2; });
    const AnyCounts counts = held_in_memory(select_cells(usual_study().counts(), asked));
    for (const AnyCounts& query : {counts, by_another_protocol(counts)}) {
        const std::vector<float> novelty = reference.novelty(query);
        std::size_t wrong = 0;
        for (std::size_t i = 0; i < asked.size(); ++i) {
            wrong += (novelty[i] > 1) != (usual_study().types()[asked[i]] == WithoutOneType::missing);
        }
        CHECK(wrong <= asked.size() / 25);
        CHECK(support::on_threads(3, [&] { return reference.novelty(query); }) == novelty);
    }

    const auto alone = WithoutOneType::cells_where(
        [](auto batch, auto type) { return batch == 2 && type == WithoutOneType::missing; });
    CHECK(limpid::detail::median(reference.novelty(select_cells(usual_study().counts(), alone))) > 1);
}

TEST_CASE("novelty is finite for one cell and for empty ones, and NaN from a model without profiles") {
    auto model = usual_results().model;
    const auto novelty_of = [&](const AnyCounts& counts) {
        return novelty(model, counts, cardec::embed(model, counts, {}).embedding);
    };
    const AnyCounts one = select_cells(usual_study().counts(), {0});
    CHECK(novelty_of(one).at(0) < 1);
    CHECK(novelty_of(AnyCounts(Csr<>{.width = usual.genes, .offsets = {0, 0, 0}})) == std::vector<float>{0, 0});
    model.profiles = {};
    CHECK(std::isnan(novelty_of(one).at(0)));
}

}  // namespace cardec_tests
