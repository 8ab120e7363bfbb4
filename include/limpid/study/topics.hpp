#pragma once

// A verdict's findings gathered by what they measure, so that the list is as short for forty samples as for three. The
// report and the terminal both show these.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/dataset/strings.hpp>
#include <limpid/study/finding_words.hpp>
#include <limpid/study/findings.hpp>

namespace limpid::study {

/// One measure, or one kind of warning, over all samples or batches. Its texts may hold users' names.
struct Topic {
    Measure measure = Measure::cells;
    Grade grade = Grade::unknown;  ///< the worst
    std::string title = {};
    std::string values = {};                ///< "2.1% to 46%"; empty if there are none
    std::vector<std::string> remarks = {};  ///< on what is not good, the worst first, each after its subjects
    std::vector<std::string> advice = {};
};

namespace detail {

/// The sample, library, batch or column; empty if it is of the whole integration.
inline std::string subject_of(const Finding& finding) {
    if (!finding.library.empty()) return fmt::format("{}, library {}", finding.sample, finding.library);
    return finding.sample.empty() && finding.measure != Measure::warning ? finding.group : finding.sample;
}

inline std::string range_text(const std::vector<const Finding*>& findings) {
    std::vector<double> values;
    for (const Finding* finding : findings) {
        if (finding->value) values.push_back(*finding->value);
    }
    if (values.empty()) return "";
    const std::string least = value_text(findings[0]->measure, std::ranges::min(values));
    const std::string most = value_text(findings[0]->measure, std::ranges::max(values));
    return least == most ? least : fmt::format("{} to {}", least, most);
}

/// Names the subjects of a remark, unless they are all that there are.
inline std::string subjects_text(const std::vector<std::string>& subjects, const Verdict& verdict) {
    constexpr std::size_t most_named = 4;
    const auto are_all_with = [&](Measure measure) {
        std::vector<std::string> all;
        for (const Finding& finding : verdict.findings) {
            if (finding.measure == measure) all.push_back(subject_of(finding));
        }
        return all.size() > 1 && std::ranges::is_permutation(all, subjects);
    };
    if (are_all_with(Measure::cells)) return "Each sample";
    return are_all_with(Measure::mixing) ? "Each batch" : io::listed(subjects, most_named);
}

/// Subjects of which the same is said share a remark. Past the first few remarks, they are only named.
inline std::vector<std::string> remarks_of(const std::vector<const Finding*>& findings, const Verdict& verdict) {
    constexpr std::size_t most_remarks = 4;
    constexpr std::size_t most_named = 40;  // after the last
    std::vector<std::string> texts;
    std::vector<std::vector<std::string>> subjects(most_remarks);
    std::vector<std::string> further;
    for (const Finding* finding : findings) {
        if (finding->text.empty()) continue;
        if (texts.size() < most_remarks) io::add_once(texts, finding->text);
        const auto place = static_cast<std::size_t>(std::ranges::find(texts, finding->text) - texts.begin());
        const std::string subject = subject_of(*finding);
        if (place < texts.size() && !subject.empty()) subjects[place].push_back(subject);
        if (place == texts.size() && finding->grade != Grade::unknown) further.push_back(subject);
    }
    for (std::size_t i = 0; i < texts.size(); ++i) {
        if (!subjects[i].empty()) texts[i] = fmt::format("{}: {}", subjects_text(subjects[i], verdict), texts[i]);
    }
    if (!further.empty()) texts.push_back(fmt::format("Also {}.", io::listed(further, most_named)));
    return texts;
}

/// The `findings` are of one topic, the worst first.
inline Topic topic_of(const std::vector<const Finding*>& findings, const Verdict& verdict) {
    const Finding& worst = *findings.front();
    Topic topic{.measure = worst.measure,
                .grade = worst.grade,
                .title = std::string(title_of(worst.measure)),
                .values = range_text(findings),
                .remarks = remarks_of(findings, verdict)};
    if (worst.measure == Measure::warning) topic.title += fmt::format(" {}", worst.group);
    for (const Finding* finding : findings) {
        if (!finding->advice.empty()) io::add_once(topic.advice, finding->advice);
    }
    return topic;
}

}  // namespace detail

/// The worst first.
inline std::vector<Topic> topics_of(const Verdict& verdict) {
    std::vector<std::vector<const Finding*>> gathered;
    for (const Finding& finding : verdict.findings) {
        const auto own = std::ranges::find_if(gathered, [&](const auto& alike) {
            const Finding& first = *alike.front();
            return first.measure == finding.measure &&
                   (first.measure != Measure::warning || first.group == finding.group);
        });
        (own == gathered.end() ? gathered.emplace_back() : *own).push_back(&finding);
    }
    std::vector<Topic> topics;
    topics.reserve(gathered.size());
    for (const auto& findings : gathered) topics.push_back(detail::topic_of(findings, verdict));
    return topics;
}

/// The verdict as plain text, with only the topics that are not good.
inline std::vector<std::string> lines_of(const Verdict& verdict) {
    std::vector<std::string> lines{fmt::format("Verdict: {}. {}", headline_of(verdict.grade), verdict.text)};
    for (const Topic& topic : topics_of(verdict)) {
        if (topic.grade == Grade::good) continue;
        lines.push_back(fmt::format("  [{}] {}", key_of(topic.grade), topic.title));
        for (const std::string& remark : topic.remarks) lines.push_back(fmt::format("    {}", remark));
        for (const std::string& advice : topic.advice) lines.push_back(fmt::format("    -> {}", advice));
    }
    return lines;
}

}  // namespace limpid::study
