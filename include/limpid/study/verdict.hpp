#pragma once

// The verdict on a study, from what its steps measured.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/dataset/strings.hpp>
#include <limpid/study/detail/judge_design.hpp>
#include <limpid/study/detail/judge_integration.hpp>
#include <limpid/study/detail/judge_samples.hpp>
#include <limpid/study/detail/judge_warnings.hpp>
#include <limpid/study/finding_words.hpp>
#include <limpid/study/findings.hpp>
#include <limpid/study/integration_view.hpp>
#include <limpid/study/measure_samples.hpp>
#include <limpid/study/summaries.hpp>
#include <limpid/study/topics.hpp>

namespace limpid::study {
namespace detail {

/// Higher for worse: by grade, and within one measure by how far the value lies past its bound or the other samples.
inline auto gravity_of(const Finding& finding) {
    const std::optional<double> passed = finding.bound ? finding.bound : finding.others;
    const double excess = finding.value && passed ? std::abs(*finding.value - *passed) : 0;
    return std::tuple(finding.grade, -static_cast<int>(finding.measure), finding.bound.has_value(), excess);
}

/// "'a', 'b' and the integration": those whose worst finding has that grade.
inline std::string those_graded(const Verdict& verdict, Grade grade) {
    constexpr std::size_t most_named = 6;  // the findings name the rest
    std::vector<std::string> seen;
    std::vector<std::string> samples;
    bool integration = false;
    for (const Finding& finding : verdict.findings) {
        if (finding.grade < grade) break;
        if (!io::add_once(seen, finding.sample) || finding.grade != grade) continue;
        if (finding.sample.empty()) integration = true;
        if (!finding.sample.empty()) samples.push_back(finding.sample);
    }
    if (samples.empty()) return integration ? "the integration" : "";
    return io::listed(samples, most_named) + (integration ? " and the integration" : "");
}

/// Of a verdict whose findings are in order.
inline std::string verdict_text(const Verdict& verdict) {
    if (verdict.findings.empty()) return "Nothing was measured.";
    if (verdict.grade == Grade::good) return "Every measure lies within its bounds.";
    if (verdict.grade == Grade::unknown) return "All that could be measured lies within its bounds.";
    const std::string bad = those_graded(verdict, Grade::bad);
    const std::string doubtful = those_graded(verdict, Grade::check);
    std::vector<std::string> sentences;
    if (!bad.empty()) sentences.push_back(fmt::format("Not fit for use as it is: {}.", bad));
    if (!doubtful.empty()) sentences.push_back(fmt::format("Look closer at {}.", doubtful));
    return fmt::to_string(fmt::join(sentences, " "));
}

inline void add_integration(const IntegrationOutcome& outcome, const IntegrationView* shown, Verdict& verdict) {
    if (!outcome.summary) {
        verdict.findings.push_back(failure_of("", outcome.error));
        return;
    }
    const std::vector<Warning>& warnings = outcome.summary->warnings;
    if (shown != nullptr) {
        judge_integration(shown->for_verdict, has_warning(warnings, "batch_apart"), verdict.findings);
        judge_design(shown->for_verdict.design, verdict.findings);
    } else {
        verdict.findings.push_back({.measure = Measure::mixing, .text = "The integrated cells were not looked at."});
    }
    add_warnings(warnings, {}, verdict);
}

}  // namespace detail

/// Any part may be left out. Where no cleaned `samples` are given, those that the integration's view has are judged.
template <class = void>
Verdict judge(const std::vector<SampleOutcome>& samples, const std::optional<IntegrationOutcome>& integration = {},
              const IntegrationView* shown = nullptr) {
    Verdict verdict;
    detail::judge_samples(detail::measure_cleaned(samples), verdict.findings);
    if (samples.empty() && shown != nullptr && integration && integration->summary) {
        detail::judge_samples(detail::measure_integrated(shown->samples, integration->summary->genes),
                              verdict.findings);
        for (const SampleProfile& sample : shown->samples) {
            detail::add_warnings(sample.warnings, {sample.name}, verdict);
        }
    }
    for (const SampleOutcome& sample : samples) detail::add_remarks(sample, verdict);
    if (integration) detail::add_integration(*integration, shown, verdict);

    std::ranges::stable_sort(verdict.findings, std::greater(), detail::gravity_of);
    if (!verdict.findings.empty()) verdict.grade = verdict.findings.front().grade;
    verdict.text = detail::verdict_text(verdict);
    return verdict;
}

}  // namespace limpid::study
