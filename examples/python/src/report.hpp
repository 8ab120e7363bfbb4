#pragma once

// limpid.report

#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <limpid/io/output.hpp>
#include <limpid/pipeline/own_files.hpp>
#include <limpid/report/report.hpp>
#include <limpid/study/earlier_sweeps.hpp>
#include <limpid/study/topics.hpp>
#include <limpid/study/view_of_integration.hpp>

#include "embed.hpp"

namespace python {

/// The page, and its verdict in lines of plain text.
struct Page {
    std::string html;
    std::vector<std::string> verdict;
};

inline bool is_result_of(const Input& input, const char* command) {
    return input.root.has("uns/limpid/command") && Store::text(input.root["uns/limpid/command"]) == command;
}

template <class Summary>
Summary summary_of(const Job& job, const Input& result) {
    return io::naming(result.source, [&] { return pipeline::summary_in<Summary>(job.store(), result.root); });
}

/// Of those inputs that are results of `sweep`.
inline std::vector<study::SampleOutcome> sweeps_among(const Job& job, const std::vector<Input>& inputs) {
    std::vector<study::SampleOutcome> sweeps;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!is_result_of(inputs[i], "sweep")) continue;
        sweeps.push_back({study::input_name(inputs[i].name, i), summary_of<study::SweepSummary>(job, inputs[i])});
    }
    return sweeps;
}

/// Those that were given as batch and condition, and that obs still has.
inline std::vector<std::string> design_columns(const study::Record& record, const io::Table& obs) {
    std::istringstream names(
        fmt::format("{},{}", record.options.value("batch", ""), record.options.value("condition", "")));
    std::vector<std::string> columns;
    for (std::string name; std::getline(names, name, ',');) {
        if (obs.find(name) != nullptr) columns.push_back(name);
    }
    return columns;
}

inline limpid::report::Contents contents_of_integration(const Job& job, const Input& result,
                                                        std::vector<std::string> colours) {
    const auto summary = summary_of<study::IntegrationSummary>(job, result);
    io::Dataset cells = job.read_cells(result);
    for (const std::string& name : colours) cells.obs.at(name);
    if (colours.empty()) colours = design_columns(summary, cells.obs);
    const study::Settings settings = pipeline::job_settings(job.settings());
    return {.integration = study::IntegrationOutcome{.summary = summary},
            .view = study::view_of_integration(std::move(cells), model_of(job, result), colours, settings)};
}

/// `given` holds results of `sweep`, or one of `integrate`. `given_inputs` are what that one was made from.
inline Page report(Job& job, nb::handle given, nb::handle given_inputs) {
    const std::vector<Input> results = job.add_inputs(given);
    const std::vector<Input> inputs = job.add_inputs(given_inputs);
    std::vector<std::string> colours;
    job.keywords().read("color", colours);
    return job.run([&] {
        limpid::report::Contents contents;
        if (results.size() == 1 && is_result_of(results[0], "integrate")) {
            contents = contents_of_integration(job, results[0], colours);
            study::add_sweeps(contents.view->samples, sweeps_among(job, inputs));
        } else {
            contents.samples = sweeps_among(job, results);
            expect(!results.empty() && contents.samples.size() == results.size(),
                   "a report is of results of `limpid sweep`, or of one result of `limpid integrate`");
            expect(colours.empty() && inputs.empty(), "--color and --inputs are for a result of `limpid integrate`");
        }
        contents.verdict = limpid::report::verdict_of(contents);
        return Page{limpid::report::render(contents), study::lines_of(*contents.verdict)};
    });
}

/// The file of a report. It is claimed before the long work, and replaces nothing but another report.
class ReportFile {
public:
    explicit ReportFile(const std::string& path) : output_(std::make_unique<io::Output>(path)) {
        pipeline::require_replaceable(path, pipeline::is_report);
    }

    void write(const std::string& html) const { io::write_text(*output_, html); }

    /// Removes what has not been written whole.
    void close() { output_.reset(); }

private:
    std::unique_ptr<io::Output> output_;
};

}  // namespace python
