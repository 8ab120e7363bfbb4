#pragma once

// What every command shares. A command claims its output, reads its inputs, calls the job of the same name in
// limpid::study, and writes what that returns.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/write.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/remarks.hpp>

namespace limpid::pipeline {

using io::Json;
using io::Path;

/// These override the fields of the same names in a method's options.
struct Settings {
    io::ReadOptions reading = {};   ///< holds the memory budget
    std::string feature_type = {};  ///< the features to work on; see io::features_of_type
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};
    std::function<void()> when_whole = {};  ///< called just before a finished result takes its name
};

/// The fields that a method's `for_each_field` lists, under their names on the command line.
template <class Options>
Json fields_of(const Options& options) {
    return study::with_fields(Json::object(), options);
}

/// Every file that reading these inputs may open, but for those that io::h5::with_linked finds inside them.
inline std::vector<Path> files_behind(const std::vector<Path>& inputs, bool prefer_raw) {
    std::vector<Path> files;
    for (const Path& input : inputs) {
        const auto own = io::naming(input, [&] { return io::files_of(io::locate(input, prefer_raw)); });
        files.insert(files.end(), own.begin(), own.end());
    }
    return files;
}

/// As the jobs of limpid::study take them.
inline study::Settings job_settings(const Settings& settings) {
    return {.feature_type = settings.feature_type,
            .seed = settings.seed,
            .memory = settings.reading.memory,
            .progress = settings.progress};
}

/// What every result records of how its input was read.
inline study::Provenance provenance_of(const Settings& settings) {
    study::Provenance provenance;
    provenance.options["layer"] = settings.reading.layer;
    return provenance;
}

/// Says so if the counts were not the file's main matrix, or if some genes are not used.
inline void note_source(const io::Dataset& data, study::Provenance& provenance) {
    if (const auto outside = std::ranges::count(io::in_probe_set(data.var), 0); outside > 0) {
        provenance.notes.push_back(fmt::format("{} genes of {} are outside the probe set. They are kept, but not used.",
                                               outside, data.source.string()));
    }
    if (data.matrix.empty() || data.matrix == "X" || data.matrix == "matrix") return;
    provenance.notes.push_back(fmt::format("The counts of {} were taken from {}.", data.source.string(), data.matrix));
}

namespace detail {

/// Returns the summary that is also stored in the file.
template <class Summary>
Summary write_result(const io::ResultFile& output, const study::Result<Summary>& result, const Settings& settings) {
    return study::written(result, [&](const io::RecordMaker& record) {
        return output.write(result.data, result.extras, settings.progress, record, settings.when_whole);
    });
}

}  // namespace detail
}  // namespace limpid::pipeline
