#pragma once

// The figures of one cleaned sample, from the summary that `sweep` stores.

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <limpid/report/plot.hpp>

namespace limpid::report {

namespace detail {

inline std::string rank_curve(const Json& summary) {
    const Json& curve = summary["plots"]["rank_curve"];
    if (curve.empty()) return "";
    Plot plot({"Barcode rank", 1, 1.3 * curve.back()[0].get<double>(), true},
              {"Molecules", 1, 1.5 * curve[0][1].get<double>(), true});
    std::vector<Point> points;
    std::vector<std::array<double, 2>> line;
    for (const Json& step : curve) {
        points.push_back({step[0], step[1],
                          step[2] >= 0.95  ? category_colour(0)
                          : step[2] > 0.02 ? category_colour(1)
                                           : grey});
        line.push_back({points.back().x, points.back().y});
    }
    plot.line(line, "#d5dae1");
    plot.dots(points, 5);
    return figure(
        "Cell calls",
        plot.svg() + legend({{category_colour(0), "cells"}, {category_colour(1), "some are cells"}, {grey, "empty"}}),
        "Cells should end near the foot of the first steep fall.");
}

inline std::string removed_by_cell(const Json& summary) {
    const auto bins = summary["plots"]["removed_histogram"].get<std::vector<double>>();
    std::size_t used = bins.size();
    while (used > 10 && bins[used - 1] == 0) --used;
    const double step = 100.0 / static_cast<double>(bins.size());
    Plot plot({"Molecules removed from the cell (%)", 0, step * static_cast<double>(used)},
              {"Cells", 0, 1.05 * *std::max_element(bins.begin(), bins.end())});
    for (std::size_t b = 0; b < used; ++b) {
        const double x = step * (static_cast<double>(b) + 0.5);
        plot.segment(x, 0, x, bins[b], category_colour(0), 0.9 * (plot.px(step) - plot.px(0)));
    }
    return figure("Contamination by cell", plot.svg(),
                  "A tail to the right is mostly small cells, of which the same soup is a larger share.");
}

/// A plot with a labelled row for each of the first items.
inline Plot rows_plot(const Json& items, std::size_t rows, const char* key, const std::string& x_title, double most,
                      const std::string& y_title) {
    Plot plot({x_title, 0, most}, {y_title, 0.4 - static_cast<double>(rows), 0.6, false, false},
              std::max(300.0, 52 + 15.0 * static_cast<double>(rows)), 140);
    for (std::size_t i = 0; i < rows; ++i) plot.label_row(-static_cast<double>(i), text_of(items[i][key], 16));
    return plot;
}

inline std::string removed_by_type(const Json& summary) {
    const Json& types = summary["types"];
    const std::size_t rows = std::min<std::size_t>(types.size(), 16);
    double most = 0.01;
    for (std::size_t k = 0; k < rows; ++k) most = std::max(most, types[k]["high"].get<double>());
    Plot plot = rows_plot(types, rows, "name", "Molecules removed from the cell (%)", 105 * most, "Cell type");
    for (std::size_t k = 0; k < rows; ++k) {
        const double y = -static_cast<double>(k);
        plot.segment(100 * types[k]["low"].get<double>(), y, 100 * types[k]["high"].get<double>(), y,
                     category_colour(4), 4);
        plot.dots({{100 * types[k]["removed"].get<double>(), y, category_colour(0)}}, 9);
    }
    return figure("Contamination by type", plot.svg(),
                  concat("The median and the middle 80% of cells",
                         rows < types.size() ? concat(", in the largest of ", types.size(), " types.") : "."));
}

inline std::string most_removed(const Json& summary) {
    const Json& genes = summary["most_removed"];
    if (genes.empty()) return "";
    double most = 0.01;
    for (const Json& gene : genes) most = std::max(most, gene["share"].get<double>());
    Plot plot =
        rows_plot(genes, genes.size(), "gene", "The gene's molecules removed (%)", std::min(120 * most, 118.0), "Gene");
    for (std::size_t g = 0; g < genes.size(); ++g) {
        const double y = -static_cast<double>(g), share = 100 * genes[g]["share"].get<double>();
        plot.segment(0, y, share, y, category_colour(0), 10);
        plot.text(plot.px(share) + 5, plot.py(y) + 4, whole(genes[g]["molecules"]), "start");
    }
    return figure(
        "Genes most removed", plot.svg(),
        "Ranked by the molecules removed (the number at each bar) and, more heavily, by their share of the gene.");
}

/// Each value is {share of cells, mean count} before, then the same after.
inline std::string marker_dots(const Json& summary, bool after) {
    const Json &genes = summary["plots"]["markers"]["genes"], &values = summary["plots"]["markers"]["values"];
    if (genes.empty()) return "";
    const auto rows = static_cast<double>(values.size()), columns = static_cast<double>(genes.size());
    Plot plot({"Marker gene", -0.7, columns - 0.3, false, false}, {"Cell type", 0.3 - rows, 0.7, false, false},
              130 + 17 * rows, 110, 105);
    for (std::size_t k = 0; k < values.size(); ++k)
        plot.label_row(-static_cast<double>(k), text_of(summary["types"][k]["name"], 12));
    for (std::size_t g = 0; g < genes.size(); ++g) {
        plot.label_column(static_cast<double>(g), text_of(genes[g], 16));
        double highest = 1e-9;
        for (const Json& row : values) highest = std::max(highest, row[g][1].get<double>());
        for (std::size_t k = 0; k < values.size(); ++k) {
            const double share = values[k][g][after ? 2 : 0], mean = values[k][g][after ? 3 : 1];
            if (share > 0.005)
                plot.dots({{static_cast<double>(g), -static_cast<double>(k),
                            level_colour(std::log1p(mean) / std::log1p(highest))}},
                          std::min(15.0, 420 / columns) * std::sqrt(share));
        }
    }
    return figure(after ? "Markers after cleaning" : "Markers before cleaning", plot.svg(),
                  after ? "Pale dots should vanish and dark ones stay. A dark dot that shrank or faded means that too "
                          "much was removed."
                        : "A dot's area is the share of cells with the gene. Darker means a higher mean count, against "
                          "the gene's highest.");
}

inline std::string removed_over_space(const Json& summary) {
    const Json places = summary["plots"].value("space", Json::array());
    if (places.empty()) return "";
    std::vector<double> shares;
    for (const Json& place : places) shares.push_back(place[2]);
    std::sort(shares.begin(), shares.end());
    const double top = std::max(shares[shares.size() * 95 / 100], 0.01);
    std::vector<Point> points;
    for (const Json& place : places)
        points.push_back({place[0], -place[1].get<double>(), level_colour(place[2].get<double>() / top)});
    return figure("Contamination over space",
                  scatter(points, "x", "y").svg() + legend({{level_colour(0), "0%"},
                                                            {level_colour(0.5), percent(top / 2)},
                                                            {level_colour(1), percent(top) + " or more"}}),
                  "The share of molecules removed from each spot.");
}

}  // namespace detail

inline std::string sample_figures(const Json& summary) {
    return element(
        "div",
        concat(detail::rank_curve(summary), detail::removed_by_cell(summary), detail::removed_by_type(summary),
               detail::most_removed(summary), detail::marker_dots(summary, false), detail::marker_dots(summary, true),
               detail::removed_over_space(summary)),
        "grid");
}

}  // namespace limpid::report
