#include <limpid/study/evaluate.hpp>

#include <algorithm>

#include "study/fixtures.hpp"

using namespace study_fixtures;

TEST_CASE("integration is scored as mixing the batches and keeping the types") {
    const study::Evaluation scores = study::evaluate(reference().data, model_of(reference()), "cell_type");
    CHECK(scores.cells_scored == 2 * batch_size);
    CHECK(scores.after.ari > 0.95);
    CHECK(scores.after.transfer > 0.95);
    CHECK(scores.after.mixing > scores.before.mixing + 0.3);
    CHECK(scores.after.cv_hvg.value() < scores.before.cv_hvg.value() / 2);
    CHECK(scores.after.cv_lvg.value() < scores.before.cv_lvg.value() / 2);
}

TEST_CASE("only cells with a label are scored") {
    io::Dataset result = reference().data;
    Texts labels = texts_of(result.obs.at("cluster"));
    std::fill_n(labels.begin(), 100, "");
    result.obs.columns.push_back(categories("some", labels));
    result.obs.columns.push_back(categories("none", Texts(labels.size())));
    const study::Model model = model_of(reference());
    const study::Evaluation scores = study::evaluate(result, model, "some");
    CHECK(scores.cells_scored == 2 * batch_size - 100);
    CHECK(scores.after.purity == 1);
    CHECK_REFUSED(study::evaluate(result, model, "none"), "no cell has a label in 'none'");
    CHECK_REFUSED(study::evaluate(with_genes(result, {1, 2}), model, "some"), "no longer those of its model");
}
