#include <limpid/pipeline/run.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include <limpid/pipeline/simulate_file.hpp>

#include "support/files.hpp"

using namespace limpid;

namespace {

/// Writes two raw samples and their sheet into the folder.
pipeline::RunJob small_run(const support::Folder& folder) {
    pipeline::simulate_file({.cells = 200, .genes = 300, .batches = 2, .types = 3, .empties = 1000}, folder / "raw",
                            /*as_samples=*/true);
    pipeline::RunJob job{.sheet = folder / "raw/sheet.csv", .folder = folder / "out"};
    job.integration.embedding_only = true;
    job.integration.clusters = 3;
    job.integration.variable_genes = 100;
    job.integration.least_genes = 20;
    return job;
}

/// Of each sample, and then of the integration.
std::vector<bool> reused_steps(const study::RunSummary& run) {
    std::vector<bool> reused;
    for (const auto& sample : run.samples) reused.push_back(sample.reused.value_or(false));
    reused.push_back(run.integration.reused.value_or(false));
    return reused;
}

}  // namespace

TEST_CASE("a second run makes again only what changed, and goes on without a broken sample") {
    const support::Folder folder;
    pipeline::RunJob job = small_run(folder);
    const study::RunSummary first = pipeline::Run(job).all();
    CHECK(first.failed.empty());
    CHECK(reused_steps(first) == std::vector{false, false, false});
    CHECK(io::Json::parse(support::contents(folder / "out/summary.json")) == io::Json(first));

    folder.write("out/markers.csv", "left alone");
    CHECK(reused_steps(pipeline::Run(job).all()) == std::vector{true, true, true});
    CHECK(support::contents(folder / "out/markers.csv") == "left alone");

    job.integration.clusters = 2;
    CHECK(reused_steps(pipeline::Run(job).all()) == std::vector{true, true, false});
    CHECK(support::contents(folder / "out/markers.csv").starts_with("cluster,rank,gene"));

    std::filesystem::resize_file(folder / "raw/batch1.h5ad", 5000);
    const study::RunSummary last = pipeline::Run(job).all();
    CHECK(last.failed == std::vector<std::string>{"batch1"});
    CHECK(last.integration.summary.value().cells == last.samples[0].summary.value().cells);
}

TEST_CASE("the steps of a workflow give the tables of a whole run") {
    const support::Folder folder;
    pipeline::RunJob job = small_run(folder);
    folder.write("raw/sheet.csv", "sample,path,batch,condition\na,batch0.h5ad,monday,no\nb,batch1.h5ad,monday,yes\n");
    const study::RunSummary whole = pipeline::Run(job).all();
    CHECK(whole.integration.summary.value().batches.at(1).name == "monday|yes");
    CHECK(pipeline::read_result(folder / "out/integrated.h5ad").obs.at("batch").text(0) == "monday");
    CHECK(support::has(support::contents(folder / "out/pseudobulk_groups.csv"), ",monday,yes\n"));

    job.folder = folder / "steps";
    const pipeline::Run run(job);
    for (const auto& sample : run.sheet().samples) run.sweep(sample);
    run.fit();
    for (const auto& sample : run.sheet().samples) run.place(sample);
    CHECK(pipeline::read_model(folder / "steps/placed/b.h5ad").n_batches() == 2);
    CHECK(run.gather().integration.summary.value().cells == 200);
    for (const std::string name : {"markers.csv", "pseudobulk_counts.csv", "pseudobulk_groups.csv"}) {
        CHECK(support::contents(folder / "steps" / name) == support::contents(folder / "out" / name));
    }
    CHECK(run.list().at(1).files == std::vector{(folder / "raw/batch1.h5ad").string()});

    const std::string header = "sample,path,batch,condition,sex\n";
    folder.write("raw/sheet.csv", header + "a,batch0.h5ad,monday,no,f\nb,batch1.h5ad,monday,yes,m\n");
    pipeline::Run(job).gather();
    CHECK(support::has(support::contents(folder / "steps/pseudobulk_groups.csv"), ",monday,yes,m\n"));
    folder.write("raw/sheet.csv", header + "a,batch0.h5ad,monday,yes,f\nb,batch1.h5ad,monday,no,m\n");
    CHECK_REFUSED(pipeline::Run(job).gather(), "conditions have changed since the fit");
}
