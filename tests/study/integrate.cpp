#include <limpid/study/integrate.hpp>

#include <algorithm>

#include <limpid/metrics/agreement.hpp>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

study::IntegrateRequest embedding_only() {
    study::IntegrateRequest request = small_request();
    request.options.embedding_only = true;
    return request;
}

std::size_t count_true(const io::Column& column) { return std::ranges::count(texts_of(column), "True"); }

}  // namespace

TEST_CASE("an integration in memory finds the types, and its summary counts what its columns hold") {
    const auto& [data, extras, summary] = reference();
    CHECK(metrics::adjusted_rand_index(labels_of(data, "cluster"), labels_of(data, "cell_type")) > 0.95);
    CHECK(summary.cells == 2 * batch_size);
    CHECK(summary.genes == n_genes);
    CHECK(summary.batches.at(1).name == "autumn");
    CHECK(summary.batches.at(1).cells == batch_size);
    CHECK(summary.cluster_sizes.at(2) == std::ranges::count(texts_of(data.obs.at("cluster")), "2"));
    CHECK(summary.variable_genes == count_true(data.var.at("highly_variable")));
    CHECK(summary.modelled_genes == count_true(data.var.at("modelled")));
    CHECK(summary.modelled_genes > summary.variable_genes);
    CHECK(summary.trained_on == count_true(data.obs.at("trained_on")));
    CHECK(summary.plots.value().curves.size() == 4);
    CHECK(summary.warnings.empty());
    CHECK(data.obsm.names() == io::Strings{"X_cardec", "X_cardec_lvg", "cluster_membership", "X_umap"});

    const auto stored = extras.uns["limpid"]["summary"].get<std::string>();
    CHECK(io::json_text(study::parse_summary<study::IntegrationSummary>(stored).value()) == io::json_text(summary));
}

TEST_CASE("the layers outlive the fit, and are what the stored model makes of the counts") {
    const study::Model model = model_of(reference());
    CHECK(model.batch_names == Texts{"spring", "autumn"});
    const AnyCounts& counts = reference().data.counts;
    const auto cells = cardec::embed(model, counts, labels_of(reference().data, "batch"));
    const auto observed = counts.block(0, counts.n_cells());
    const cardec::Decoder<float> decoder(model, cardec::Quantity::counts, limpid::detail::indices_below(n_genes));
    auto expected = uninitialised<float>(counts.n_cells(), n_genes);
    decoder(cells.embedding, cells.size_factors.data(), &observed, expected, labels_of(reference().data, "batch"));
    CHECK(layer_of(reference(), "denoised_counts") == expected);

    auto last_cell = uninitialised<float>(1, n_genes);
    reference().extras.dense_layers.at("denoised_counts")(counts.n_cells() - 1, last_cell);
    CHECK(support::largest_difference(last_cell, view(expected).row(counts.n_cells() - 1)) < 1e-2);
}

TEST_CASE("lazy arrays are those that a result would hold, also where only the main embedding was kept") {
    const study::Model model = model_of(reference());
    study::Record record;
    study::EmbeddedStudy embedded{.study = study::join(two_batches(), {}, {}, record), .model = model, .cells = {}};
    const cardec::Embedder<float> embedder(model, embedded.study.data.counts, embedded.study.design);
    embedded.cells = embedder.all(model.dimensions());
    const auto lazy =
        study::embedded_result(std::move(embedded), study::IntegrationSummary(), {.lazy_arrays = true}, {});
    CHECK(lazy.data.obsm.columns.empty());
    for (const char* name : {"X_cardec", "X_cardec_lvg", "cluster_membership"}) {
        const Matrix<float> held = io::matrix_of(reference().data.obsm.at(name));
        CHECK(lazy.extras.obsm.at(name).rows(0, n_rows(held)) == held);
        CHECK(lazy.extras.obsm.at(name).rows(250, 261) ==
              limpid::detail::copy_of<float>(view(held).row_range(250, 261)));
    }
    CHECK(layer_of(lazy, "denoised_counts") == layer_of(reference(), "denoised_counts"));
}

