#include <limpid/study/decode.hpp>

#include <algorithm>

#include "study/fixtures.hpp"

using namespace study_fixtures;

namespace {

Matrix<float> columns_at(const Matrix<float>& matrix, const std::vector<std::uint32_t>& columns) {
    return transposed<float>(take_rows<float>(transposed<float>(matrix), columns));
}

/// The model is gone by the time that the result is used.
study::Result<study::Record> decoded(const io::Dataset& fitted, const study::DecodeRequest& request) {
    return study::decode(fitted, model_of(reference()), request);
}

}  // namespace

TEST_CASE("decoded genes are those of the result's own layers, each once and in the order asked for") {
    const auto result =
        decoded(reference().data, {.genes = {"MT-7", " mt-2", "MT-7"}, .layers = {"zscores", "counts"}});
    CHECK(result.data.var.index == io::Strings{"MT-7", "MT-2"});
    for (const char* layer : {"denoised_counts", "denoised_zscores"}) {
        const Matrix<float> expected = columns_at(layer_of(reference(), layer), {7, 2});
        CHECK(support::largest_difference(layer_of(result, layer), expected) < 1e-2);
    }
    CHECK(dense(result.data.counts) == layer_of(result, "denoised_zscores"));
    CHECK(result.summary.warnings.empty());
}

TEST_CASE("a gene is found in the model although the result's genes were subset and reordered") {
    const auto whole = decoded(reference().data, {.genes = {"MT-2"}});
    const auto subset = decoded(with_genes(reference().data, {9, 2, 4}), {.genes = {"MT-2"}});
    CHECK(dense(subset.data.counts) == dense(whole.data.counts));
}

TEST_CASE("a gene that is not modelled keeps its observed counts, with a warning") {
    const io::Dataset& fitted = reference().data;
    const Matrix<float> observed = dense(fitted.counts);
    const auto is_rare = [&](std::uint32_t g) {
        return fitted.var.at("modelled").number(g) == 0 && std::ranges::max(columns_at(observed, {g})) > 0;
    };
    const std::uint32_t rare = limpid::detail::indices_where(n_genes, is_rare).at(0);
    const auto result = decoded(fitted, {.genes = {std::string(fitted.var.index[rare])}});
    CHECK(dense(result.data.counts) == columns_at(observed, {rare}));
    CHECK(codes_of(result.summary) == Texts{"not_modelled"});
}

TEST_CASE("counts that were normalised after the fit take no part in decoding, and fractional ones do") {
    const auto scaled_by = [](float scale, bool with_size_factors) {
        io::Dataset edited = reference().data;
        Csr<> counts = load_cells(edited.counts);
        for (float& count : counts.values) count *= scale;
        edited.counts = AnyCounts(std::move(counts));
        auto factors = study::stored_embedding(edited, model_of(reference())).size_factors;
        for (double& factor : factors) factor *= with_size_factors ? scale : 1;
        Texts notes;
        study::put(edited.obs, {"size_factor", factors}, notes);
        return decoded(edited, {.genes = {"MT-2"}});
    };
    CHECK(codes_of(scaled_by(0.3F, false).summary) == Texts{"counts_changed"});
    CHECK(dense(scaled_by(0.3F, false).data.counts) == dense(scaled_by(-7, false).data.counts));
    CHECK(scaled_by(0.3F, true).summary.warnings.empty());
}

TEST_CASE("cells whose batch was renamed after the fit are decoded as an average batch, with a warning") {
    io::Dataset edited = reference().data;
    Texts notes;
    study::put(edited.obs, categories("batch", Texts(edited.obs.size(), "winter")), notes);
    const auto result = decoded(edited, {.genes = {"MT-2"}});
    CHECK(codes_of(result.summary) == Texts{"batch_unknown"});
    const double total = xt::sum(columns_at(layer_of(reference(), "denoised_counts"), {2}))();
    CHECK(xt::sum(dense(result.data.counts))() == doctest::Approx(total).epsilon(0.1));
}

TEST_CASE("what cannot be decoded is refused") {
    CHECK_REFUSED(decoded(reference().data, {}), "at least one gene");
    CHECK_REFUSED(decoded(reference().data, {.genes = {"CD4"}}), "no gene 'CD4'");
    CHECK_REFUSED(decoded(reference().data, {.genes = {"MT-2"}, .layers = {"logs"}}), "no layer 'logs'");
    CHECK_REFUSED(decoded(simulated(0), {.genes = {"MT-2"}}), "lacks the embedding");
}
