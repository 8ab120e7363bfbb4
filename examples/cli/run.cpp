#include <limpid/pipeline/run.hpp>

#include "integration.hpp"

namespace cli {

namespace {

void print_sample(Program& program, const Json& summary) {
    const std::string name = summary["name"];
    if (summary.contains("error"))
        return program.print(std::cerr, name, ": FAILED: ", summary["error"].get<std::string>());
    program.say(name, ": ", summary["cells"], " cells, ", percent(summary["removed"]), " of molecules removed",
                summary.value("reused", false) ? " (unchanged)" : "");
    program.print_remarks(summary, name + ": ");
}

int print_study(Program& program, const Json& summary, const Path& folder) {
    const Json& integration = summary["integration"];
    if (integration.contains("error")) {
        program.print(std::cerr, "integration FAILED: ", integration["error"].get<std::string>());
    } else {
        print_clusters(program, integration);
    }
    if (!summary["failed"].empty())
        program.print(std::cerr, "These samples failed and were left out: ",
                      limpid::io::listed(summary["failed"].get<std::vector<std::string>>()));
    program.say("Open ", (folder / "report.html").string());
    return summary["failed"].empty() && !integration.contains("error") ? 0 : 1;
}

struct RunArguments {
    limpid::pipeline::RunJob job;
    Tuning<limpid::sweep::Options> sweep_tuning;
    Tuning<limpid::cardec::Options> integration_tuning;
    std::string method, step, sample;
    bool embedding_only = false;
};

int run_study(Program& program, RunArguments& arguments) {
    auto& job = arguments.job;
    if (arguments.method == "published")
        job.sweep.estimator = limpid::sweep::Estimator::published,
        job.integration = limpid::cardec::Options::published();
    arguments.sweep_tuning.apply(job.sweep), arguments.integration_tuning.apply(job.integration);
    job.integration.embedding_only = arguments.embedding_only;
    job.on_sample = [&](const Json& summary) { print_sample(program, summary); };
    limpid::pipeline::Run run(job, program.settings);
    if (arguments.step.empty()) return print_study(program, run.all(), job.folder);
    if (arguments.step == "gather") return print_study(program, run.gather(), job.folder);
    if (arguments.step == "fit") print_clusters(program, run.fit());
    if (arguments.step == "place") run.place(run.sample_named(arguments.sample));
    if (arguments.step == "sweep") program.print_remarks(run.sweep(run.sample_named(arguments.sample)));
    if (arguments.step == "list") {
        Json samples = Json::array();
        for (const auto& sample : run.sheet().samples) {
            Json& entry = samples.emplace_back(
                Json{{"name", sample.name}, {"expect_cells", sample.expect_cells}, {"files", Json::array()}});
            for (const Path& file : limpid::pipeline::files_behind({.input = sample.path, .cells = sample.cells}))
                entry["files"].push_back(file.string());
        }
        program.print_facts(samples, true);
    }
    return 0;
}

}  // namespace

void add_run(Program& program) {
    const auto arguments = std::make_shared<RunArguments>();
    CLI::App& command = program.add_command("run", "Clean and integrate a whole study",
                                            [&program, arguments] { return run_study(program, *arguments); });
    command
        .add_option("SHEET", arguments->job.sheet,
                    "a table with sample, path, and optionally batch, cells, expect_cells and your own columns")
        ->required();
    command.add_option("-o,--output", arguments->job.folder, "a folder")->required();
    add_layers_option(command, arguments->job.layers);
    command.add_flag("--embedding-only", arguments->embedding_only, "no LVG branch and no count models");
    add_method_option(command, arguments->method);
    command.add_option("--step", arguments->step, "do one step only")
        ->check(CLI::IsMember({"list", "sweep", "fit", "place", "gather"}))
        ->group("For workflow managers");
    command.add_option("--sample", arguments->sample, "the sample to sweep or place")
        ->needs("--step")
        ->group("For workflow managers");
    program.add_reading_options(command);
    arguments->sweep_tuning.add_to(command);
    arguments->integration_tuning.add_to(command, {"clusters", "variable-genes", "cluster-weight"});
}

}  // namespace cli