TEST_CASE("an embedding that is worked out again knows each cell's batch and panel") {
    std::vector<study::Input> inputs = two_batches();
    inputs[1].data = with_genes(inputs[1].data, limpid::detail::indices_below(n_genes - 40));
    const auto held = study::integrate(inputs, small_request());
    study::Record record;
    const io::LazyArray again = study::detail::embedded_again(std::make_shared<const study::Model>(model_of(held)),
                                                              study::join(inputs, {}, {}, record));
    CHECK(again.rows(0, 2 * batch_size) == io::matrix_of(held.data.obsm.at("X_cardec_lvg")));
}

TEST_CASE("a million cells' embedding is held whole, and ten million fit a budget of 10 GB, even in one cluster") {
    CHECK(study::detail::columns_to_hold(1'000'000, 32, 64) == 64);
    CHECK(study::detail::columns_to_hold(10'000'000, 32, 64) == 32);
    const double bytes = study::detail::bytes_of_places(10'000'000, 32, {.lazy_arrays = true});
    CHECK(bytes > 6e9);  // 200 bytes for a cell's place, and 400 for Leiden's work on it
    CHECK(study::enough_for(bytes) < 1e10);
}

TEST_CASE("doublets and shallow cells are embedded but not trained on, and only the shallow are warned of") {
    std::vector<study::Input> inputs = two_batches();
    inputs[0].data.obs.columns.push_back({"is_doublet", io::Flags(batch_size, 0)});
    inputs[1].data.obs.columns.push_back({"is_doublet", io::Flags(batch_size, 0)});
    std::fill_n(std::get<io::Flags>(inputs[0].data.obs.columns.back().values).begin(), 40, 1);
    const auto result = study::integrate(inputs, embedding_only());
    CHECK(result.summary.trained_on == 2 * batch_size - 40);
    CHECK(result.data.obs.at("trained_on").text(39) == "False");
    CHECK(result.summary.cells == 2 * batch_size);
    CHECK(result.summary.warnings.empty());
    CHECK(result.extras.dense_layers.empty());

    const io::Dataset shallow = dataset_of(simulated(0).var.index, std::vector(30, std::vector<float>{1, 1}));
    inputs.push_back({shallow, "empties", "spring"});
    const study::IntegrationSummary summary = study::integrate(inputs, embedding_only()).summary;
    REQUIRE(codes_of(summary) == Texts{"shallow_cells"});
    CHECK(summary.warnings[0].message.starts_with("30 of 330 cells"));
}

TEST_CASE("doublets are not trained on when inputs spell their flags differently, or have none") {
    constexpr std::size_t marked = 10;  // the first cells of each input that has flags
    const auto flagged = [](std::size_t batch, auto yes, auto no) {
        std::vector values(batch_size, no);
        std::fill_n(values.begin(), marked, yes);
        io::Dataset data = simulated(batch);
        data.obs.columns.push_back({"is_doublet", values});
        return study::Input{data};
    };
    const study::Input booleans = flagged(0, std::uint8_t{1}, std::uint8_t{0});
    const study::Input integers = flagged(1, std::int64_t{1}, std::int64_t{0});
    const study::Input floats = flagged(0, 1.F, 0.F);
    const study::Input without{simulated(2)};
    for (const auto& inputs : {std::vector{booleans, integers, without}, std::vector{floats, integers, without}}) {
        const auto result = study::integrate(inputs, embedding_only());
        CHECK(result.summary.trained_on == 3 * batch_size - 2 * marked);
        CHECK(result.data.obs.at("trained_on").text(batch_size) == "False");
    }
    CHECK_REFUSED(study::integrate({flagged(0, 0.75, 0.0)}, embedding_only()), "obs['is_doublet'] holds '0.75'");
}

