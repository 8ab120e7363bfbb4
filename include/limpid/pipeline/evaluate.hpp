#pragma once

// `limpid evaluate`: a result's scores against known cell types.

#include <string>

#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/study/evaluate.hpp>

namespace limpid::pipeline {

/// Scores up to 30,000 cells of a result of `integrate` or `apply` against the types in a column of its obs.
inline study::Evaluation evaluate(const Path& result, const std::string& column, const Settings& settings = {}) {
    return io::Watch({result}).during([&] {
        const study::Model model = read_model(result);
        return study::evaluate(read_result(result, settings), model, column, job_settings(settings));
    });
}

}  // namespace limpid::pipeline
