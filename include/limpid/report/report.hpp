#pragma once

// The report: one HTML page that asks nothing of the network.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/report/detail/folded_sections.hpp>
#include <limpid/report/detail/html.hpp>
#include <limpid/report/detail/integration_figures.hpp>
#include <limpid/report/detail/overview.hpp>
#include <limpid/report/detail/style.hpp>
#include <limpid/report/detail/verdicts.hpp>
#include <limpid/study/findings.hpp>
#include <limpid/study/integration_view.hpp>
#include <limpid/study/summaries.hpp>
#include <limpid/study/verdict.hpp>

namespace limpid::report {

/// What a report is about. Any part may be left out.
struct Contents {
    std::vector<study::SampleOutcome> samples = {};
    std::optional<study::IntegrationOutcome> integration = {};
    std::optional<study::IntegrationView> view = {};  ///< for the integration's figures
    std::optional<study::Verdict> verdict = {};       ///< on all of that; by default what study::judge finds
};

/// The verdict that the page opens with.
inline study::Verdict verdict_of(const Contents& contents) {
    if (contents.verdict) return *contents.verdict;
    return study::judge(contents.samples, contents.integration, contents.view ? &*contents.view : nullptr);
}

namespace detail {

/// Null if there was no integration, or it failed.
inline const study::IntegrationSummary* integration_of(const Contents& contents) {
    return contents.integration && contents.integration->summary ? &*contents.integration->summary : nullptr;
}

/// The size of the study in a line.
inline std::string study_facts(const Contents& contents) {
    std::vector<std::string> facts;
    if (!contents.samples.empty()) facts.push_back(counted(contents.samples.size(), "sample", "samples"));
    if (const study::IntegrationSummary* summary = integration_of(contents)) {
        facts.push_back(fmt::format("{} in {}", counted(summary->cells, "cell", "cells"),
                                    counted(summary->batches.size(), "batch", "batches")));
        facts.push_back(counted(summary->clusters, "cluster", "clusters"));
    }
    return aside(fmt::to_string(fmt::join(facts, " · ")));
}

/// All that stands under the verdict.
inline std::string evidence(const Contents& contents, const study::Verdict& verdict) {
    const study::IntegrationSummary* integration = integration_of(contents);
    const study::IntegrationView none;
    const study::IntegrationView& shown = contents.view ? *contents.view : none;
    const std::vector<SampleRow> rows = sample_rows(contents.samples, shown.samples, verdict);
    const std::string maps = integration != nullptr && contents.view ? integration_sections(*integration, shown) : "";
    return fmt::format("{}{}{}{}", overview_section(rows), maps, cleaning_section(rows),
                       methods_section(contents.samples, integration));
}

}  // namespace detail

/// The whole page. docs/report.md says what is on it.
template <class = void>
std::string render(const Contents& contents) {
    // The policy has the browser refuse any script or request, should users' text ever escape into the markup.
    constexpr std::string_view head =
        R"(<meta charset="utf-8"><meta name="viewport" content="width=device-width">)"
        R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">)"
        "<title>limpid report</title>";
    const study::Verdict verdict = verdict_of(contents);
    const std::string body = fmt::format("<h1>limpid report</h1>{}{}{}", detail::study_facts(contents),
                                         detail::verdict_section(verdict), detail::evidence(contents, verdict));
    return fmt::format("<!doctype html>\n<html lang=\"en\"><head>{}{}</head>{}</html>\n", head,
                       detail::element("style", fmt::format("{}{}", detail::style, detail::verdict_style)),
                       detail::element("body", body));
}

}  // namespace limpid::report
