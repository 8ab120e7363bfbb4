#include <limpid/pipeline/results.hpp>

#include <string>
#include <vector>

#include "support/files.hpp"

using namespace limpid;

TEST_CASE("the summary in a result of format 1 loads, and would be written again as it was") {
    const io::Path file = LIMPID_TESTS_DIR "/data/format-1.h5ad";
    const auto summary = pipeline::read_summary<study::IntegrationSummary>(file);
    CHECK(summary.version == "0.1.0");
    CHECK(summary.cells == 60);
    CHECK(summary.genes == 80);
    CHECK(summary.variable_genes == 30);
    CHECK(summary.modelled_genes == 46);
    CHECK(summary.cluster_sizes == std::vector<std::size_t>{20, 20, 20});
    CHECK(summary.batches.at(1).name == "batch1");
    CHECK(summary.plots.value().curves.at("pretraining").training.size() == 4);
    CHECK(io::json_text(summary) == io::h5::read_strings(io::h5::open(file)["uns/limpid"]["summary"])[0]);

    CHECK(pipeline::read_model(file).n_genes() == 80);
    CHECK(pipeline::read_result(file).obs.size() == 60);
    CHECK_REFUSED(pipeline::read_summary<study::SweepSummary>(file), "format-1.h5ad: ");
}
