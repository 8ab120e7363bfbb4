#pragma once

// How `limpid run` avoids doing a step twice. Each result stores a fingerprint of what it was made from, and is made
// again only when that changes. A change to what is hashed makes every stored result look stale.

#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>

#include <limpid/core/detail/checksum.hpp>
#include <limpid/core/version.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::pipeline::detail {

/// A hash of `made_from`, and of what every step depends on.
inline std::string fingerprint(const Json& made_from, const Settings& settings) {
    const std::string text = io::json_text(Json::array({made_from, version, settings.seed, settings.feature_type}));
    return fmt::format("{:x}", checksum({reinterpret_cast<const std::uint8_t*>(text.data()), text.size()}));
}

/// Of the options, and of the path, size and modification time of every file that may be read.
inline std::string fingerprint_of(const SweepJob& job, const Settings& settings) {
    Json options = study::options_of(request_of(job, settings));
    options["cells"] = job.cells.string();
    Json made_from = Json::array({options, settings.reading.layer, static_cast<int>(settings.reading.rows)});
    for (const Path& file : files_behind(job)) {
        const auto modified = std::filesystem::last_write_time(file).time_since_epoch().count();
        made_from.push_back(Json::array({file.string(), std::filesystem::file_size(file), modified}));
    }
    return fingerprint(made_from, settings);
}

/// Of the options, and of each input's own fingerprint, batch and columns. The inputs must be cleaned samples.
inline std::string fingerprint_of(const IntegrateJob& job, const Settings& settings) {
    Json made_from = Json::array();
    made_from.push_back(study::options_of(request_of(job, settings)));
    for (const Input& input : job.inputs) {
        const auto cleaned = read_summary<study::SweepSummary>(input.path);
        made_from.push_back(Json::array({cleaned.fingerprint, input.batch, input.columns}));
    }
    return fingerprint(made_from, settings);
}

/// That of a step's result; empty if it failed.
template <class Summary>
std::string stored_fingerprint(const study::Outcome<Summary>& outcome) {
    return outcome.summary ? outcome.summary->fingerprint : "";
}

/// Of how each step ended.
inline std::string fingerprint_of(const study::RunSummary& run, const Settings& settings) {
    Json made_from = Json::array({stored_fingerprint(run.integration), run.integration.error});
    for (const study::SampleOutcome& sample : run.samples) {
        made_from.push_back(Json::array({sample.name, stored_fingerprint(sample), sample.error}));
    }
    return fingerprint(made_from, settings);
}

/// The outcome of `step()`. A failure becomes an outcome too, unless it would fail every other step as well.
template <class Step>
auto attempt(const Step& step) -> decltype(step()) {
    try {
        return step();
    } catch (const Cancelled&) {
        throw;
    } catch (const io::WriteError&) {
        throw;
    } catch (const std::exception& error) {
        return {.error = error.what()};
    }
}

/// The summary in the job's output if that has the job's fingerprint, and otherwise what `make(job, settings)` gives.
template <class Job, class Summary>
study::Outcome<Summary> reuse_or_make(Job job, const Settings& settings, Summary (&make)(const Job&, const Settings&)) {
    job.fingerprint = fingerprint_of(job, settings);
    auto outcome = attempt([&] { return study::Outcome<Summary>{.summary = read_summary<Summary>(job.output)}; });
    if (stored_fingerprint(outcome) == job.fingerprint) {
        outcome.reused = true;
        return outcome;
    }
    return {.summary = make(job, settings), .reused = false};
}

}  // namespace limpid::pipeline::detail
