#pragma once

// `limpid tables`: the markers and pseudobulks of a result, by any column, to a folder.

#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include <limpid/dataset/format.hpp>
#include <limpid/pipeline/cleaned_counts.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/detail/tables.hpp>
#include <limpid/pipeline/detail/upkeep.hpp>
#include <limpid/pipeline/own_files.hpp>
#include <limpid/study/tables.hpp>

namespace limpid::pipeline {

/// The files, and the columns to go by.
struct TablesJob {
    Path result = {};  ///< of `run`, `integrate`, `apply` or `sweep`; scanpy may have rewritten it
    Path folder = {};  ///< gets markers.csv, pseudobulk_counts.csv and pseudobulk_groups.csv
    study::TablesRequest request = {};
};

/// What was written.
struct TablesSummary : study::Record {
    std::size_t samples = 0;
    std::size_t groups = 0;
    std::size_t pseudobulks = 0;
    std::size_t cells = 0;  ///< that were summed
};

namespace detail {

inline std::string first_line_of(const Path& file) {
    std::ifstream stream(file);
    std::string line;
    std::getline(stream, line);
    return line;
}

/// Only the tables of an earlier call may be replaced. Those of a run go with its report and its records.
inline void require_free_for_tables(const RunFolder& folder) {
    if (!folder.recorded_outputs().empty() || is_recognised(folder.summary(), is_run_summary)) {
        throw io::FileError(folder.root(), fmt::format("it holds a run, whose own tables would be replaced; name "
                                                       "another folder, such as {}",
                                                       (folder.root() / "tables").string()));
    }
    const auto is_of_groups = [](const Path& file) { return first_line_of(file).starts_with("group,sample,"); };
    require_replaceable(folder.markers(),
                        [](const Path& file) { return first_line_of(file).ends_with(marker_headings); });
    require_replaceable(folder.pseudobulk_groups(), is_of_groups);
    require_replaceable(folder.pseudobulk_counts(), [&](const Path& file) {
        return first_line_of(file).starts_with("gene") && is_of_groups(folder.pseudobulk_groups());
    });
}

}  // namespace detail

/// Writes the three tables as `run` does.
inline TablesSummary tables(const TablesJob& job, const Settings& settings = {}) {
    const detail::RunFolder folder(job.folder);
    detail::require_free_for_tables(folder);
    const detail::TableFiles files(folder, io::h5::with_linked(files_behind({job.result}, /*prefer_raw=*/false)));
    return files.inputs().explaining([&] {
        TablesSummary summary;
        const io::Dataset result =
            io::naming(job.result, [&] { return detail::read_cleaned(job.result, settings, summary); });
        const study::Tables made =
            io::naming(job.result, [&] { return study::tables(result, job.request, job_settings(settings)); });
        if (made.pseudobulks.empty()) {
            throw io::FileError(job.result, "every labelled cell is a doublet or of poor quality, so none is left");
        }
        files.write(made, settings);

        study::Provenance reading;
        note_source(result, reading);
        summary.notes = std::move(reading.notes);
        summary.notes.insert(summary.notes.end(), made.notes.begin(), made.notes.end());
        summary.warnings.insert(summary.warnings.end(), made.warnings.begin(), made.warnings.end());
        summary.samples = made.samples.groups.names.size();
        summary.groups = made.groups.size();
        summary.pseudobulks = made.pseudobulks.size();
        for (const study::Pseudobulk& pseudobulk : made.pseudobulks) summary.cells += pseudobulk.cells;
        return summary;
    });
}

}  // namespace limpid::pipeline
