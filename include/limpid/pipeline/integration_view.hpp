#pragma once

// What the report shows of an integrated file.

#include <cstddef>
#include <string>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/markers/markers.hpp>
#include <limpid/pipeline/evaluate.hpp>
#include <limpid/report/integration_figures.hpp>

namespace limpid::pipeline {

/// The result must have X_umap. The maps are coloured by batch, by cluster and by up to ten `columns`.
inline report::IntegrationView view_of_integration(const Path& result, const std::vector<std::string>& columns,
                                                   const Settings& settings) {
    constexpr std::size_t cells_shown = 6000, most_colourings = 12, markers_shown = 8;
    const detail::SerialBlas serial;
    const ResultSample sample(result, cells_shown, "cluster", settings);
    report::IntegrationView shown;
    shown.before =
        umap<float>(sample.uncorrected(settings.seed), {.seed = settings.seed, .progress = settings.progress});
    shown.after = io::matrix_of(sample.data.obsm.at("X_umap"));
    const auto colour_by = [&](const std::string& title, const io::Groups& groups) {
        report::Colouring colouring{title, {}, groups.labels};
        for (std::size_t level = 0; level < groups.names.size(); ++level)
            colouring.names.emplace_back(groups.names[level]);
        shown.colourings.push_back(std::move(colouring));
    };
    colour_by("batch", sample.batches), colour_by("cluster", sample.clusters);
    for (const auto& name : columns) {
        const io::Column* column = sample.data.obs.find(io::storable(name));
        const io::Groups groups = column != nullptr ? io::groups_of(*column) : io::Groups();
        if (groups.names.size() > 1 && groups.names != sample.batches.names &&
            shown.colourings.size() < most_colourings)
            colour_by(name, groups);
    }
    const auto& clusters = shown.colourings[1];
    shown.make_up = sample.make_up;
    for (const auto& markers : marker_genes(group_sums(sample.data.counts, clusters.labels, clusters.names.size()),
                                            {.count = markers_shown})) {
        auto& names = shown.markers.emplace_back();
        for (const Marker& marker : markers) names.emplace_back(sample.data.var.index[marker.gene]);
    }
    for (std::size_t b = 0; b < sample.model.network.n_branches() && sample.model.can_decode(); ++b) {
        const std::array cv{detail::median(sample.batch_cv(b, false, clusters.labels)),
                            detail::median(sample.batch_cv(b, true, clusters.labels))};
        if (std::isfinite(cv[0] + cv[1])) shown.batch_cv.emplace_back(b == cardec::hvg ? "variable" : "other", cv);
    }
    return shown;
}

}  // namespace limpid::pipeline
