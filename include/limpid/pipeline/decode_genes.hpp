#pragma once

// `limpid decode`: denoised values of chosen genes, from a result to a file.

#include <string>
#include <utility>
#include <vector>

#include <limpid/pipeline/cleaned_counts.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/study/decode.hpp>

namespace limpid::pipeline {

/// The files, and the fields of a study::DecodeRequest.
struct DecodeJob {
    Path fitted = {};  ///< a result of `integrate` or `apply`
    Path output = {};
    std::vector<std::string> genes = {};           ///< symbols or ids
    std::vector<std::string> layers = {"counts"};  ///< X gets the first, and each is also written under its own name
};

/// Returns the record that is also stored in the result.
inline study::Record decode_genes(const DecodeJob& job, const Settings& settings = {}) {
    study::DecodeRequest request{.genes = job.genes, .layers = job.layers, .provenance = provenance_of(settings)};
    request.provenance.options["fitted"] = job.fitted.string();
    study::check(request);
    const io::ResultFile output(job.output, {job.fitted});
    return output.inputs().explaining([&] {
        study::Model model = read_model(job.fitted);
        io::Dataset fitted = with_fitted_counts(matrices_of(job.fitted, settings));
        return io::naming(job.fitted, [&] {
            const auto result = study::decode(std::move(fitted), std::move(model), request, job_settings(settings));
            return detail::write_result(output, result, settings);
        });
    });
}

}  // namespace limpid::pipeline
