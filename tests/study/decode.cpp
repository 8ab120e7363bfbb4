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

TEST_CASE("what cannot be decoded is refused") {
    CHECK_REFUSED(decoded(reference().data, {}), "at least one gene");
    CHECK_REFUSED(decoded(reference().data, {.genes = {"CD4"}}), "no gene 'CD4'");
    CHECK_REFUSED(decoded(reference().data, {.genes = {"MT-2"}, .layers = {"logs"}}), "no layer 'logs'");
    CHECK_REFUSED(decoded(simulated(0), {.genes = {"MT-2"}}), "lacks the embedding");
}
