#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/report/plot.hpp>

namespace limpid::report {

struct Colouring {
    std::string title;
    std::vector<std::string> names;
    std::vector<std::uint32_t> labels;  ///< of each cell shown; beyond `names` where it is missing
};

/// What the report shows of an integration, beside its summary.
struct IntegrationView {
    Matrix<float> before, after;                                          ///< UMAPs of the cells shown
    std::vector<Colouring> colourings;                                    ///< batch, cluster, then any others
    Matrix<double> make_up;                                               ///< clusters x batches, of all cells
    std::vector<std::vector<std::string>> markers;                        ///< of each cluster
    std::vector<std::pair<std::string, std::array<double, 2>>> batch_cv;  ///< before and after, for each set of genes
};

namespace detail {

inline std::string colouring_legend(const Colouring& colouring) {
    constexpr std::size_t most = 32;
    std::vector<std::pair<std::string, std::string>> items;
    for (std::size_t i = 0; i < std::min(colouring.names.size(), most); ++i)
        items.emplace_back(category_colour(i), escaped(colouring.names[i], 40));
    return legend(items) +
           (colouring.names.size() > 16
                ? element("p", concat("Colours repeat among the ", colouring.names.size(), " groups."), "aside")
                : "");
}

/// With `named`, each group's name stands at its middle, so that colour need not tell groups apart.
inline std::string umap_figure(View<const float> layout, const Colouring& colouring, const std::string& when,
                               bool named) {
    std::vector<Point> points;
    std::vector<std::array<std::vector<float>, 2>> places(named ? std::min<std::size_t>(colouring.names.size(), 60)
                                                                : 0);
    for (std::size_t i = 0; i < layout.rows; ++i) {
        const std::uint32_t label = colouring.labels[i];
        points.push_back({layout[i][0], layout[i][1], label < colouring.names.size() ? category_colour(label) : grey});
        if (label < places.size()) places[label][0].push_back(layout[i][0]), places[label][1].push_back(layout[i][1]);
    }
    Plot plot = scatter(points, "UMAP 1", "UMAP 2");
    for (std::size_t k = 0; k < places.size(); ++k) {
        const auto& [xs, ys] = places[k];
        if (xs.empty()) continue;
        const double x = median(xs), y = median(ys);
        std::size_t nearest = 0;  // a group in two islands has its median in the sea
        for (std::size_t i = 0; i < xs.size(); ++i)
            nearest = std::hypot(xs[i] - x, ys[i] - y) < std::hypot(xs[nearest] - x, ys[nearest] - y) ? i : nearest;
        plot.text(plot.px(xs[nearest]), plot.py(ys[nearest]) + 5, escaped(colouring.names[k], 20), "middle", 0,
                  "font-weight:700;font-size:14px;stroke:#fff;stroke-width:4;paint-order:stroke");
    }
    return figure(concat(when, ", by ", escaped(colouring.title, 40)), plot.svg(),
                  named ? "" : colouring_legend(colouring));
}

inline std::string cluster_table(const IntegrationView& shown) {
    constexpr std::size_t most_rows = 100;
    const auto make_up = view(shown.make_up);
    std::string rows = "<tr><th>Cluster<th class=n>Cells<th>Batch make-up<th>Markers";
    for (std::size_t k = 0; k < std::min(make_up.rows, most_rows); ++k) {
        const double size = std::accumulate(make_up[k], make_up[k] + make_up.cols, 0.0);
        std::string bar, markers;
        for (std::size_t b = 0; b < make_up.cols; ++b) {
            if (!(make_up[k][b] > 0.004 * size)) continue;
            bar += concat("<i style=\"flex:", make_up[k][b], ";background:", category_colour(b), "\" title=\"",
                          escaped(shown.colourings[0].names[b], 40), ": ", percent(make_up[k][b] / size), "\"></i>");
        }
        for (const auto& gene : shown.markers[k]) markers += (markers.empty() ? "" : ", ") + escaped(gene, 30);
        rows += concat("<tr><td>", escaped(shown.colourings[1].names[k], 20), "<td class=n>", whole(size), "<td>",
                       element("div", bar, "bar"), "<td>", markers.empty() ? "none stands out" : markers);
    }
    return figure("Clusters", element("table", rows),
                  colouring_legend(shown.colourings[0]) +
                      "A cluster that one batch holds alone is a type that only it has, or a batch effect that was "
                      "left: its markers should tell which.",
                  "wide");
}

inline std::string cv_figure(const IntegrationView& shown) {
    double most = 0;
    for (const auto& [genes, cv] : shown.batch_cv) most = std::max({most, cv[0], cv[1]});
    if (!(most > 0)) return "";
    Plot plot({"Median coefficient of variation between batches", 0, 1.15 * most},
              {"Genes", 0.4 - static_cast<double>(shown.batch_cv.size()), 0.6, false, false}, 260, 90);
    for (std::size_t i = 0; i < shown.batch_cv.size(); ++i) {
        plot.label_row(-static_cast<double>(i), shown.batch_cv[i].first);
        for (const std::size_t after : {0, 1}) {
            const double y = -static_cast<double>(i) + (after != 0 ? -0.17 : 0.17),
                         cv = shown.batch_cv[i].second[after];
            plot.segment(0, y, cv, y, after != 0 ? category_colour(0) : grey, 24);
            plot.text(plot.px(cv) + 5, plot.py(y) + 4, fixed(cv, 3), "start");
        }
    }
    return figure("Batch effect left in the genes",
                  plot.svg() + legend({{grey, "observed counts"}, {category_colour(0), "denoised counts"}}),
                  "How much a gene's mean in a cluster differs between batches; lower is better. Some of the fall "
                  "comes from denoising alone.");
}

inline std::string training_curves(const Json& summary) {
    std::string figures;
    for (const char* stage : {"pretraining", "refining clusters", "modelling HVG counts", "modelling LVG counts"}) {
        const Json curves =
            summary.value("plots", Json::object()).value("curves", Json::object()).value(stage, Json::object());
        std::array<std::vector<std::array<double, 2>>, 2> lines;
        double low = INFINITY, high = -INFINITY;
        for (const std::size_t held_out : {0, 1}) {
            for (const Json& loss : curves.value(held_out != 0 ? "validation" : "training", Json::array())) {
                lines[held_out].push_back({static_cast<double>(lines[held_out].size() + 1), loss});
                low = std::min<double>(low, loss), high = std::max<double>(high, loss);
            }
        }
        if (lines[0].empty()) continue;
        const double margin = std::max(0.1 * (high - low), 0.02 * std::abs(high));
        Plot plot({"Epoch", 0, std::max(static_cast<double>(lines[0].size()), 5.0) + 1},
                  {"Loss", low - margin, high + margin}, 200, 80);
        for (const std::size_t held_out : {0, 1}) {
            plot.line(lines[held_out], category_colour(held_out));
            for (std::size_t e = 0; lines[held_out].size() <= 30 && e < lines[held_out].size(); ++e)
                plot.dots({{lines[held_out][e][0], lines[held_out][e][1], category_colour(held_out)}}, 6);
        }
        figures += figure(
            concat("Training: ", stage), plot.svg(),
            lines[1].empty()
                ? (std::string_view(stage).starts_with("modelling")
                       ? "The negative log-likelihood of a count. It should fall."
                       : "The reconstruction error. It starts from the PCA, so it should stay within a few percent.")
                : legend({{category_colour(0), "training cells"}, {category_colour(1), "held-out cells"}}));
    }
    return figures;
}

}  // namespace detail

inline std::string integration_figures(const Json& summary, const IntegrationView& shown) {
    std::string maps;
    for (std::size_t c = 0; c < shown.colourings.size(); ++c) {
        maps += detail::umap_figure(shown.before, shown.colourings[c], "Before", c == 1) +
                detail::umap_figure(shown.after, shown.colourings[c], "After", c == 1);
    }
    return concat(
        element("p",
                concat("After integration, batches should overlap wherever they share a cell type. The maps show ",
                       whole(n_rows(shown.after)), " cells."),
                "aside"),
        element("div", maps, "grid"),
        element("div", concat(detail::cluster_table(shown), detail::cv_figure(shown), detail::training_curves(summary)),
                "grid"));
}

}  // namespace limpid::report