TEST_CASE("cells of poor quality are embedded, and not trained on") {
    io::Dataset data = simulated(0);
    io::Flags passes(batch_size, 1);
    std::fill_n(passes.begin(), 7, 0);
    data.obs.columns.push_back({"qc_pass", passes});
    const auto result = study::integrate({{data}}, embedding_only());
    CHECK(texts_of(result.data.obs.at("trained_on")) == texts_of(result.data.obs.at("qc_pass")));
}

TEST_CASE("a sketch holds only the cells trained on, and says which they were") {
    study::IntegrateRequest request = embedding_only();
    request.options.sketch = 100;
    const auto whole = study::integrate(two_batches(), request);
    request.sketch_only = true;
    const auto sketch = study::integrate(two_batches(), request);
    REQUIRE(sketch.summary.cells == whole.summary.trained_on);
    REQUIRE(sketch.summary.cells < whole.summary.cells);
    CHECK(count_true(sketch.data.obs.at("trained_on")) == sketch.summary.cells);
    const auto& stored_rows = std::get<std::vector<std::int64_t>>(sketch.data.obs.at("study_row").values);
    const std::vector<std::uint32_t> rows(stored_rows.begin(), stored_rows.end());
    CHECK(support::largest_difference(embedding_of(sketch), take_rows<float>(embedding_of(whole), rows)) < 1e-4);
}

TEST_CASE("layers that cannot be made, and a budget that is too small, are refused") {
    study::IntegrateRequest request = embedding_only();
    request.output.layers = {"logs"};
    CHECK_REFUSED(study::integrate(two_batches(), request), "no layer 'logs'");
    request.output.layers = {"counts"};
    CHECK_REFUSED(study::integrate(two_batches(), request), "has no layers");
    const std::string said =
        support::refusal([] { study::integrate(two_batches(), small_request(), {.memory = 1e6}); });
    CHECK_MESSAGE(said.starts_with("integrating these cells needs"), said);  // no file is named
}

TEST_CASE("a small input that lacks most variable genes leaves the others theirs, and is warned of") {
    io::Dataset few = with_genes(simulated(2), limpid::detail::indices_below(40));
    io::keep_cells(few, limpid::detail::indices_below(30));
    std::vector<study::Input> inputs = two_batches();
    inputs.push_back({few, "targeted"});
    const auto result = study::integrate(inputs, embedding_only());
    CHECK(result.summary.variable_genes == 100);
    CHECK(std::ranges::count(codes_of(result.summary), "few_shared_genes") == 1);
}

TEST_CASE("a sketch may lack a whole batch of a study with conditions") {
    std::vector<study::Input> inputs = two_batches();
    inputs.push_back({simulated(2), "winter"});
    for (study::Input& input : inputs) {
        input.data.obs.columns.push_back(categories("drug", Texts(batch_size, input.name)));
        input.data.obs.columns.push_back({"is_doublet", io::Flags(batch_size, input.name == "winter" ? 1 : 0)});
    }
    study::IntegrateRequest request = embedding_only();
    request.condition = "drug";
    request.sketch_only = true;
    CHECK(study::integrate(inputs, request).summary.cells == 2 * batch_size);
}

TEST_CASE("of batches that went uncorrected, those are named that lie apart, or else all") {
    study::detail::Fitted fitted;
    fitted.trained_on = {0, 1, 2};
    fitted.batches_apart = {0, 1, 2};
    const study::Study three{.data = simulated(0), .design = {.batch = {0, 1, 2}}, .batches = {"a", "b", "x"}};
    study::Embedded cells;
    cells.clusters = {0, 0, 1};
    CHECK(study::detail::names_apart(fitted, three, cells) == io::Strings{"x"});
    cells.clusters = {0, 0, 0};
    CHECK(study::detail::names_apart(fitted, three, cells) == three.batches);
}
