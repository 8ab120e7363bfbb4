#include <limpid/study/apply.hpp>

#include <algorithm>

#include <limpid/metrics/agreement.hpp>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

/// All but every `step`th.
std::vector<std::uint32_t> genes_without_every(std::uint32_t step) {
    return limpid::detail::indices_where(n_genes, [&](std::uint32_t g) { return g % step != 0; });
}

double agreement_with_types(const study::Result<study::EmbeddingSummary>& placed) {
    return metrics::adjusted_rand_index(labels_of(placed.data, "cluster"), labels_of(placed.data, "cell_type"));
}

}  // namespace

TEST_CASE("cells of a batch that the model knows land where the fit put them") {
    const auto placed = study::apply(model_of(reference()), {{simulated(1), "again", "autumn"}});
    const Matrix<float> fitted = embedding_of(reference());
    const std::span of_autumn(&fitted(batch_size, 0), fitted.size() / 2);
    CHECK(support::largest_difference(embedding_of(placed), of_autumn) < 1e-4);
    CHECK(model_of(placed).batch_names == Texts{"spring", "autumn"});
    CHECK(placed.summary.notes == Texts{"The model knows these batches, and its offsets were used: 'autumn'."});
    CHECK(placed.extras.dense_layers.contains("denoised_counts"));
}

TEST_CASE("a new batch gets offsets of its own, whatever the order of its genes") {
    const auto placed = study::apply(model_of(reference()), {{simulated(2), "winter"}});
    CHECK(agreement_with_types(placed) > 0.95);
    CHECK(model_of(placed).batch_names == Texts{"spring", "autumn", "winter"});
    CHECK(model_of(placed).n_batches() == 3);

    auto reversed = limpid::detail::indices_below(n_genes);
    std::ranges::reverse(reversed);
    const auto turned = study::apply(model_of(reference()), {{with_genes(simulated(2), reversed), "winter"}});
    // The order changes the rounding, which can move a faint membership across its cut.
    CHECK(support::largest_difference(embedding_of(turned), embedding_of(placed)) < 1e-2);
}

TEST_CASE("genes that only the model has are added after the input's, and half of the variable ones are needed") {
    const auto kept = genes_without_every(5);
    const auto placed = study::apply(model_of(reference()), {{with_genes(simulated(2), kept), "winter"}});
    CHECK(agreement_with_types(placed) > 0.9);
    REQUIRE(placed.data.var.size() == n_genes);
    CHECK(placed.data.var.index[0] == "MT-1");
    CHECK(placed.data.var.index[kept.size()] == "MT-0");
    CHECK(model_of(placed).gene_symbols[kept.size()] == "MT-0");

    const io::Dataset few = with_genes(simulated(2), limpid::detail::indices_below(40));
    CHECK_REFUSED(study::apply(model_of(reference()), {{few}}), "of the model's 100 variable genes");
}

TEST_CASE("a new batch in two inputs with different genes is one batch, and applying it again moves no cell") {
    // Joining leaves this order of genes as it is. Another would change the rounding.
    io::Dataset few = with_genes(simulated(2), limpid::detail::indices_below(n_genes * 4 / 5));
    io::Dataset most = simulated(2);
    io::keep_cells(few, limpid::detail::indices_below(30));
    io::keep_cells(most, limpid::detail::indices_where(batch_size, [](std::uint32_t cell) { return cell >= 30; }));
    const std::vector<study::Input> inputs{{few, "few", "winter"}, {most, "most", "winter"}};
    const auto first = study::apply(model_of(reference()), inputs);
    CHECK(model_of(first).batch_names == Texts{"spring", "autumn", "winter"});
    CHECK(model_of(first).n_batches() == 3);
    CHECK(agreement_with_types(first) > 0.9);

    const auto again = study::apply(model_of(first), inputs);
    CHECK(embedding_of(again) == embedding_of(first));
    CHECK(again.summary.notes == Texts{"The model knows these batches, and its offsets were used: 'winter'."});

    const Matrix<float> of_most_alone = embedding_of(study::apply(model_of(reference()), {inputs[1]}));
    const Matrix<float> of_both = embedding_of(first);
    CHECK(support::largest_difference(std::span(&of_both(30, 0), of_most_alone.size()), of_most_alone) < 1e-4);
}

