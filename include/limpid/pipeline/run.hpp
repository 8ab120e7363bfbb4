#pragma once

// `limpid run`: a sample sheet to cleaned samples, an integrated file, tables and a report. A result is made again only
// when what it was made from has changed.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/pipeline/apply_model.hpp>
#include <limpid/pipeline/detail/conclude.hpp>
#include <limpid/pipeline/detail/gather.hpp>
#include <limpid/pipeline/detail/reuse.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/sheet.hpp>
#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::pipeline {

/// A study, and how to clean and integrate it.
struct RunJob {
    Path sheet = {};
    Path folder = {};  ///< gets all the outputs
    sweep::Options sweep = {};
    cardec::Options integration = {};
    std::vector<std::string> layers = {};                             ///< see study::OutputOptions
    std::function<void(const study::SampleOutcome&)> on_sample = {};  ///< called by `all` as each is finished
    study::LibraryChoice libraries = {};                              ///< within each sample
};

namespace detail {

/// A warning if correction will remove the difference that one of the sheet's own columns describes.
inline std::vector<Warning> confounding_warnings(const Sheet& sheet) {
    const std::vector<std::string> confounded = confounded_columns(sheet);
    if (confounded.empty()) return {};
    const std::string message = fmt::format(
        "Each batch has a single value of {}, so correction removes that difference too. Do not look for it in the "
        "embedding or the denoised counts: test it on pseudobulk_counts.csv, which is not corrected. If it is "
        "the difference under study, head its column 'condition'.",
        io::listed(confounded));
    return {Warning{"confounded", message}};
}

/// A cleaned sample, whose cells get its name and the sheet's own columns.
inline Input cleaned_input(const RunFolder& folder, const Sheet& sheet, const Sample& sample) {
    Input input{.path = folder.cleaned(sample), .name = sample.name, .batch = sample.batch};
    input.columns.emplace_back("sample", sample.name);
    for (std::size_t c = 0; c < sheet.own_columns.size(); ++c) {
        input.columns.emplace_back(sheet.own_columns[c], sample.own[c]);
    }
    return input;
}

inline std::vector<Input> cleaned_inputs(const RunFolder& folder, const Sheet& sheet) {
    std::vector<Input> inputs;
    inputs.reserve(sheet.samples.size());
    for (const Sample& sample : sheet.samples) inputs.push_back(cleaned_input(folder, sheet, sample));
    return inputs;
}

/// No output may be any sample's input, and all must be writable. Claiming each and letting it go proves both.
inline void check_outputs(const RunFolder& folder, const Sheet& sheet, const Path& sheet_file) {
    std::vector<Path> inputs{sheet_file};
    std::vector<Path> outputs = folder.conclusions();
    outputs.push_back(folder.integrated());
    for (const Sample& sample : sheet.samples) {
        outputs.push_back(folder.cleaned(sample));
        if (std::filesystem::is_regular_file(sample.path)) inputs.push_back(sample.path);
        if (std::filesystem::is_regular_file(sample.cells)) inputs.push_back(sample.cells);
    }
    for (const Path& output : outputs) {
        // One that does not exist is no input, and need not be compared with each.
        const io::Output claim(output, std::filesystem::exists(output) ? inputs : std::vector<Path>());
    }
}

}  // namespace detail

/// `all` is the whole job. A workflow manager may instead call `sweep` for each sample, `fit`, `place` for each sample,
/// and `gather`, each in a process of its own. Those throw where `all` would record a failure and go on.
class Run {
public:
    /// Reads the sheet, and refuses options that could not work.
    Run(RunJob job, Settings settings = {})
        : job_(std::move(job)), settings_(std::move(settings)), sheet_(read_sheet(job_.sheet)), folder_(job_.folder) {
        cardec::check(job_.integration);
        study::check({.layers = job_.layers}, /*can_decode=*/!job_.integration.embedding_only);
    }

    const Sheet& sheet() const { return sheet_; }
    /// Where that sample's cleaned cells go.
    Path cleaned(const Sample& sample) const { return folder_.cleaned(sample); }
    /// Where the integration of all samples goes.
    Path integrated() const { return folder_.integrated(); }

