#pragma once

// `limpid run`: a sample sheet to cleaned samples, an integrated file, tables and a report. A result is made again only
// when what it was made from has changed.

#include <algorithm>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/pipeline/apply_model.hpp>
#include <limpid/pipeline/detail/conclude.hpp>
#include <limpid/pipeline/detail/gather.hpp>
#include <limpid/pipeline/detail/parts.hpp>
#include <limpid/pipeline/detail/reuse.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/detail/same_options.hpp>
#include <limpid/pipeline/detail/side_by_side.hpp>
#include <limpid/pipeline/detail/upkeep.hpp>
#include <limpid/pipeline/detail/whole_need.hpp>
#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/sheet.hpp>
#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::pipeline {

/// A study, and how to clean and integrate it. Its callbacks are called one at a time, from any thread of the arena.
struct RunJob {
    Path sheet = {};
    Path folder = {};  ///< gets all the outputs
    sweep::Options sweep = {};
    cardec::Options integration = {};
    std::vector<std::string> layers = {};                             ///< see study::OutputOptions
    std::function<void(const study::SampleOutcome&)> on_sample = {};  ///< called by `all`, in the sheet's order
    study::LibraryChoice libraries = {};                              ///< within each sample
    /// Told of each file in the folder that is set aside, or that is no result of the run.
    std::function<void(const Warning&)> on_warning = {};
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
    input.may_divide = !sample.has_batch;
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

/// Its files may be elsewhere. If it has other faults, the message names the missing files too.
inline Sheet read_sheet_of_steps(const Path& file) {
    try {
        return read_sheet(file, Paths::may_be_absent);
    } catch (const InputError&) {
        return read_sheet(file);
    }
}

}  // namespace detail

/// `all` is the whole job. A workflow manager may instead call `sweep` for each sample, `fit`, `place` for each sample,
/// and `gather`, each in a process of its own. Those throw where `all` would record a failure and go on. A step needs
/// only the sheet and its own inputs, and refuses those that do not belong together.
class Run {
public:
    /// Reads the sheet, and refuses options that could not work.
    Run(RunJob job, Settings settings = {})
        : job_(std::move(job)),
          settings_(std::move(settings)),
          sheet_(detail::read_sheet_of_steps(job_.sheet)),
          folder_(job_.folder) {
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
        require_paths();
        const auto lock = detail::lock_folder(folder_);
        std::vector<Path> outputs = conclusions();
        for (const Sample& sample : sheet_.samples) outputs.push_back(cleaned(sample));
        detail::Records records = claim(outputs);
        try {
            return all_within_budget(records);
        } catch (const std::exception&) {
            if (std::filesystem::exists(folder_.notice())) {
                records.warn({"unfinished", std::string(detail::unfinished)});
            }
            throw;
        }
    }

    /// The samples, with the files that each is made from.
    std::vector<study::SampleFiles> list() const {
        require_paths();
        std::vector<study::SampleFiles> samples;
        for (const Sample& sample : sheet_.samples) {
            study::SampleFiles entry{.name = sample.name,
                                     .expect_cells = sample.expect_cells,
                                     .path = sample.path.string(),
                                     .cells = sample.cells.string()};
            for (const Path& file : io::h5::with_linked(files_behind(cleaning_of(sample)))) {
                entry.files.push_back(std::filesystem::absolute(file).lexically_normal().string());
            }
            samples.push_back(std::move(entry));
        }
        return samples;
    }

    /// Cleans one sample. Its paths may be others than the sheet's, if its files were copied there.
    study::SampleOutcome sweep(const Sample& sample) const {
        detail::Records records = claim({cleaned(sample)});
        try {
            if (!detail::has_paths_of(records, sample)) records.outdate(cleaned(sample));
            return clean(records, sample, settings_, sweep_file);
        } catch (const std::exception&) {
            if (std::filesystem::exists(cleaned(sample))) records.name_left_over(cleaned(sample));
            throw;
        }
    }

