#pragma once

// The verdict on a sample or an integration, and the remarks that explain it.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <limpid/core/error.hpp>
#include <limpid/report/detail/html.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::report::detail {

/// Every warning does, but that about some cells left without counts: the rest of their sample is sound.
inline bool casts_doubt(const Warning& warning) { return warning.code != "emptied_cells"; }

inline bool is_doubtful(const std::vector<Warning>& warnings) { return std::ranges::any_of(warnings, casts_doubt); }

inline std::string verdict_on(const std::vector<Warning>& warnings) {
    if (is_doubtful(warnings)) return element("span", "! Check", "verdict check");
    return element("span", "✓ Looks good", "verdict good");
}

template <class Summary>
std::string verdict(const study::Outcome<Summary>& outcome) {
    return outcome.failed() ? element("span", "✗ Failed", "verdict failed") : verdict_on(outcome.summary->warnings);
}

/// A list of the error or of the warnings; empty if there is neither.
template <class Summary>
std::string remarks(const study::Outcome<Summary>& outcome) {
    constexpr std::size_t error_length = 600;  // summary.json has all of it
    if (outcome.failed()) return element("ul", element("li", escaped(outcome.error, error_length)), "warnings");
    std::string items;
    for (const Warning& warning : outcome.summary->warnings) {
        items += element("li", fmt::format("{} {}", escaped(warning.message), element("code", escaped(warning.code))));
    }
    return items.empty() ? "" : element("ul", items, "warnings");
}

}  // namespace limpid::report::detail
