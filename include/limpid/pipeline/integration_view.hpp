#pragma once

// What the report shows of an integrated file.

#include <cstddef>
#include <string>
#include <vector>

#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/inputs.hpp>
#include <limpid/pipeline/results.hpp>
#include <limpid/study/earlier_sweeps.hpp>
#include <limpid/study/view_of_integration.hpp>

namespace limpid::pipeline {

/// The maps are coloured by batch, by cluster and by up to ten `columns`.
inline study::IntegrationView view_of_integration(const Path& result, const std::vector<std::string>& columns,
                                                  const Settings& settings) {
    return io::Watch({result}).during([&] {
        const study::Model model = read_model(result);
        return study::view_of_integration(read_result(result, settings), model, columns, job_settings(settings));
    });
}

/// The summaries of those inputs that are results of `sweep`, each under its input's name: see study::add_sweeps.
inline std::vector<study::SampleOutcome> sweeps_of(const std::vector<Input>& inputs) {
    const std::vector<std::string> names = detail::input_names(inputs);
    std::vector<study::SampleOutcome> sweeps;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        try {
            sweeps.push_back({.name = names[i], .summary = read_summary<study::SweepSummary>(inputs[i].path)});
        } catch (const InputError&) {
            continue;  // any other matrix
        }
    }
    return sweeps;
}

}  // namespace limpid::pipeline
