#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/report/report.hpp>

#include "program.hpp"

namespace cli {

namespace {

void print_sweep(Program& program, const Json& summary) {
    const std::string calls = summary["calls"];
    program.say(summary["cells"], " cells among ", summary["barcodes"], " barcodes",
                calls == "limpid" ? "" : " (as in " + calls + ")", ", ", summary["doublets"],
                " of them likely doublets");
    program.say("Removed ", percent(summary["removed"]), " of their molecules: about ", summary["load"].get<double>(),
                " ambient molecules per cell (", summary["load_of_empties"].get<double>(),
                " in an empty droplet), and ", percent(summary["beta"]), " bulk");
    std::string types, genes;
    for (std::size_t k = 0; k < std::min<std::size_t>(summary["types"].size(), 6); ++k) {
        types += limpid::concat(k > 0 ? ", " : "", summary["types"][k]["name"].get<std::string>(), ' ',
                                percent(summary["types"][k]["removed"]));
    }
    for (std::size_t g = 0; g < std::min<std::size_t>(summary["most_removed"].size(), 6); ++g) {
        genes += limpid::concat(g > 0 ? ", " : "", summary["most_removed"][g]["gene"].get<std::string>(), ' ',
                                percent(summary["most_removed"][g]["share"]));
    }
    program.say("By type, largest of ", summary["types"].size(), " first: ", types);
    if (!genes.empty()) program.say("Genes most removed: ", genes);
    program.say(summary["converged"] ? "Converged after " : "Stopped after ", summary["iterations"], " iterations");
    program.print_remarks(summary);
}

}  // namespace

void add_sweep(Program& program) {
    struct Arguments {
        limpid::pipeline::SweepJob job;
        Tuning<limpid::sweep::Options> tuning;
        std::string method;
        Path report;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& job = arguments->job;
    CLI::App& command = program.add_command(
        "sweep", "Remove ambient and bulk contamination from one sample", [&program, &job, arguments] {
            if (arguments->method == "published") job.options.estimator = limpid::sweep::Estimator::published;
            arguments->tuning.apply(job.options);
            const auto report = claim_report(arguments->report, limpid::pipeline::files_behind(job), job.output);
            Json summary = limpid::pipeline::sweep_file(job, program.settings);
            summary["name"] = limpid::io::sample_name(job.input);
            if (report) limpid::io::write_text(*report, limpid::report::render({{summary}}));
            print_sweep(program, summary);
            program.say("Wrote ", job.output.string());
            return 0;
        });
    command.add_option("INPUT", job.input, "a raw matrix, or a Cell Ranger or STARsolo folder")->required();
    command.add_option("-o,--output", job.output, ".h5ad, .h5 or a folder")->required();
    command.add_option("--cells", job.cells, "a barcode list or a filtered matrix; default: call them");
    command.add_option("--expect-cells", job.options.calling.expect_cells, "a hint for cell calling")
        ->check(CLI::Range(1, 1'000'000'000));
    command.add_option("--labels", job.labels, "a column or a file of cell types; default: find them");
    command.add_option("--load-groups", job.load_groups, "a column, such as the well, whose groups share their soup");
    command.add_flag("--fractional", job.options.fractional, "expected counts in place of integers");
    command.add_option("--report", arguments->report, "also write this HTML report");
    add_method_option(command, arguments->method);
    program.add_reading_options(command);
    arguments->tuning.add_to(command);
}

}  // namespace cli
