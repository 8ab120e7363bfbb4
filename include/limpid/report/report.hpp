#pragma once

// The report: one HTML page that asks nothing of the network.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <limpid/report/integration_figures.hpp>
#include <limpid/report/sample_figures.hpp>

namespace limpid::report {

struct Contents {
    /// The summaries of `sweep`, each with a "name"; a sample that failed has only that and an "error".
    std::vector<Json> samples = {};
    Json integration = {};  ///< the summary of `integrate`, one with only an "error", or null
    std::optional<IntegrationView> view = {};
};

namespace detail {

/// 2 for a failure, 1 for a warning that casts doubt on the result, else 0.
inline int concern(const Json& summary) {
    if (summary.contains("error")) return 2;
    const Json warnings = summary.value("warnings", Json::array());
    return std::any_of(warnings.begin(), warnings.end(),
                       [](const Json& warning) { return warning["code"] != "emptied_cells"; })
               ? 1
               : 0;
}

inline std::string verdict(const Json& summary) {
    constexpr const char *words[] = {"✓ Looks good", "! Check", "✗ Failed"},
                         *classes[] = {"verdict good", "verdict check", "verdict failed"};
    return element("span", words[concern(summary)], classes[concern(summary)]);
}

inline std::string remarks(const Json& summary) {
    return summary.contains("error") ? element("ul", element("li", text_of(summary["error"], 600)), "warnings")
                                     : warning_list(summary);
}

inline std::string sample_table(const std::vector<Json>& samples) {
    std::string rows =
        "<tr><th>Sample<th>Verdict<th class=n>Cells<th class=n>Doublets<th class=n>Median molecules<th "
        "class=n>Removed<th class=n>Ambient per cell";
    for (const Json& s : samples) {
        rows += concat("<tr><td>", text_of(s["name"], 80), "<td>", verdict(s));
        if (!s.contains("error")) {
            for (const auto& value : {whole(s["cells"]), whole(s["doublets"]), whole(s["median_counts"]),
                                      percent(s["removed"]), whole(s["load"])})
                rows += "<td class=n>" + value;
        }
        if (const std::string said = remarks(s); !said.empty()) rows += "<tr><td><td colspan=6>" + said;
    }
    return element("table", rows);
}

inline std::string settings_table(const std::string& title, const Json& summary) {
    std::string options;
    for (const auto& [name, value] : summary["options"].items()) {
        if (!text_of(value).empty())
            options += concat(options.empty() ? "" : ", ", escaped(name), '=', text_of(value, 200));
    }
    return concat("<tr><th>", title, "<td>limpid ", text_of(summary["version"]), ", seed ", text_of(summary["seed"]),
                  "<br>", element("code", options));
}

}  // namespace detail

/// Figures are drawn for at most 40 samples, the doubtful first, which keeps the page under 10 MB.
inline std::string render(const Contents& contents) {
    constexpr std::size_t most_drawn = 40;
    const Json& integration = contents.integration;
    std::string body = "<h1>limpid report</h1>", settings;
    if (!contents.samples.empty()) body += "<h2>Verdict on each sample</h2>" + detail::sample_table(contents.samples);
    if (!integration.is_null()) {
        const std::string facts = integration.contains("error")
                                      ? ""
                                      : concat(whole(integration["cells"]), " cells of ", integration["batches"].size(),
                                               integration["batches"].size() == 1 ? " batch" : " batches",
                                               " fall into ", text_of(integration["clusters"]), " clusters.");
        body += concat("<h2>Integration</h2>", element("p", detail::verdict(integration) + " &nbsp; " + facts),
                       detail::remarks(integration));
        if (contents.view) body += integration_figures(integration, *contents.view);
        if (!integration.contains("error")) settings += detail::settings_table("Integration", integration);
    }
    std::vector<const Json*> drawn;
    for (const Json& sample : contents.samples) {
        if (!sample.contains("error")) drawn.push_back(&sample);
    }
    if (!drawn.empty())
        body += "<h2>Cleaning</h2>",
            settings += detail::settings_table(concat("Cleaning (", text_of((*drawn[0])["name"], 20), ')'), *drawn[0]);
    if (drawn.size() > most_drawn) {
        std::stable_partition(drawn.begin(), drawn.end(),
                              [](const Json* sample) { return detail::concern(*sample) > 0; });
        body +=
            element("p",
                    concat("Figures are drawn for ", most_drawn, " of the ", drawn.size(),
                           " samples, those with warnings first. <code>limpid sweep --report</code> draws any other."),
                    "aside");
        drawn.resize(most_drawn);
    }
    for (const Json* sample : drawn)
        body +=
            folded(text_of((*sample)["name"], 80), sample_figures(*sample), sample == drawn[0] || drawn.size() <= 4);
    if (!settings.empty()) body += "<h2>Versions, options and seed</h2>" + element("table", settings);
    return concat(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
        "content=\"width=device-width\">"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
        "'unsafe-inline'\"><title>limpid report</title>",
        element("style", style), "</head>", element("body", body), "</html>\n");
}

}  // namespace limpid::report
