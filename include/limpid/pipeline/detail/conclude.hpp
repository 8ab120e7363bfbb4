#pragma once

// The end of a run: its tables, its report and summary.json.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <limpid/core/version.hpp>
#include <limpid/pipeline/detail/reuse.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/detail/tables.hpp>
#include <limpid/pipeline/integration_view.hpp>
#include <limpid/report/report.hpp>
#include <limpid/study/summary_json.hpp>

namespace limpid::pipeline::detail {

/// How all the steps of a run ended.
struct Steps {
    std::vector<study::SampleOutcome> samples;
    study::IntegrationOutcome integration;
};

inline void drop_plots(study::IntegrationSummary& summary) { summary.plots.reset(); }

inline void drop_plots(study::SweepSummary& summary) {
    summary.plots.reset();
    if (!summary.libraries) return;
    for (study::LibrarySummary& library : *summary.libraries) library.plots.reset();
}

template <class Summary>
study::Outcome<Summary> without_plots(study::Outcome<Summary> outcome) {
    if (outcome.summary) drop_plots(*outcome.summary);
    return outcome;
}

inline study::RunSummary summary_of(const Steps& steps, const Settings& settings) {
    study::RunSummary run{
        .version = std::string(version), .seed = settings.seed, .integration = without_plots(steps.integration)};
    for (const study::SampleOutcome& sample : steps.samples) {
        run.samples.push_back(without_plots(sample));
        if (sample.failed()) run.failed.push_back(sample.name);
    }
    run.fingerprint = fingerprint_of(run, settings);
    return run;
}

/// Whether the folder's tables and report are of this run. summary.json is written after them, so it vouches for them.
inline bool is_concluded(const RunFolder& folder, const study::RunSummary& run) {
    const auto earlier = study::parse_summary<study::RunSummary>(std::ifstream(folder.summary()));
    const auto exists = [](const Path& file) { return std::filesystem::exists(file); };
    return earlier && earlier->fingerprint == run.fingerprint && std::ranges::all_of(folder.conclusions(), exists);
}

inline void write_report(const RunFolder& folder, const Sheet& integrated, const Steps& steps,
                         const Settings& settings) {
    report::Contents contents{.samples = steps.samples, .integration = steps.integration};
    if (!steps.integration.failed()) {
        std::vector<std::string> columns{"sample"};
        columns.insert(columns.end(), integrated.own_columns.begin(), integrated.own_columns.end());
        contents.view = view_of_integration(folder.integrated(), columns, settings);
    }
    io::write_text(io::Output(folder.report()), report::render(contents));
}

/// `integrated` has only the samples that were. Returns what summary.json holds.
inline study::RunSummary conclude(const RunFolder& folder, const Sheet& integrated, const Steps& steps,
                                  const Settings& settings) {
    study::RunSummary run = summary_of(steps, settings);
    if (!is_concluded(folder, run)) {
        std::filesystem::remove(folder.summary());
        if (!steps.integration.failed()) write_tables(folder, integrated, settings);
        write_report(folder, integrated, steps, settings);
    }
    io::write_text(io::Output(folder.summary()), fmt::format("{}\n", io::json_text(run, 2)));
    return run;
}

}  // namespace limpid::pipeline::detail
