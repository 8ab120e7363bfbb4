#pragma once

// The figures of an integration: its maps, its clusters, and the batch effect that is left.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/report/detail/html.hpp>
#include <limpid/report/detail/plot.hpp>
#include <limpid/report/detail/style.hpp>
#include <limpid/report/detail/training_figures.hpp>
#include <limpid/study/integration_view.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::report::detail {

/// The most characters shown of a column's name, or of one of its values.
inline constexpr std::size_t group_name_length = 40;

/// The same of a cluster's name, which stands on the map.
inline constexpr std::size_t cluster_name_length = 20;

inline std::string legend_of(const study::Colouring& colouring) {
    constexpr std::size_t most_items = 2 * category_colours.size();
    const std::size_t n_groups = colouring.names.size();
    std::vector<LegendItem> items;
    for (std::size_t i = 0; i < std::min(n_groups, most_items); ++i) {
        items.push_back({category_colour(i), escaped(colouring.names[i], group_name_length)});
    }
    if (n_groups <= category_colours.size()) return legend(items);
    return legend(items) + aside(fmt::format("Colours repeat among the {} groups.", n_groups));
}

inline Plot coloured_map(View<const float> layout, const study::Colouring& colouring) {
    std::vector<Dot> dots;
    dots.reserve(layout.rows);
    for (std::size_t i = 0; i < layout.rows; ++i) {
        const std::uint32_t label = colouring.labels[i];
        dots.push_back({{layout[i][0], layout[i][1]}, label < colouring.names.size() ? category_colour(label) : grey});
    }
    return map_of(dots, "UMAP 1", "UMAP 2");
}

/// The member nearest to a group's median. The median itself, of a group in two islands, lies in the sea.
inline Point middle_member(View<const float> layout, const std::vector<std::uint32_t>& members) {
    std::vector<float> xs;
    std::vector<float> ys;
    for (const auto i : members) {
        xs.push_back(layout[i][0]);
        ys.push_back(layout[i][1]);
    }
    const Point middle{median(xs), median(ys)};
    const auto distance = [&](std::uint32_t i) { return std::hypot(layout[i][0] - middle.x, layout[i][1] - middle.y); };
    const std::uint32_t nearest = *std::ranges::min_element(members, {}, distance);
    return {layout[nearest][0], layout[nearest][1]};
}

inline std::string map_title(std::string_view when, const study::Colouring& colouring) {
    return fmt::format("{}, by {}", when, escaped(colouring.title, group_name_length));
}

inline std::string map_with_legend(std::string_view when, View<const float> layout, const study::Colouring& colouring) {
    return figure({.title = map_title(when, colouring),
                   .picture = coloured_map(layout, colouring).svg(),
                   .caption = legend_of(colouring)});
}

/// Each group's name stands at its middle, so that colour need not tell groups apart.
inline std::string map_with_names(std::string_view when, View<const float> layout, const study::Colouring& colouring) {
    constexpr std::size_t most_names = 60;  // more would hide the map
    constexpr TextStyle haloed{.shift = {.x = 0, .y = 5},
                               .css = "font-weight:700;font-size:14px;stroke:#fff;stroke-width:4;paint-order:stroke"};
    Plot plot = coloured_map(layout, colouring);
    for (std::size_t k = 0; k < std::min(colouring.names.size(), most_names); ++k) {
        const auto members = indices_where(layout.rows, [&](std::uint32_t i) { return colouring.labels[i] == k; });
        if (members.empty()) continue;
        plot.text(middle_member(layout, members), escaped(colouring.names[k], cluster_name_length), haloed);
    }
    return figure({.title = map_title(when, colouring), .picture = plot.svg()});
}

/// A pair for each colouring.
inline std::vector<std::string> map_figures(const study::IntegrationView& shown) {
    std::vector<std::string> maps{
        map_with_legend("Before", shown.before, shown.batches), map_with_legend("After", shown.after, shown.batches),
        map_with_names("Before", shown.before, shown.clusters), map_with_names("After", shown.after, shown.clusters)};
    for (const study::Colouring& colouring : shown.others) {
        maps.push_back(map_with_legend("Before", shown.before, colouring));
        maps.push_back(map_with_legend("After", shown.after, colouring));
    }
    return maps;
}

