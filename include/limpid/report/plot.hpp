#pragma once

// Plots as inline SVG, so that the report needs no script and no network.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <limpid/report/html.hpp>

namespace limpid::report {

/// Okabe and Ito's colours, then Paul Tol's; both sets were chosen for readers with colour blindness.
inline std::string category_colour(std::size_t i) {
    constexpr const char* colours[] = {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00",
                                       "#332288", "#999933", "#882255", "#44aa99", "#ddcc77", "#000000",
                                       "#aa4499", "#117733", "#cc6677", "#88ccee"};
    return colours[i % std::size(colours)];
}

inline const std::string grey = "#a9b1bc";

/// From pale yellow through teal to dark blue, getting darker all the way, in 16 steps.
inline std::string level_colour(double level) {
    constexpr double stops[3][3] = {{240, 228, 140}, {50, 160, 170}, {20, 30, 100}};
    const double along = std::round(std::clamp(level, 0.0, 1.0) * 16) / 8;
    const int from = along < 1 ? 0 : 1;
    const auto channel = [&](int c) {
        return std::lround(stops[from][c] + (along - from) * (stops[from + 1][c] - stops[from][c]));
    };
    return concat("rgb(", channel(0), ',', channel(1), ',', channel(2), ')');
}

/// `labels` are HTML.
inline std::string legend(const std::vector<std::pair<std::string, std::string>>& colours_and_labels) {
    std::string items;
    for (const auto& [colour, label] : colours_and_labels)
        items += concat("<span><i style=\"background:", colour, "\"></i>", label, "</span>");
    return element("div", items, "legend");
}

struct Axis {
    std::string title;
    double low = 0, high = 1;
    bool logarithmic = false, ticked = true;

    double share(double x) const {
        return logarithmic ? std::log(std::max(x, low) / low) / std::log(high / low) : (x - low) / (high - low);
    }

    std::vector<double> ticks() const {
        std::vector<double> values;
        const double decade = std::pow(10, std::floor(std::log10((high - low) / 6))), fit = (high - low) / 6 / decade;
        const double step = logarithmic ? 1 : decade * (fit > 5 ? 10 : fit > 2 ? 5 : fit > 1 ? 2 : 1);
        for (auto i = std::llround(std::ceil((logarithmic ? std::log10(low) : low) / step - 1e-9));
             ticked && values.size() < 20; ++i) {
            const double value = logarithmic ? std::pow(10, i) : static_cast<double>(i) * step;
            if (!(value <= high + 1e-9 * (high - low))) break;
            values.push_back(value);
        }
        return values;
    }
};

struct Point {
    double x, y;
    std::string colour;
};

class Plot {
public:
    static constexpr double width = 560;

    Plot(Axis x, Axis y, double height = 300, double left = 64, double bottom = 42)
        : x_(std::move(x)), y_(std::move(y)), height_(height), left_(left), bottom_(height - bottom) {
        for (Axis* axis : {&x_, &y_}) axis->high = axis->high > axis->low ? axis->high : axis->low + 1;
        const auto label = [](double value) { return std::abs(value) >= 1000 ? whole(value) : concat(value); };
        for (const double value : x_.ticks())
            stroke(px(value), top, px(value), bottom_, "#e9ecf0", 1),
                text(px(value), bottom_ + 15, label(value), "middle");
        for (const double value : y_.ticks())
            stroke(left_, py(value), right, py(value), "#e9ecf0", 1),
                text(left_ - 5, py(value) + 4, label(value), "end");
        stroke(left_, top, left_, bottom_, "#7b8594", 1), stroke(left_, bottom_, right, bottom_, "#7b8594", 1);
        text((left_ + right) / 2, height - 6, x_.title, "middle");
        text(13, (top + bottom_) / 2, y_.title, "middle", -90);
    }

    double px(double x) const { return left_ + x_.share(x) * (right - left_); }
    double py(double y) const { return bottom_ + y_.share(y) * (top - bottom_); }

