#pragma once

// Text and numbers as HTML, and the elements that the page is made of. Users' text enters the page only through
// `escaped`; every other function here takes HTML.

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/dataset/format.hpp>

namespace limpid::report::detail {

/// Whether a byte of UTF-8 is the first of its character.
inline bool starts_character(unsigned char byte) {
    constexpr unsigned char top_bits = 0b1100'0000;
    constexpr unsigned char continuation = 0b1000'0000;
    return (byte & top_bits) != continuation;
}

/// Text as it must stand in HTML or SVG, also inside an attribute, cut to `most` characters.
inline std::string escaped(std::string_view text, std::size_t most = 2000) {
    constexpr std::string_view markup = "<>&\"'";
    std::string html;
    std::size_t characters = 0;
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        if (starts_character(byte)) ++characters;
        if (characters > most) return html.append("…");
        if (markup.find(c) != std::string_view::npos) {
            html += fmt::format("&#{};", int{byte});
        } else {
            html += byte < ' ' ? ' ' : c;
        }
    }
    return html;
}

/// 12,345
inline std::string whole(double x) {
    constexpr std::ptrdiff_t group = 3;
    std::string text = fmt::to_string(std::llround(x));
    const std::ptrdiff_t first_digit = text.starts_with('-') ? 1 : 0;
    for (auto at = std::ssize(text) - group; at > first_digit; at -= group) text.insert(at, ",");
    return text;
}

/// A share of 1, in percent.
inline constexpr double in_percent = 100;

/// 12.3%
inline std::string percent(double share) { return fmt::format("{:.1f}%", in_percent * share); }

inline std::string element(std::string_view tag, std::string_view content, std::string_view css_class = {}) {
    if (css_class.empty()) return fmt::format("<{0}>{1}</{0}>\n", tag, content);
    return fmt::format("<{0} class=\"{1}\">{2}</{0}>\n", tag, css_class, content);
}

/// A paragraph in small print.
inline std::string aside(std::string_view content) { return element("p", content, "aside"); }

/// Figures side by side, as many as fit.
inline std::string grid(const std::vector<std::string>& figures) {
    return element("div", fmt::to_string(fmt::join(figures, "")), "grid");
}

struct Figure {
    std::string title;
    std::string picture;
    std::string legend = {};  ///< below the picture
    std::string caption = {};
    bool wide = false;  ///< whether it takes a whole row of its grid
};

inline std::string figure(const Figure& parts) {
    const std::string content = fmt::format("{}{}{}{}", element("h4", parts.title), parts.picture, parts.legend,
                                            element("figcaption", parts.caption));
    return element("figure", content, parts.wide ? "wide" : "");
}

struct LegendItem {
    std::string colour;
    std::string label;
};

inline std::string legend(const std::vector<LegendItem>& items) {
    std::string spans;
    for (const LegendItem& item : items) {
        spans += fmt::format(R"(<span><i style="background:{}"></i>{}</span>)", item.colour, item.label);
    }
    return element("div", spans, "legend");
}

}  // namespace limpid::report::detail
