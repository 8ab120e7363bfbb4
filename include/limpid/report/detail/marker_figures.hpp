#pragma once

// The dot plots of a sample's markers, before and after cleaning.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <limpid/report/detail/html.hpp>
#include <limpid/report/detail/plot.hpp>
#include <limpid/report/detail/style.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::report::detail {

/// A row for each type and a column for each gene, with neither labels nor dots yet.
inline Plot marker_grid(const study::MarkerDots& markers) {
    constexpr double beyond_first = 0.7;   // in rows or columns: room for the largest dot
    constexpr double short_of_next = 0.3;  // the same room beyond the last
    constexpr double fixed_height = 130;
    constexpr double row_height = 17;
    const auto rows = static_cast<double>(markers.values.size());
    const auto columns = static_cast<double>(markers.genes.size());
    return {{.title = "Marker gene", .low = -beyond_first, .high = columns - short_of_next, .scale = Scale::unmarked},
            {.title = "Cell type", .low = short_of_next - rows, .high = beyond_first, .scale = Scale::unmarked},
            {.height = fixed_height + row_height * rows, .left = 110, .bottom = 105}};
}

/// The gene's highest mean in any type before cleaning. It sets the colours of both plots, so that they compare.
inline double highest_mean(const study::MarkerDots& markers, std::size_t gene) {
    constexpr double least = 1e-9;  // it is divided by
    double highest = least;
    for (const auto& row : markers.values) highest = std::max(highest, row[gene].before.mean);
    return highest;
}

/// MarkerDot::before or MarkerDot::after.
using BeforeOrAfter = study::Expression study::MarkerDot::*;

inline void draw_marker(Plot& plot, const study::MarkerDots& markers, std::size_t gene, BeforeOrAfter when) {
    constexpr double least_share = 0.005;     // a smaller dot would be about a pixel wide, or less
    constexpr double largest_diameter = 15;   // fits in a row
    constexpr double width_of_columns = 420;  // all together
    const double full_diameter =
        std::min(largest_diameter, width_of_columns / static_cast<double>(markers.genes.size()));
    const double darkest = std::log1p(highest_mean(markers, gene));
    for (std::size_t k = 0; k < markers.values.size(); ++k) {
        const study::Expression& expression = markers.values[k][gene].*when;
        if (expression.share <= least_share) continue;
        const Point at{static_cast<double>(gene), row_at(k)};
        plot.dot({at, level_colour(std::log1p(expression.mean) / darkest)},
                 full_diameter * std::sqrt(expression.share));
    }
}

inline Plot marker_plot(const study::MarkerDots& markers, const std::vector<study::RemovedFromType>& types,
                        BeforeOrAfter when) {
    constexpr std::size_t type_length = 12;  // what the margins hold
    constexpr std::size_t gene_length = 16;
    Plot plot = marker_grid(markers);
    for (std::size_t k = 0; k < markers.values.size(); ++k) {
        plot.label_row(row_at(k), escaped(types.at(k).name, type_length));
    }
    for (std::size_t g = 0; g < markers.genes.size(); ++g) {
        plot.label_column(static_cast<double>(g), escaped(markers.genes[g], gene_length));
        draw_marker(plot, markers, g, when);
    }
    return plot;
}

/// Both figures, or nothing if there are no markers. `types` name the rows.
inline std::string marker_figures(const study::MarkerDots& markers, const std::vector<study::RemovedFromType>& types) {
    if (markers.genes.empty()) return "";
    const Figure before{.title = "Markers before cleaning",
                        .picture = marker_plot(markers, types, &study::MarkerDot::before).svg(),
                        .caption =
                            "A dot's area is the share of cells with the gene. Darker means a higher mean count, "
                            "against the gene's highest."};
    const Figure after{.title = "Markers after cleaning",
                       .picture = marker_plot(markers, types, &study::MarkerDot::after).svg(),
                       .caption =
                           "Pale dots should vanish and dark ones stay. A dark dot that shrank or faded means that too "
                           "much was removed."};
    return figure(before) + figure(after);
}

}  // namespace limpid::report::detail
