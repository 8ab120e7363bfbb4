#pragma once

// The end of a run: its tables, its report and summary.json.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <limpid/core/version.hpp>
#include <limpid/pipeline/detail/parts.hpp>
#include <limpid/pipeline/detail/reuse.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/detail/tables.hpp>
#include <limpid/pipeline/detail/upkeep.hpp>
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

/// With its verdict.
inline report::Contents report_on(const RunFolder& folder, const Sheet& integrated, const Steps& steps,
                                  const Settings& settings) {
    report::Contents contents{.samples = steps.samples, .integration = steps.integration};
    if (!steps.integration.failed()) {
        std::vector<std::string> columns{"sample"};
        columns.insert(columns.end(), integrated.own_columns.begin(), integrated.own_columns.end());
        contents.view = view_of_integration(folder.integrated(), columns, settings);
    }
    contents.verdict = report::verdict_of(contents);
    return contents;
}

/// That in summary.json, if the file is as an earlier run with the same results left it.
inline std::optional<study::Verdict> earlier_verdict(Records& records, const study::RunSummary& run) {
    const Path file = records.folder().summary();
    if (!records.is_current(file, {.fingerprint = run.fingerprint})) return std::nullopt;
    return study::parse_summary<study::RunSummary>(std::ifstream(file)).value_or(study::RunSummary()).verdict;
}

/// The results that the tables and the report are read from.
inline Basis basis_of_conclusions(Records& records, const Sheet& integrated, const study::RunSummary& run,
                                  const Settings& settings) {
    Basis basis = basis_of_model(records, integrated.samples);
    if (!run.integration.failed()) add_part(records, basis, records.folder().integrated(), "gather");
    basis.fingerprint = fingerprint(Json::array({basis.sources, run.fingerprint}), settings);
    return basis;
}

/// Removes the earlier ones, so that a run that stops halfway leaves none beside another integration.
inline void clear_conclusions(Records& records, const std::vector<Path>& outputs) {
    for (const Path& output : outputs) records.make_way(output);
    for (const Path& output : outputs) std::filesystem::remove(std::filesystem::weakly_canonical(output));
}

inline void write_summary(Records& records, const study::RunSummary& run) {
    const Path file = records.folder().summary();
    records.make_way(file);
    io::write_text(io::Output(file), fmt::format("{}\n", io::json_text(run, 2)));
    records.vouch_for({file}, {.fingerprint = run.fingerprint});
}

/// `integrated` has only the samples that were. Of earlier results only `also_wanted` stay. Returns what summary.json
/// holds.
inline study::RunSummary conclude(Records& records, const Sheet& integrated, const Steps& steps,
                                  std::vector<Path> also_wanted, const Settings& settings) {
    const RunFolder& folder = records.folder();
    study::RunSummary run = summary_of(steps, settings);
    const Basis basis = basis_of_conclusions(records, integrated, run, settings);
    std::vector<Path> outputs = steps.integration.failed() ? std::vector<Path>() : folder.tables();
    outputs.push_back(folder.report());
    also_wanted.insert(also_wanted.end(), basis.files.begin(), basis.files.end());
    also_wanted.insert(also_wanted.end(), outputs.begin(), outputs.end());
    also_wanted.push_back(folder.summary());
    clear_leftovers(records, also_wanted);

    if (!std::ranges::all_of(outputs, [&](const Path& output) { return records.is_current(output, basis); })) {
        clear_conclusions(records, {folder.summary()});
        clear_conclusions(records, outputs);
        // The long work comes before any file, so that a run that is stopped in it leaves none without a record.
        const report::Contents contents = report_on(folder, integrated, steps, settings);
        if (!steps.integration.failed()) write_tables(folder, settings);
        io::write_text(io::Output(folder.report()), report::render(contents));
        records.vouch_for(outputs, basis);
        run.verdict = contents.verdict;
    }
    if (!run.verdict) run.verdict = earlier_verdict(records, run);
    if (!run.verdict) run.verdict = report_on(folder, integrated, steps, settings).verdict;
    write_summary(records, run);
    std::filesystem::remove(folder.notice());
    return run;
}

}  // namespace limpid::pipeline::detail
