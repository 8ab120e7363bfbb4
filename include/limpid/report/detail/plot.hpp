#pragma once

// Plots as inline SVG, so that the report needs no script and no network. Sizes are in pixels of a picture that is
// `Plot::width` wide, and that the browser scales.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <limpid/report/detail/axis.hpp>

namespace limpid::report::detail {

/// A place in the units of a plot's axes.
struct Point {
    double x;
    double y;
};

/// A place in the picture, from its top left corner.
struct Pixel {
    double x;
    double y;
};

struct Dot {
    Point at;
    std::string colour;
};

struct Stroke {
    std::string_view colour;
    double thickness;
};

/// The picture's height, and the margins that hold the axes' labels.
struct Frame {
    double height = 300;
    double left = 64;
    double bottom = 42;
};

struct TextStyle {
    std::string_view anchor = "middle";  ///< which part of the text stands at its place: start, middle or end
    Pixel shift = {0, 0};                ///< from that place
    int angle = 0;                       ///< in degrees, clockwise
    std::string_view css = {};
};

/// Each call draws on top of what is there. Titles and labels are HTML.
class Plot {
public:
    static constexpr double width = 560;
    static constexpr double top_margin = 10;
    static constexpr double right_margin = 20;

    Plot(Axis x, Axis y, const Frame& frame = {})
        : x_(with_length(std::move(x))),
          y_(with_length(std::move(y))),
          height_(frame.height),
          left_(frame.left),
          bottom_(frame.height - frame.bottom) {
        draw_ticks();
        draw_axes();
    }

    /// The pixels that a length along x takes, on a linear axis.
    double width_of(double length) const { return pixel_x(length) - pixel_x(0); }

    void text(Point at, std::string_view content, const TextStyle& style) { write(pixel_of(at), content, style); }

    /// To the right of the end of a bar.
    void label_bar(Point end, std::string_view content) {
        constexpr TextStyle after{.anchor = "start", .shift = {.x = 5, .y = half_text_height}};
        text(end, content, after);
    }

    /// In the left margin.
    void label_row(double y, std::string_view content) {
        constexpr TextStyle before{.anchor = "end", .shift = {.x = -6, .y = half_text_height}};
        write({left_, pixel_y(y)}, content, before);
    }

    /// In the bottom margin, small and slanted so that many fit.
    void label_column(double x, std::string_view content) {
        constexpr TextStyle slanted{.anchor = "end", .shift = {3, 10}, .angle = -55, .css = "font-size:10px"};
        write({pixel_x(x), bottom_}, content, slanted);
    }

    /// A straight line, or if it is thick a bar.
    void segment(Point from, Point to, const Stroke& stroke) { draw(pixel_of(from), pixel_of(to), stroke); }

    void line(const std::vector<Point>& points, std::string_view colour) {
        std::string path;
        for (const Point& point : points) path += fmt::format("{:.1f},{:.1f} ", pixel_x(point.x), pixel_y(point.y));
        body_ += fmt::format(R"(<polyline fill="none" stroke-width="2" stroke="{}" points="{}"/>)", colour, path);
    }

    /// A dot is a line of no length with round ends, so that all of one colour make one short path. Many dots are
    /// dealt into layers, so that no colour always lies on top.
    void dots(const std::vector<Dot>& all, double diameter) {
        constexpr std::size_t dots_per_layer = 400;  // fewer would mix the colours better, and need more paths
        const std::size_t layers = 1 + all.size() / dots_per_layer;
        for (std::size_t layer = 0; layer < layers; ++layer) {
            std::map<std::string_view, std::string> paths;
            for (std::size_t i = layer; i < all.size(); i += layers) {
                const Pixel at = pixel_of(all[i].at);
                paths[all[i].colour] += fmt::format("M{:.1f} {:.1f}h0", at.x, at.y);
            }
            for (const auto& [colour, path] : paths) {
                body_ += fmt::format(R"(<path stroke-linecap="round" stroke="{}" stroke-width="{:.1f}" d="{}"/>)",
                                     colour, diameter, path);
            }
        }
    }

    void dot(const Dot& one, double diameter) { dots({one}, diameter); }

    std::string svg() const {
        return fmt::format("<svg viewBox=\"0 0 {:g} {:g}\" role=\"img\" aria-label=\"{} against {}\">{}</svg>\n", width,
                           height_, y_.title, x_.title, body_);
    }

private:
    static constexpr double right = width - right_margin;
    static constexpr double half_text_height = 4;  // SVG places text by its baseline

    /// An axis whose values are all alike still needs a length.
    static Axis with_length(Axis axis) {
        const bool has_length = axis.high > axis.low;
        if (!has_length) axis.high = axis.low + 1;
        return axis;
    }

