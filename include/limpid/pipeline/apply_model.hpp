#pragma once

// `limpid apply`: new cells from files into a fitted model.

#include <string>
#include <utility>
#include <vector>

#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/detail/fitted_cells.hpp>
#include <limpid/pipeline/embedded_result.hpp>
#include <limpid/pipeline/inputs.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/study/apply.hpp>

namespace limpid::pipeline {

/// The files, and the fields of a study::ApplyRequest, which says what batches keep the model's offsets.
struct ApplyJob {
    Path fitted = {};  ///< a result of `integrate` or `apply`
    std::vector<Input> inputs = {};
    Path output = {};        ///< an .h5ad file
    std::string batch = {};  ///< a column of obs; by default the batches that the inputs show
    study::OutputOptions writing = {};
    std::vector<std::string> more_batches = {};  ///< further columns, crossed with `batch` or nested
    std::string condition = {};                  ///< the column of a difference under study
    study::Sources made_from = {};               ///< stored as it is, for `run` to know the result by
    std::string transfer = {};  ///< a column of the fitted result's obs, from which the new cells are named
    bool on_map = true;         ///< whether they get places on its obsm['X_umap'], if it has one
};

/// The result holds the model with the new batches in it. Returns the summary that is also stored there.
inline study::EmbeddingSummary apply_model(const ApplyJob& job, const Settings& settings = {}) {
    detail::require_h5ad(job.output);
    const io::ResultFile output = detail::claim_result(job.output, job.inputs, {job.fitted});
    study::ApplyRequest request{.batch = job.batch,
                                .more_batches = job.more_batches,
                                .condition = job.condition,
                                .output = job.writing.to_write(),
                                .provenance = provenance_of(settings)};
    request.provenance.options["fitted"] = job.fitted.string();
    if (!job.transfer.empty()) request.provenance.options["transfer"] = job.transfer;
    request.provenance.made_from = job.made_from;
    return output.inputs().explaining([&] {
        study::Model model = read_model(job.fitted);
        study::check(job.writing, model.can_decode());
        const detail::FittedCells fitted(job.fitted, job.transfer, job.on_map);
        const auto to_place = [&](const MatrixSize& size) {
            return study::bytes_to_place(model, size, job.inputs.size()) +
                   study::bytes_to_follow_reference(fitted.size(), size.barcodes, model);
        };
        const study::Reference reference = fitted.reference(model, paths_of(job.inputs), to_place, settings);
        auto inputs =
            detail::read_inputs(job.inputs, study::DesignColumns::of(job), to_place, settings, request.provenance);
        const auto result =
            study::apply(std::move(model), std::move(inputs), request, job_settings(settings), reference);
        return detail::write_result(output, result, settings);
    });
}

}  // namespace limpid::pipeline
