#pragma once

// The last step of a workflow: samples that were placed one by one become one integrated file, as if `integrate` had
// made it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/pipeline/detail/parts.hpp>
#include <limpid/pipeline/detail/run_folder.hpp>
#include <limpid/pipeline/inputs.hpp>
#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/pipeline/sheet.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/tables.hpp>
#include <limpid/study/view_of_integration.hpp>

namespace limpid::pipeline::detail {

/// The job's inputs as one study. What there is to remark on them is in the fit's summary already.
inline study::Study join_again(const IntegrateJob& job, const Settings& settings) {
    study::Provenance of_reading;
    study::Record of_joining;
    const auto columns = study::DesignColumns::of(job);
    const auto to_join = [](const MatrixSize&) { return 0.0; };  // cleaned samples stay on disk, so none is refused
    auto inputs = read_inputs(job.inputs, columns, to_join, settings, of_reading);
    return study::join(std::move(inputs), columns, job_settings(settings), of_joining);
}

/// For the largest of what follows: the integrated file, the tables and the report.
inline void require_room_to_gather(const io::Dataset& joined, const study::Model& model, std::size_t samples,
                                   const Settings& settings) {
    const double bytes = std::max({study::bytes_to_write(model, joined.obs.size()),
                                   study::bytes_of_tables(joined, samples, model.network.clustering.clusters()),
                                   study::bytes_to_view(joined, model)});
    study::Budget::of(joined, settings.reading.memory).require(bytes, "gathering these samples");
}

inline study::Embedded read_placed(const Path& file, const study::Model& model, const Settings& settings) {
    auto cells = io::naming(file, [&] { return study::stored_embedding(read_result(file, settings), model); });
    cardec::assign_clusters(model, cells);
    return cells;
}

inline void require_same_samples(bool unchanged) {
    expect(unchanged, "the parts are not of the same cells and genes; run the workflow again");
}

/// All the parts. Throws unless they are of one model, which was fitted to the sheet's samples as they now are.
inline Basis basis_of_gathered(Records& records, const Sheet& sheet) {
    const RunFolder& folder = records.folder();
    Basis basis = basis_of_model(records, sheet.samples);
    add_part(records, basis, folder.model(), "fit");
    if (!require_fitted_to(records, sheet.samples)) {
        throw io::FileError(folder.model(),
                            "it is out of date: the sheet's samples or their order have changed since "
                            "it was made; run --step fit again, and the steps after it");
    }
    for (const Sample& sample : sheet.samples) {
        const Path placed = folder.placed(sample);
        add_part(records, basis, placed, "place");
        const study::Sources now = basis_of_placed(records, sample).sources;
        require_among(placed, sources_in<study::EmbeddingSummary>(placed), now, "place");
    }
    return basis;
}

/// The `n` cells of all samples, of which one sample's are read at a time.
inline study::Embedded placed_cells(const RunFolder& folder, const Sheet& sheet, const study::Model& model,
                                    std::size_t n, const Settings& settings) {
    study::Embedded all = study::room_for_cells(model, n);
    const std::vector<std::uint32_t> rows = indices_below(n);
    std::size_t filled = 0;
    for (const Sample& sample : sheet.samples) {
        const study::Embedded part = read_placed(folder.placed(sample), model, settings);
        const std::size_t size = part.size_factors.size();
        require_same_samples(filled + size <= n);
        study::place_rows(part, std::span(rows).subspan(filled, size), all);
        filled += size;
    }
    require_same_samples(filled == n);
    return all;
}

/// Which of the study's `n` cells the model's file holds, ascending.
inline std::vector<std::uint32_t> cells_trained_on(const Path& model_file, std::size_t n, const Settings& settings) {
    const io::Dataset sketch = read_result(model_file, settings);
    const auto& rows = std::get<std::vector<std::int64_t>>(sketch.obs.at("study_row").values);
    require_same_samples(rows.back() < static_cast<std::int64_t>(n));
    return {rows.begin(), rows.end()};
}

/// Writes what `job` would, from the folder's model and placed samples. The summary is the fit's, for all the cells.
inline study::IntegrationSummary gather_placed(const IntegrateJob& job, const RunFolder& folder, const Sheet& sheet,
                                               const io::ResultFile& output, const Settings& settings) {
    study::Model model = read_model(folder.model());
    auto summary = read_summary<study::IntegrationSummary>(folder.model());
    summary.fingerprint = job.fingerprint;
    summary.made_from = job.made_from;
    // The sheet's own columns may have been corrected since the fit.
    std::erase_if(summary.warnings, [](const Warning& warning) { return warning.code == "confounded"; });
    summary.warnings.insert(summary.warnings.begin(), job.warnings.begin(), job.warnings.end());

    study::Study joined = join_again(job, settings);
    require_room_to_gather(joined.data, model, sheet.samples.size(), settings);
    const std::size_t n = joined.data.obs.size();
    study::Embedded cells = placed_cells(folder, sheet, model, n, settings);
    require_same_samples(joined.data.var.size() == model.n_genes());
    std::vector<std::uint32_t> trained_on = cells_trained_on(folder.model(), n, settings);
    study::EmbeddedStudy embedded{.study = std::move(joined),
                                  .model = std::move(model),
                                  .cells = std::move(cells),
                                  .trained_on = std::move(trained_on)};
    const auto result =
        study::embedded_result(std::move(embedded), std::move(summary), job.writing.to_write(), job_settings(settings));
    return write_result(output, result, settings);
}

}  // namespace limpid::pipeline::detail