TEST_CASE("an input that is only called as one of the model's batches is stored under a name of its own") {
    const auto first = study::apply(model_of(reference()), {{simulated(2), "spring"}});
    CHECK(model_of(first).batch_names == Texts{"spring", "autumn", "spring-1"});
    CHECK(first.summary.notes == Texts{"The model has a batch 'spring' already, so the new one is called 'spring-1'."});
    const std::string stored_as = first.data.obs.at("batch").text(0);
    const auto again = study::apply(model_of(first), {{simulated(2), "spring", stored_as}});
    CHECK(embedding_of(again) == embedding_of(first));
}

TEST_CASE("a bad value is reported by its cell's number in the study, and not in its batch") {
    io::Dataset spoilt = simulated(2);
    Csr<> counts = load_cells(spoilt.counts);
    counts.values[counts.offsets[7]] = -1;
    spoilt.counts = AnyCounts(std::move(counts));
    for (const char* batch : {"winter", "autumn"}) {
        const std::vector<study::Input> inputs{{simulated(0), "sound", "spring"}, {spoilt, "spoilt", batch}};
        CHECK_REFUSED(study::apply(model_of(reference()), inputs), fmt::format("cell {} has", batch_size + 7));
    }
}

TEST_CASE("a new batch's name goes to its own offsets, also in a model whose batches have no names") {
    study::Model unnamed = model_of(reference());
    unnamed.batch_names.clear();
    CHECK(model_of(study::apply(unnamed, {{simulated(2), "winter"}})).batch_names == Texts{"", "", "winter"});
}

TEST_CASE("a batch keeps its offsets under its condition, and a new one takes the model's number for its own") {
    const auto treated = [](std::size_t batch, const std::string& day, const std::string& drug) {
        study::Input input{.data = simulated(batch), .batch = day};
        input.data.obs.columns.push_back(categories("drug", Texts(batch_size, drug)));
        return input;
    };
    study::IntegrateRequest request = small_request();
    request.condition = "drug";
    const auto fitted = study::integrate({treated(0, "monday", "no"), treated(1, "monday", "yes")}, request);
    const std::vector later{treated(2, "friday", "yes"), treated(1, "monday", "yes"), treated(2, "friday", "other")};
    const auto placed = study::apply(model_of(fitted), later, {.condition = "drug"});
    CHECK(model_of(placed).batch_names == Texts{"monday|no", "monday|yes", "friday|yes", "friday|other"});
    CHECK(model_of(placed).condition == std::vector<std::uint32_t>{0, 1, 1, limpid::detail::no_label});
    CHECK(support::has(placed.summary.notes.at(1), "none of the model's conditions, which are 'no', 'yes'"));
}

TEST_CASE("labels that an input only shows are new batches, though the model has batches of those names") {
    io::Dataset data = simulated(2);
    data.obs.columns.push_back(categories("batch", Texts(batch_size, "spring")));
    const auto placed = study::apply(model_of(reference()), {{data}});
    CHECK(placed.data.obs.at("batch").text(0) == "spring");
    CHECK(placed.data.obs.at("model_batch").text(0) == "spring-1");
}

TEST_CASE("cells of a type that the fit lacked are marked, whatever the order of the genes") {
    const auto is_new = [](const io::Dataset& data, std::size_t cell) {
        return data.obs.at("cell_type").text(cell) == "type1";
    };
    std::vector<study::Input> inputs = two_batches();
    for (study::Input& input : inputs) {
        io::keep_cells(input.data,
                       limpid::detail::indices_where(batch_size, [&](auto i) { return !is_new(input.data, i); }));
    }
    study::Model model = model_of(study::integrate(inputs, small_request()));
    auto reversed = limpid::detail::indices_below(n_genes);
    std::ranges::reverse(reversed);
    const auto placed = study::apply(model, {{with_genes(simulated(2), reversed)}});
    const auto is_wrong = [&](std::size_t i) {
        return (placed.data.obs.at("is_novel").text(i) == "True") != is_new(placed.data, i);
    };
    CHECK(limpid::detail::indices_where(batch_size, is_wrong).size() <= 3);
    CHECK(support::has(placed.summary.notes.at(0), "unlike any that the model saw"));

    model.profiles = {};
    const auto by_earlier_model = study::apply(model, {{simulated(2)}});
    CHECK(std::isnan(by_earlier_model.data.obs.at("novelty").number(0)));
    CHECK(texts_of(by_earlier_model.data.obs.at("is_novel")) == Texts(batch_size, "False"));
    CHECK(support::has(by_earlier_model.summary.notes.at(0), "Fit it again"));
}
