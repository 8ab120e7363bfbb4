#pragma once

// `limpid integrate`: batches from files to a file.

#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/memory_needed.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/embedded_result.hpp>
#include <limpid/pipeline/inputs.hpp>
#include <limpid/study/integrate.hpp>

namespace limpid::pipeline {

/// The files, and the fields of a study::IntegrateRequest.
struct IntegrateJob {
    std::vector<Input> inputs = {};
    Path output = {};        ///< an .h5ad file
    std::string batch = {};  ///< a column of obs; by default the batches that the inputs show
    cardec::Options options = {};
    study::OutputOptions writing = {};
    bool sketch_only = false;                    ///< write only the cells trained on, for `apply` to place the rest
    std::string fingerprint = {};                ///< stored as it is, for `run` to know the result by
    std::vector<Warning> warnings = {};          ///< the caller's own, to be stored with the others
    std::vector<std::string> more_batches = {};  ///< further columns, crossed with `batch` or nested
    std::string condition = {};                  ///< the column of a difference under study
    study::Sources made_from = {};               ///< stored like the fingerprint
};

namespace detail {

inline study::IntegrateRequest request_of(const IntegrateJob& job, const Settings& settings) {
    study::Provenance provenance = provenance_of(settings);
    provenance.warnings = job.warnings;
    provenance.fingerprint = job.fingerprint;
    provenance.made_from = job.made_from;
    return {.batch = job.batch,
            .more_batches = job.more_batches,
            .condition = job.condition,
            .options = job.options,
            .output = job.writing.to_write(),
            .sketch_only = job.sketch_only,
            .provenance = std::move(provenance)};
}

}  // namespace detail

/// Returns the summary that is also stored in the result.
inline study::IntegrationSummary integrate_files(const IntegrateJob& job, const Settings& settings = {}) {
    study::IntegrateRequest request = detail::request_of(job, settings);
    detail::require_h5ad(job.output);
    study::check(request);
    const io::ResultFile output = detail::claim_result(job.output, job.inputs);
    const auto to_fit = [&](const MatrixSize& size) {
        return cardec::most_bytes_needed(size, job.inputs.size(), job.options);
    };
    return output.inputs().explaining([&] {
        auto inputs =
            detail::read_inputs(job.inputs, study::DesignColumns::of(job), to_fit, settings, request.provenance);
        const auto result = study::integrate(std::move(inputs), request, job_settings(settings));
        return detail::write_result(output, result, settings);
    });
}

}  // namespace limpid::pipeline