    /// Throws if the sheet has none of that name.
    const Sample& sample_named(const std::string& name) const {
        const auto found = std::ranges::find(sheet_.samples, name, &Sample::name);
        if (found != sheet_.samples.end()) return *found;
        throw io::FileError(job_.sheet, fmt::format("it has no sample {}", io::shown(name)));
    }

    /// Cleans every sample, and integrates those that could be cleaned. Returns what summary.json holds.
    study::RunSummary all() const {
        detail::check_outputs(folder_, sheet_, job_.sheet);
        detail::Steps steps;
        Sheet sound{.own_columns = sheet_.own_columns, .condition_column = sheet_.condition_column};
        for (const Sample& sample : sheet_.samples) {
            study::SampleOutcome outcome = detail::attempt([&] { return sweep(sample); });
            outcome.name = sample.name;
            if (job_.on_sample) job_.on_sample(outcome);
            if (!outcome.failed()) sound.samples.push_back(sample);
            steps.samples.push_back(std::move(outcome));
        }
        steps.integration = detail::attempt([&] {
            detail::expect(!sound.samples.empty(), "no sample could be cleaned, so there is nothing to integrate");
            return detail::reuse_or_make(integration_of(sound), of_cleaned(), integrate_files);
        });
        return detail::conclude(folder_, sound, steps, settings_);
    }

    /// The samples, with the files that each is made from.
    std::vector<study::SampleFiles> list() const {
        std::vector<study::SampleFiles> samples;
        for (const Sample& sample : sheet_.samples) {
            study::SampleFiles entry{.name = sample.name, .expect_cells = sample.expect_cells};
            for (const Path& file : files_behind(cleaning_of(sample))) entry.files.push_back(file.string());
            samples.push_back(std::move(entry));
        }
        return samples;
    }

    /// Cleans one sample.
    study::SampleOutcome sweep(const Sample& sample) const {
        return detail::reuse_or_make(cleaning_of(sample), settings_, sweep_file);
    }

    /// Fits the model to the cleaned samples, and stores it with only the cells that it was trained on.
    study::IntegrationOutcome fit() const {
        IntegrateJob job = integration_of(sheet_);
        job.output = folder_.model();
        job.writing = no_layers();
        job.sketch_only = true;
        return detail::reuse_or_make(std::move(job), of_cleaned(), integrate_files);
    }

    /// Places one cleaned sample in that model.
    study::EmbeddingSummary place(const Sample& sample) const {
        const ApplyJob job{.fitted = folder_.model(),
                           .inputs = {detail::cleaned_input(folder_, sheet_, sample)},
                           .output = folder_.placed(sample),
                           .writing = no_layers(),
                           .condition = sheet_.condition_column};
        return apply_model(job, of_cleaned());
    }

    /// Joins the placed samples, and ends as `all` does.
    study::RunSummary gather() const {
        detail::check_outputs(folder_, sheet_, job_.sheet);
        detail::Steps steps;
        for (const Sample& sample : sheet_.samples) {
            steps.samples.push_back(
                {.name = sample.name, .summary = read_summary<study::SweepSummary>(cleaned(sample))});
        }
        steps.integration.summary = detail::gather_placed(integration_of(sheet_), folder_, sheet_, of_cleaned());
        return detail::conclude(folder_, sheet_, steps, settings_);
    }

private:
    static study::OutputOptions no_layers() { return {.layers = {"none"}}; }

    /// The settings for reading cleaned samples, whose counts are in X whatever layer they came from.
    Settings of_cleaned() const {
        Settings settings = settings_;
        settings.reading.layer.clear();
        return settings;
    }

    SweepJob cleaning_of(const Sample& sample) const {
        SweepJob job{.input = sample.path, .output = cleaned(sample), .cells = sample.cells, .options = job_.sweep};
        job.libraries = job_.libraries;
        if (sample.expect_cells > 0) job.options.calling.expect_cells = sample.expect_cells;
        return job;
    }

    IntegrateJob integration_of(const Sheet& sheet) const {
        return {.inputs = detail::cleaned_inputs(folder_, sheet),
                .output = integrated(),
                .options = job_.integration,
                .writing = {.layers = job_.layers, .umap = true},
                .warnings = detail::confounding_warnings(sheet),
                .condition = sheet.condition_column};
    }

    RunJob job_;
    Settings settings_;
    Sheet sheet_;
    detail::RunFolder folder_;
};

}  // namespace limpid::pipeline
