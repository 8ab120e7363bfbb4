// `limpid sweep`

#include <cstddef>
#include <string>
#include <vector>

#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/report/report.hpp>

#include "cleaning.hpp"
#include "methods.hpp"
#include "program.hpp"
#include "verdict.hpp"

namespace cli {
namespace {

struct SweepArguments {
    limpid::pipeline::SweepJob job;
    Tuning<limpid::sweep::Options> tuning;
    std::string method;
    Path report;
};

/// "HBB 80.1%, HBA1 75.0%", of the first few items.
template <class Item>
std::string shares_text(const std::vector<Item>& items, std::string Item::*name, double Item::*share) {
    constexpr std::size_t most_items = 6;  // about one line
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < items.size() && i < most_items; ++i) {
        texts.push_back(fmt::format("{} {}", items[i].*name, percent(items[i].*share)));
    }
    return fmt::to_string(fmt::join(texts, ", "));
}

/// Who called the cells, unless limpid called them all.
std::string callers_text(const limpid::study::SweepSummary& summary) {
    if (summary.calls == "limpid") return "";
    const std::size_t added = summary.cells_added.value_or(0);
    if (added == 0) return fmt::format(" (as in {})", summary.calls);
    return fmt::format(" ({} as in {}, and {} added by limpid)", summary.cells - added, summary.calls, added);
}

void print_cells(Terminal& terminal, const limpid::study::SweepSummary& summary) {
    terminal.say("{} cells among {} barcodes{}, {} of them likely doublets", summary.cells, summary.barcodes,
                 callers_text(summary), summary.doublets);
    const auto failed = summary.qc_failed.value_or(limpid::study::FailedCells());
    terminal.say("{} are of poor quality: {} by their mitochondrial share, {} by few molecules and {} by few genes",
                 failed.total(), failed.high_mito, failed.few_counts, failed.few_genes);
}

void print_libraries(Terminal& terminal, const std::vector<limpid::study::LibrarySummary>& libraries) {
    constexpr std::size_t most_lines = 16;  // the report has them all
    for (std::size_t i = 0; i < libraries.size() && i < most_lines; ++i) {
        terminal.say("  library {}: {}", libraries[i].name, cleaning_text(libraries[i]));
    }
    if (libraries.size() > most_lines) terminal.say("  and {} more libraries", libraries.size() - most_lines);
}

void print_sweep(Terminal& terminal, const limpid::study::SweepSummary& summary) {
    using Type = limpid::study::RemovedFromType;
    using Gene = limpid::study::RemovedFromGene;
    print_cells(terminal, summary);
    if (summary.libraries) print_libraries(terminal, *summary.libraries);
    terminal.say(
        "Removed {} of their molecules: about {:g} ambient molecules per cell ({:g} in an empty droplet), and {} bulk",
        percent(summary.removed), summary.load, summary.load_of_empties, percent(summary.beta));
    terminal.say("By type, largest of {} first: {}", summary.types.size(),
                 shares_text(summary.types, &Type::name, &Type::removed));
    if (!summary.most_removed.empty()) {
        terminal.say("Genes most removed: {}", shares_text(summary.most_removed, &Gene::gene, &Gene::share));
    }
    terminal.say("{} after {} iterations", summary.converged ? "Converged" : "Stopped", summary.iterations);
    terminal.print_remarks(summary);
}

int sweep(Program& program, const SweepArguments& arguments) {
    limpid::pipeline::SweepJob job = arguments.job;
    if (arguments.method == "published") job.options.estimator = limpid::sweep::Estimator::published;
    job.options = arguments.tuning.applied_to(job.options);
    const auto report = claim_report(arguments.report, limpid::pipeline::files_behind(job), job.output);

    const limpid::study::SweepSummary summary = limpid::pipeline::sweep_file(job, program.settings);
    const limpid::report::Contents contents{
        .samples = {{.name = limpid::io::sample_name(job.input), .summary = summary}}};
    if (report) limpid::io::write_text(*report, limpid::report::render(contents));
    print_sweep(program.terminal, summary);
    if (report) print_verdict(program.terminal, limpid::report::verdict_of(contents));
    program.terminal.say("Wrote {}", job.output.string());
    return success;
}

}  // namespace

void add_sweep(Program& program) {
    const auto [parser, arguments] =
        program.add_command("sweep", "Remove ambient and bulk contamination from one sample", sweep);
    limpid::pipeline::SweepJob& job = arguments.job;
    parser.add_option("INPUT", job.input, "a raw matrix, or a Cell Ranger or STARsolo folder")->required();
    parser.add_option("-o,--output", job.output, ".h5ad, .h5 or a folder")->required();
    parser.add_option("--cells", job.cells, "a barcode list or a filtered matrix; default: call them");
    parser.add_option("--expect-cells", job.options.calling.expect_cells, "a hint for cell calling")
        ->check(CLI::Range(1, most_expected_cells));
    parser.add_option("--labels", job.labels, "a column or a file of cell types; default: find them");
    parser.add_option("--load-groups", job.load_groups, "a column, such as the well, whose groups share their soup");
    add_library_options(parser, job.libraries);
    parser.add_flag("--fractional", job.options.fractional, "expected counts in place of integers");
    parser.add_option("--report", arguments.report, "also write this HTML report");
    add_method_option(parser, arguments.method);
    program.add_reading_options(parser);
    arguments.tuning.add_to(parser);
}

}  // namespace cli
