#pragma once

// The page's style sheet, and the colours of its figures.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace limpid::report::detail {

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

/// Okabe and Ito's colours, then Paul Tol's; both sets were chosen for readers with colour blindness.
inline constexpr std::array category_colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
                                             "#332288", "#999933", "#882255", "#44aa99", "#ddcc77", "#000000",
                                             "#aa4499", "#117733", "#cc6677", "#88ccee"};

inline constexpr const char* blue = category_colours[0];
inline constexpr const char* orange = category_colours[1];
inline constexpr const char* sky_blue = category_colours[4];
inline constexpr const char* grey = "#a9b1bc";  ///< of what is empty, missing or only there for comparison
inline constexpr const char* pale_grey = "#d5dae1";

/// The colours repeat.
inline const char* category_colour(std::size_t i) { return category_colours[i % category_colours.size()]; }

/// From pale yellow at 0 through teal to dark blue at 1, getting darker all the way.
inline std::string level_colour(double level) {
    constexpr double stops[3][3] = {{240, 228, 140}, {50, 160, 170}, {20, 30, 100}};  // red, green and blue
    constexpr double steps = 16;  // few, since the dots of one colour are written as one path
    const double along = std::round(std::clamp(level, 0.0, 1.0) * steps) / (steps / 2);  // from 0 to 2
    const int from = along < 1 ? 0 : 1;
    const auto channel = [&](int c) {
        return std::lround(stops[from][c] + (along - from) * (stops[from + 1][c] - stops[from][c]));
    };
    return fmt::format("rgb({},{},{})", channel(0), channel(1), channel(2));
}

}  // namespace limpid::report::detail