    double pixel_x(double x) const { return left_ + share_along(x_, x) * (right - left_); }
    double pixel_y(double y) const { return bottom_ + share_along(y_, y) * (top_margin - bottom_); }
    Pixel pixel_of(Point point) const { return {pixel_x(point.x), pixel_y(point.y)}; }

    void draw_ticks() {
        constexpr Stroke grid_line{.colour = "#e9ecf0", .thickness = 1};
        constexpr TextStyle below{.shift = {.x = 0, .y = 15}};
        constexpr TextStyle beside{.anchor = "end", .shift = {.x = -5, .y = half_text_height}};
        for (const double value : ticks_of(x_)) {
            const double x = pixel_x(value);
            draw({x, top_margin}, {x, bottom_}, grid_line);
            write({x, bottom_}, tick_label(value), below);
        }
        for (const double value : ticks_of(y_)) {
            const double y = pixel_y(value);
            draw({left_, y}, {right, y}, grid_line);
            write({left_, y}, tick_label(value), beside);
        }
    }

    void draw_axes() {
        constexpr Stroke axis_line{.colour = "#7b8594", .thickness = 1};
        constexpr TextStyle along_bottom_edge{.shift = {.x = 0, .y = -6}};
        constexpr TextStyle along_left_edge{.shift = {.x = 13, .y = 0}, .angle = -90};
        draw({left_, top_margin}, {left_, bottom_}, axis_line);
        draw({left_, bottom_}, {right, bottom_}, axis_line);
        write({(left_ + right) / 2, height_}, x_.title, along_bottom_edge);
        write({0, (top_margin + bottom_) / 2}, y_.title, along_left_edge);
    }

    void draw(Pixel from, Pixel to, const Stroke& stroke) {
        body_ += fmt::format(R"(<path stroke="{}" stroke-width="{:g}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)",
                             stroke.colour, stroke.thickness, from.x, from.y, to.x, to.y);
    }

    void write(Pixel at, std::string_view content, const TextStyle& style) {
        body_ += fmt::format(
            R"svg(<text transform="translate({:.0f} {:.0f})rotate({})" text-anchor="{}" style="{}">{}</text>)svg",
            at.x + style.shift.x, at.y + style.shift.y, style.angle, style.anchor, style.css, content);
    }

    Axis x_;
    Axis y_;
    double height_;
    double left_;    // the y axis, in pixels from the left edge
    double bottom_;  // the x axis, in pixels from the top edge
    std::string body_;
};

/// Where row i of a table-like plot lies on its y axis: the first is at the top.
inline double row_at(std::size_t i) { return -static_cast<double>(i); }

/// A y axis for so many rows of bars.
inline Axis rows_axis(std::string title, std::size_t rows) {
    constexpr double above = 0.6;  // the first row, in rows; as much is left below the last
    return {.title = std::move(title), .low = 1 - above + row_at(rows), .high = above, .scale = Scale::unmarked};
}

/// The least and the greatest of the values that it is given.
struct Extent {
    double low = INFINITY;
    double high = -INFINITY;

    void include(double value) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    double length() const { return high - low; }
    double middle() const { return (low + high) / 2; }
};

/// The more dots a map has, the smaller they are.
inline double map_dot_diameter(std::size_t n_dots) {
    constexpr double of_one_dot = 200;  // were it not capped; this keeps the area that all dots cover the same
    constexpr double smallest = 2.5;
    constexpr double largest = 7;
    return std::clamp(of_one_dot / std::sqrt(static_cast<double>(n_dots) + 1), smallest, largest);
}

/// A map of dots with no ticks, at one scale in both directions.
inline Plot map_of(const std::vector<Dot>& dots, const std::string& x_title, const std::string& y_title) {
    constexpr Frame frame{.height = 440, .left = 24, .bottom = 24};
    constexpr double aspect =
        (Plot::width - frame.left - Plot::right_margin) / (frame.height - frame.bottom - Plot::top_margin);
    constexpr double reach_by_length = 0.53;  // half, and a margin
    constexpr double least_length = 1e-9;     // for dots that all lie in one place
    Extent x;
    Extent y;
    for (const Dot& dot : dots) {
        x.include(dot.at.x);
        y.include(dot.at.y);
    }
    const double y_reach = reach_by_length * std::max({x.length() / aspect, y.length(), least_length});
    const auto around = [](const std::string& title, const Extent& extent, double reach) -> Axis {
        return {
            .title = title, .low = extent.middle() - reach, .high = extent.middle() + reach, .scale = Scale::unmarked};
    };
    Plot plot(around(x_title, x, aspect * y_reach), around(y_title, y, y_reach), frame);
    plot.dots(dots, map_dot_diameter(dots.size()));
    return plot;
}

}  // namespace limpid::report::detail
