#pragma once

// `limpid sweep`: one sample from a file to a file.

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/io/barcode_lists.hpp>
#include <limpid/io/spots.hpp>
#include <limpid/pipeline/barcode_tables.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/detail/whole_need.hpp>
#include <limpid/study/pool.hpp>
#include <limpid/study/sweep.hpp>
#include <limpid/sweep/memory_needed.hpp>

namespace limpid::pipeline {

/// The files, and the fields of a study::SweepRequest.
struct SweepJob {
    Path input = {};  ///< a raw matrix, or a quantifier's folder
    Path output = {};
    Path cells = {};               ///< a barcode list or a filtered matrix; by default any that lies beside the input
    std::string labels = {};       ///< a column of obs, or a file
    std::string load_groups = {};  ///< a column of obs
    sweep::Options options = {};
    std::string fingerprint = {};  ///< stored as it is, for `run` to know the result by
    study::LibraryChoice libraries = {};
    study::Sources made_from = {};  ///< stored like the fingerprint
};

namespace detail {

/// All but what must be read from the lists of cells and labels.
inline study::SweepRequest request_of(const SweepJob& job, const Settings& settings) {
    study::Provenance provenance = provenance_of(settings);
    provenance.options["cells"] = job.cells.string();
    provenance.fingerprint = job.fingerprint;
    provenance.made_from = job.made_from;
    return {.options = job.options,
            .labels = job.labels,
            .load_groups = job.load_groups,
            .provenance = std::move(provenance),
            .libraries = job.libraries};
}

/// From the job's list, or else from the filtered matrix beside the raw one, unless a hint asks for new calls. No hint
/// can tell a sample's cells from those of its pool.
inline std::optional<study::CellCalls> read_calls(const SweepJob& job, const io::Located& found,
                                                  const io::Dataset& data, const Settings& settings,
                                                  std::vector<Warning>& warnings) {
    const bool use_those_beside =
        job.cells.empty() && (job.options.calling.expect_cells == 0 || !found.pool_calls.empty());
    const Path& list = use_those_beside ? found.cell_calls : job.cells;
    if (list.empty()) return std::nullopt;
    io::Flags is_cell = cells_listed(io::read_barcode_table(list, data.obs.index), list, data, settings, warnings);
    // Space Ranger's calls come from the image. A spot off the tissue can have many molecules, and is still none.
    const bool of_tissue = found.is_of_tissue;
    return study::CellCalls{.is_cell = std::move(is_cell),
                            .source = list.string(),
                            .by_quantifier = use_those_beside,
                            .exact = !use_those_beside || of_tissue};
}

inline io::Dataset read_raw(const SweepJob& job, const io::ResultFile& output, const Settings& settings) {
    io::ReadOptions reading = settings.reading;
    reading.prefer_raw = true;
    notify(settings.progress, {"reading"});
    const auto read = [&] { return io::read(job.input, reading); };
    const auto to_fit = [&](const MatrixSize& size) { return sweep::most_bytes_needed(size, job.options); };
    io::Dataset data = reading_for_work({job.input}, reading, read, to_fit);
    data.origins.remarks.add(output.cannot_hold(data));
    return data;
}

inline study::Result<study::SweepSummary> sweep_sample(io::Dataset data, const SweepJob& job,
                                                       const Settings& settings) {
    study::SweepRequest request = request_of(job, settings);
    note_source(data, request.provenance);
    const io::Located found = io::locate(job.input, /*prefer_raw=*/true);
    if (!found.positions.empty()) io::add_spots(found.positions, data);
    request.given_labels = read_labels(job.labels, data, request.provenance.warnings);
    request.calls = read_calls(job, found, data, settings, request.provenance.warnings);
    if (!found.pool_calls.empty()) {
        study::drop_other_samples(data, request, io::cells_of_pool(found.pool_calls, data.obs.index));
    }
    return study::sweep(std::move(data), std::move(request), job_settings(settings));
}

}  // namespace detail

/// Every file that the job may read.
inline std::vector<Path> files_behind(const SweepJob& job) {
    std::vector<Path> files = files_behind({job.input}, /*prefer_raw=*/true);
    if (!job.cells.empty()) {
        const std::vector<Path> of_cells = files_behind({job.cells}, /*prefer_raw=*/false);
        files.insert(files.end(), of_cells.begin(), of_cells.end());
    }
    if (detail::names_a_file(job.labels)) files.emplace_back(job.labels);
    return files;
}

/// Returns the summary that is also stored in the result.
inline study::SweepSummary sweep_file(const SweepJob& job, const Settings& settings = {}) {
    const io::ResultFile output(job.output, files_behind(job));
    return output.inputs().explaining([&] {
        io::Dataset data = detail::read_raw(job, output, settings);
        const Path source = data.source;
        return io::naming(source, [&] {
            return detail::write_result(output, detail::sweep_sample(std::move(data), job, settings), settings);
        });
    });
}

}  // namespace limpid::pipeline