    /// Fits the model to the cleaned samples, and stores it with only the cells that it was trained on.
    study::IntegrationOutcome fit() const {
        detail::Records records = claim({folder_.model()});
        const detail::Basis basis = detail::basis_of_model(records, sheet_.samples);
        for (const Sample& sample : sheet_.samples) detail::require_cleaned_as_listed(records, sample);
        detail::require_cleaned_alike(folder_, sheet_.samples, {.options = job_.sweep, .libraries = job_.libraries},
                                      settings_);
        return detail::reuse_or_make(records, basis, fitting_of(sheet_), of_cleaned(), integrate_files);
    }

    /// Places one cleaned sample in that model.
    study::EmbeddingSummary place(const Sample& sample) const {
        detail::Records records = claim({folder_.placed(sample)});
        const detail::Basis basis = detail::basis_of_placed(records, sample);
        detail::require_fitted_to(records, {&sample, 1});
        require_same_options({&sample, 1});
        Settings settings = with_seed_of_model(of_cleaned());
        settings.reading.with_origins = false;  // `gather` takes the layers from the cleaned sample itself
        return *detail::reuse_or_make(records, basis, placing_of(sample), settings, apply_model).summary;
    }

    /// Joins the placed samples, and ends as `all` does.
    study::RunSummary gather() const {
        const auto lock = detail::lock_folder(folder_);
        detail::Records records = claim(conclusions());
        const detail::Basis basis = detail::basis_of_gathered(records, sheet_);
        require_same_options(sheet_.samples);
        const Settings settings = with_seed_of_model(of_integration(records));
        detail::Steps steps;
        for (const Sample& sample : sheet_.samples) {
            require_as_placed(records, sample, settings);
            steps.samples.push_back(
                {.name = sample.name, .summary = read_summary<study::SweepSummary>(cleaned(sample))});
        }
        const auto join = [&](const IntegrateJob& job, const Settings& given) {
            const io::ResultFile output(job.output, basis.files);
            return output.inputs().explaining(
                [&] { return detail::gather_placed(job, folder_, sheet_, output, given); });
        };
        steps.integration = detail::reuse_or_make(records, basis, integration_of(sheet_), settings, join);
        std::vector<Path> wanted = detail::inputs_of(sheet_, job_.sheet);
        wanted.insert(wanted.end(), basis.files.begin(), basis.files.end());
        return detail::conclude(records, sheet_, steps, std::move(wanted), settings);
    }

private:
    /// For the parts of a workflow, which `gather` completes.
    static study::OutputOptions only_places() { return {.layers = {"none"}, .graph = false}; }

    /// Names every row whose files are missing.
    void require_paths() const { read_sheet(job_.sheet); }

    /// What `all` and `gather` end with.
    std::vector<Path> conclusions() const {
        std::vector<Path> outputs = folder_.conclusions();
        outputs.push_back(integrated());
        return outputs;
    }

    /// Starts a step that will write these.
    detail::Records claim(const std::vector<Path>& outputs) const {
        detail::Records records(folder_, job_.on_warning);
        detail::check_outputs(records, outputs, detail::inputs_of(sheet_, job_.sheet));
        return records;
    }

    study::RunSummary clean_and_integrate(detail::Records& records) const {
        detail::Steps steps{.samples = clean_all(records), .integration = {}};
        Sheet sound{.own_columns = sheet_.own_columns, .condition_column = sheet_.condition_column};
        for (std::size_t i = 0; i < steps.samples.size(); ++i) {
            if (!steps.samples[i].failed()) sound.samples.push_back(sheet_.samples[i]);
        }
        steps.integration = detail::attempt([&] {
            detail::expect(!sound.samples.empty(), "no sample could be cleaned, so there is nothing to integrate");
            return detail::reuse_or_make(records, detail::basis_of_model(records, sound.samples), integration_of(sound),
                                         of_integration(records), integrate_files);
        });
        return detail::conclude(records, sound, steps, also_wanted(records, sound), settings_);
    }

    study::SampleOutcome clean(detail::Records& records, const Sample& sample, const Settings& settings,
                               const detail::SideBySide::Sweep& sweep) const {
        return detail::reuse_or_make(records, detail::basis_of_cleaned(records, sample), cleaning_of(sample), settings,
                                     sweep);
    }