/// A cluster of `size` cells, divided by the `cells` that it has of each batch.
inline std::string make_up_bar(std::span<const double> cells, double size, const study::Colouring& batches) {
    constexpr double least_share = 0.004;  // under a pixel of the narrowest bar
    std::string pieces;
    for (std::size_t b = 0; b < cells.size(); ++b) {
        if (cells[b] <= least_share * size) continue;
        pieces += fmt::format(R"(<i style="flex:{:g};background:{}" title="{}: {}"></i>)", cells[b], category_colour(b),
                              escaped(batches.names[b], group_name_length), percent(cells[b] / size));
    }
    return element("div", pieces, "bar");
}

inline std::string marker_list(const std::vector<std::string>& genes) {
    constexpr std::size_t gene_length = 30;
    if (genes.empty()) return "none stands out";
    std::vector<std::string> names;
    names.reserve(genes.size());
    for (const std::string& gene : genes) names.push_back(escaped(gene, gene_length));
    return fmt::to_string(fmt::join(names, ", "));
}

inline std::string cluster_table(const study::IntegrationView& shown) {
    constexpr std::size_t most_rows = 100;  // clusters come in order of size, so those left out are the smallest
    constexpr std::string_view advice =
        "A cluster that one batch holds alone is a type that only it has, or a batch effect that was left: its markers "
        "should tell which.";
    std::string rows = "<tr><th>Cluster<th class=n>Cells<th>Batch make-up<th>Markers";
    for (std::size_t k = 0; k < std::min(n_rows(shown.make_up), most_rows); ++k) {
        const std::span<const double> cells = view(shown.make_up).row(k);
        const double size = std::accumulate(cells.begin(), cells.end(), 0.0);
        rows +=
            fmt::format("<tr><td>{}<td class=n>{}<td>{}<td>{}", escaped(shown.clusters.names[k], cluster_name_length),
                        whole(size), make_up_bar(cells, size, shown.batches), marker_list(shown.markers[k]));
    }
    return figure({.title = "Clusters",
                   .picture = element("table", rows),
                   .caption = fmt::format("{}{}", legend_of(shown.batches), advice),
                   .wide = true});
}

inline void draw_effect(Plot& plot, Point end, const char* colour) {
    plot.segment({0, end.y}, end, {.colour = colour, .thickness = 24});
    plot.label_bar(end, fmt::format("{:.3f}", end.x));
}

/// Empty if no effect was measured.
inline std::string batch_effect_figure(const std::vector<study::BatchEffect>& effects) {
    constexpr double room_for_label = 1.15;
    constexpr double off_centre = 0.17;  // of each of a row's two bars, in rows
    double longest = 0;
    for (const study::BatchEffect& effect : effects) longest = std::max({longest, effect.before, effect.after});
    if (longest == 0) return "";
    Plot plot({.title = "Median coefficient of variation between batches", .high = room_for_label * longest},
              rows_axis("Genes", effects.size()), {.height = 260, .left = 90});
    for (std::size_t i = 0; i < effects.size(); ++i) {
        plot.label_row(row_at(i), escaped(effects[i].genes));
        draw_effect(plot, {effects[i].before, row_at(i) + off_centre}, grey);
        draw_effect(plot, {effects[i].after, row_at(i) - off_centre}, blue);
    }
    return figure({.title = "Batch effect left in the genes",
                   .picture = plot.svg(),
                   .legend = legend({{grey, "observed counts"}, {blue, "denoised counts"}}),
                   .caption = "How much a gene's mean in a cluster differs between batches; lower is better. Some of "
                              "the fall comes from denoising alone."});
}

inline std::string integration_figures(const study::IntegrationSummary& summary, const study::IntegrationView& shown) {
    const std::string introduction = aside(fmt::format(
        "After integration, batches should overlap wherever they share a cell type. The maps show {} cells.",
        whole(static_cast<double>(n_rows(shown.after)))));
    const std::string training = summary.plots ? training_figures(*summary.plots) : "";
    return fmt::format("{}{}{}", introduction, grid(map_figures(shown)),
                       grid({cluster_table(shown), batch_effect_figure(shown.batch_effects), training}));
}

}  // namespace limpid::report::detail
