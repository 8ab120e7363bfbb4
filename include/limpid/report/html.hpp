#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <limpid/core/error.hpp>

namespace limpid::report {

using Json = nlohmann::json;

/// Text as it must stand in HTML or SVG, cut to `most` characters.
inline std::string escaped(std::string_view text, std::size_t most = 2000) {
    std::string out;
    std::size_t characters = 0;
    for (const char c : text) {
        if ((c & 0xc0) != 0x80 && ++characters > most) return out + "…";
        const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
        special ? out += concat("&#", +c, ';') : out += c >= 0 && c < ' ' ? ' ' : c;
    }
    return out;
}

/// A string without its quotes, or any other value as JSON.
inline std::string text_of(const Json& value, std::size_t most = 2000) {
    return escaped(
        value.is_string() ? value.get<std::string>() : value.dump(-1, ' ', false, Json::error_handler_t::replace),
        most);
}

/// 12,345
inline std::string whole(double x) {
    std::string digits = std::to_string(std::llround(x));
    for (auto at = static_cast<std::ptrdiff_t>(digits.size()) - 3; at > (x < 0 ? 1 : 0); at -= 3)
        digits.insert(at, ",");
    return digits;
}

inline std::string fixed(double x, int decimals) { return concat(std::fixed, std::setprecision(decimals), x); }
inline std::string percent(double share) { return fixed(100 * share, 1) + '%'; }

/// `content` is HTML.
inline std::string element(std::string_view tag, std::string_view content, std::string_view css_class = {}) {
    return concat('<', tag, css_class.empty() ? "" : concat(" class=\"", css_class, '"'), '>', content, "</", tag,
                  ">\n");
}

inline std::string figure(std::string_view title, std::string_view picture, std::string_view caption,
                          std::string_view css_class = {}) {
    return element("figure", concat(element("h4", title), picture, element("figcaption", caption)), css_class);
}

inline std::string folded(std::string_view title, std::string_view content, bool open = false) {
    return concat(open ? "<details open>" : "<details>", element("summary", title), content, "</details>\n");
}

inline std::string warning_list(const Json& summary) {
    std::string items;
    for (const Json& warning : summary.value("warnings", Json::array()))
        items += element("li", text_of(warning["message"]) + ' ' + element("code", text_of(warning["code"])));
    return items.empty() ? "" : element("ul", items, "warnings");
}

inline constexpr std::string_view style = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1200px;margin:0 auto;padding:16px 24px 60px}
h1{margin:8px 0 0}h2{margin-top:36px;border-bottom:1px solid #d5dae1}h4{margin:0 0 4px}
table{border-collapse:collapse;width:100%}th,td{padding:5px 10px;text-align:left;vertical-align:top;border-bottom:1px solid #e6e9ee;overflow-wrap:anywhere}
th{white-space:nowrap}.n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}
.verdict{font-weight:600;white-space:nowrap}.good{color:#0060a0}.check{color:#9a5b00}.failed{color:#b03000}
.warnings{margin:0;padding:6px 10px 6px 26px;background:#fff6e3;border-radius:4px}code{color:#5a6472;font-size:12px}
.grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,460px),1fr));gap:20px 28px;margin:14px 0}
figure{margin:0}.wide{grid-column:1/-1}figcaption,.aside{color:#5a6472;font-size:13px}
svg{width:100%;height:auto;display:block}svg text{font-size:12px;fill:#333c49}
summary{cursor:pointer;font-weight:600;font-size:17px;margin-top:14px}
.legend span{display:inline-block;margin-right:12px;font-size:13px}.legend i{display:inline-block;width:11px;height:11px;border-radius:6px;margin-right:4px}
.bar{display:flex;height:16px;min-width:180px}.bar i{border-right:1px solid #fff}
)";

}  // namespace limpid::report