    std::vector<study::SampleOutcome> clean_all(detail::Records& records) const {
        Settings settings = settings_;
        settings.when_whole = [&] { detail::leave_notice(folder_); };
        const auto try_to_clean = [&](std::size_t i, const Settings& own, const detail::SideBySide::Sweep& sweep) {
            const Sample& sample = sheet_.samples[i];
            study::SampleOutcome outcome = detail::attempt([&] { return clean(records, sample, own, sweep); });
            outcome.name = sample.name;
            return outcome;
        };
        return detail::SideBySide(sheet_.samples.size(), settings, try_to_clean, job_.on_sample).all();
    }

    /// If the budget is too small for any step, the refusal names one that is enough for all.
    study::RunSummary all_within_budget(detail::Records& records) const {
        try {
            return clean_and_integrate(records);
        } catch (const detail::OverBudget& refusal) {
            std::vector<Path> paths;
            std::ranges::transform(sheet_.samples, std::back_inserter(paths), &Sample::path);
            const double enough = detail::enough_for_study(paths, settings_.reading, job_.sweep, job_.integration);
            throw refusal.needing(enough, ", with the rest of the run,");
        }
    }

    /// Of these cleaned samples and the model.
    void require_same_options(std::span<const Sample> samples) const {
        detail::require_cleaned_alike(folder_, samples, {.options = job_.sweep, .libraries = job_.libraries},
                                      settings_);
        detail::require_fitted_with(folder_, job_.integration, of_cleaned());
    }

    /// No later part holds a placed sample's digest, so only its record can tell of a change.
    void require_as_placed(detail::Records& records, const Sample& sample, const Settings& settings) const {
        const Path placed = folder_.placed(sample);
        const auto basis = detail::for_job(detail::basis_of_placed(records, sample), placing_of(sample), settings);
        if (!records.is_of(placed, basis) || records.is_unchanged(placed)) return;
        throw io::FileError(placed, "it was changed after it was made; run --step place again");
    }

    /// What a whole run leaves alone: its inputs, and the parts of a workflow that agree with it.
    std::vector<Path> also_wanted(detail::Records& records, const Sheet& sound) const {
        std::vector<Path> wanted = detail::inputs_of(sheet_, job_.sheet);
        const auto basis =
            detail::for_job(detail::basis_of_model(records, sound.samples), fitting_of(sound), of_cleaned());
        if (!records.is_current(folder_.model(), basis)) return wanted;
        wanted.push_back(folder_.model());
        for (const Sample& sample : sound.samples) {
            const auto placed =
                detail::for_job(detail::basis_of_placed(records, sample), placing_of(sample), of_cleaned());
            if (records.is_current(folder_.placed(sample), placed)) wanted.push_back(folder_.placed(sample));
        }
        return wanted;
    }

    /// The settings for reading cleaned samples, whose counts are in X whatever layer they came from.
    Settings of_cleaned() const {
        Settings settings = settings_;
        settings.reading.layer.clear();
        return settings;
    }

    /// The same, so that what was read from an integration stays just as long as that does.
    Settings of_integration(detail::Records& records) const {
        Settings settings = of_cleaned();
        settings.when_whole = [this, &records] {
            detail::clear_conclusions(records, folder_.conclusions());
            std::filesystem::remove(folder_.notice());
        };
        return settings;
    }

    Settings with_seed_of_model(Settings settings) const {
        settings.seed = read_summary<study::IntegrationSummary>(folder_.model()).seed;
        return settings;
    }

    SweepJob cleaning_of(const Sample& sample) const {
        SweepJob job{.input = sample.path, .output = cleaned(sample), .cells = sample.cells, .options = job_.sweep};
        job.libraries = job_.libraries;
        job.made_from = {detail::paths_in_row(sample)};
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

    IntegrateJob fitting_of(const Sheet& sheet) const {
        IntegrateJob job = integration_of(sheet);
        job.output = folder_.model();
        job.writing = only_places();
        job.sketch_only = true;
        return job;
    }

    ApplyJob placing_of(const Sample& sample) const {
        return {.fitted = folder_.model(),
                .inputs = {detail::cleaned_input(folder_, sheet_, sample)},
                .output = folder_.placed(sample),
                .writing = only_places(),
                .condition = sheet_.condition_column,
                .on_map = false};
    }

    RunJob job_;
    Settings settings_;
    Sheet sheet_;
    detail::RunFolder folder_;
};

}  // namespace limpid::pipeline