    /// In pixels; `content` is HTML.
    void text(double x, double y, std::string_view content, std::string_view anchor, int angle = 0,
              std::string_view css = {}) {
        body_ += concat("<text transform=\"translate(", fixed(x, 0), ' ', fixed(y, 0), ")rotate(", angle,
                        ")\" text-anchor=\"", anchor, "\" style=\"", css, "\">", content, "</text>");
    }
    void label_row(double y, std::string_view content) { text(left_ - 6, py(y) + 4, content, "end"); }
    void label_column(double x, std::string_view content) {
        text(px(x) + 3, bottom_ + 10, content, "end", -55, "font-size:10px");
    }

    /// `thickness` is in pixels.
    void segment(double x0, double y0, double x1, double y1, std::string_view colour, double thickness) {
        stroke(px(x0), py(y0), px(x1), py(y1), colour, thickness);
    }

    void line(const std::vector<std::array<double, 2>>& points, std::string_view colour) {
        std::string path;
        for (const auto& [x, y] : points) path += concat(fixed(px(x), 1), ',', fixed(py(y), 1), ' ');
        body_ += concat("<polyline fill=\"none\" stroke-width=\"2\" stroke=\"", colour, "\" points=\"", path, "\"/>");
    }

    /// Drawn in interleaved layers, so that no colour always lies on top.
    void dots(const std::vector<Point>& points, double diameter) {
        const std::size_t layers = 1 + points.size() / 400;
        for (std::size_t layer = 0; layer < layers; ++layer) {
            std::map<std::string_view, std::string> paths;
            for (std::size_t i = layer; i < points.size(); i += layers)
                paths[points[i].colour] += concat('M', fixed(px(points[i].x), 1), ' ', fixed(py(points[i].y), 1), "h0");
            for (const auto& [colour, path] : paths)
                body_ += concat("<path stroke-linecap=\"round\" stroke=\"", colour, "\" stroke-width=\"",
                                fixed(diameter, 1), "\" d=\"", path, "\"/>");
        }
    }

    std::string svg() const {
        return concat("<svg viewBox=\"0 0 ", width, ' ', height_, R"(" role="img" aria-label=")", y_.title, " against ",
                      x_.title, "\">", body_, "</svg>\n");
    }

private:
    static constexpr double top = 10, right = width - 20;

    void stroke(double x0, double y0, double x1, double y1, std::string_view colour, double thickness) {
        body_ += concat("<path stroke=\"", colour, "\" stroke-width=\"", thickness, "\" d=\"M", fixed(x0, 1), ' ',
                        fixed(y0, 1), 'L', fixed(x1, 1), ' ', fixed(y1, 1), "\"/>");
    }

    Axis x_, y_;
    double height_, left_, bottom_;
    std::string body_;
};

/// A map of points with no scale, the same in both directions.
inline Plot scatter(const std::vector<Point>& points, const std::string& x_title, const std::string& y_title) {
    constexpr double height = 440, aspect = (Plot::width - 44) / (height - 34);
    double low[] = {INFINITY, INFINITY}, high[] = {-INFINITY, -INFINITY};
    for (const Point& p : points)
        low[0] = std::min(low[0], p.x), high[0] = std::max(high[0], p.x), low[1] = std::min(low[1], p.y),
        high[1] = std::max(high[1], p.y);
    const double reach = 0.53 * std::max({(high[0] - low[0]) / aspect, high[1] - low[1], 1e-9}),
                 x = (low[0] + high[0]) / 2, y = (low[1] + high[1]) / 2;
    Plot plot({x_title, x - aspect * reach, x + aspect * reach, false, false},
              {y_title, y - reach, y + reach, false, false}, height, 24, 24);
    plot.dots(points, std::clamp(200 / std::sqrt(static_cast<double>(points.size()) + 1), 2.5, 7.0));
    return plot;
}

}  // namespace limpid::report
