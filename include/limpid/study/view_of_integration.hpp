#pragma once

// The job behind the report of an integration: its maps, samples, markers and batch effects.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/graph/umap.hpp>
#include <limpid/markers/group_sums.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/study/detail/colourings.hpp>
#include <limpid/study/detail/earlier_fields.hpp>
#include <limpid/study/detail/measure_design.hpp>
#include <limpid/study/detail/measure_integration.hpp>
#include <limpid/study/detail/result_sample.hpp>
#include <limpid/study/detail/sample_profiles.hpp>
#include <limpid/study/integration_view.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/markers.hpp>
#include <limpid/study/model.hpp>
#include <limpid/study/samples.hpp>

namespace limpid::study {
namespace detail {

/// More would fill the maps better, and make a larger page.
inline constexpr std::size_t cells_shown = 6000;

/// Of each cluster, best first.
using ClusterMarkers = std::vector<std::vector<Marker>>;

/// The first few markers of each of the first `clusters`, each gene once.
inline std::vector<std::uint32_t> genes_to_draw(const ClusterMarkers& markers, std::size_t clusters) {
    constexpr std::size_t most_genes = 80;  // whose names fit side by side
    constexpr std::size_t most_of_one = 5;  // more would say the same again
    const std::size_t each = std::clamp<std::size_t>(most_genes / clusters, 1, most_of_one);
    std::vector<std::uint32_t> genes;
    for (std::size_t k = 0; k < clusters; ++k) {
        const std::size_t wanted = genes.size() + each;
        for (const Marker& marker : markers[k]) {
            if (genes.size() < wanted && std::ranges::count(genes, marker.gene) == 0) genes.push_back(marker.gene);
        }
    }
    return genes;
}

inline ClusterDots cluster_dots(const ResultSample& sample, const ClusterMarkers& markers) {
    constexpr std::size_t most_clusters = 60;  // which fill a screen; they come in order of size
    const std::size_t clusters = std::min(markers.size(), most_clusters);
    const std::vector<std::uint32_t> genes = genes_to_draw(markers, clusters);
    std::vector<std::uint32_t> labels = labels_of_fit_cells(sample.clusters.labels, sample.data.obs);
    std::ranges::replace_if(
        labels, [&](std::uint32_t label) { return label >= clusters; }, no_label);
    const GroupSums sums = group_sums(sample.data.counts, labels, clusters);
    ClusterDots dots{.genes = as_vector(take(sample.data.var.index, genes))};
    for (std::size_t k = 0; k < clusters; ++k) {
        const double cells = std::max(sums.cells[k], 1.0);
        auto& row = dots.values.emplace_back();
        for (const auto g : genes) {
            row.push_back({.share = sums.detected(k, g) / cells, .mean = std::expm1(sums.logs(k, g) / cells)});
        }
    }
    return dots;
}

inline void add_markers(IntegrationView& shown, const ResultSample& sample) {
    constexpr std::size_t markers_shown = 8;  // about one line of the table
    const ClusterMarkers markers = markers_of(sample.data, sample.clusters, {.count = markers_shown});
    for (const auto& of_cluster : markers) {
        auto& names = shown.markers.emplace_back();
        for (const Marker& marker : of_cluster) names.emplace_back(sample.data.var.index[marker.gene]);
    }
    shown.marker_dots = cluster_dots(sample, markers);
}

/// Of each branch for which it is defined, as it is not with one batch.
inline std::vector<BatchEffect> batch_effects(const ResultSample& sample) {
    if (!sample.model.can_decode()) return {};
    std::vector<BatchEffect> effects;
    for (std::size_t branch = 0; branch < sample.model.network.n_branches(); ++branch) {
        const BatchEffect effect{
            .genes = branch == cardec::hvg ? "variable" : "other",
            .before = median_batch_cv(sample, branch, GeneValues::observed, sample.clusters.labels),
            .after = median_batch_cv(sample, branch, GeneValues::denoised, sample.clusters.labels)};
        if (std::isfinite(effect.before + effect.after)) effects.push_back(effect);
    }
    return effects;
}

/// The condition that the model has for each cell's batch.
inline io::Groups conditions_of(const io::Groups& batches, const Model& model) {
    io::Groups conditions{as_strings(model.condition_names), batches_in_model(batches.names, batches.labels, model)};
    for (std::uint32_t& label : conditions.labels) label = model.condition_of(label);
    if (conditions.names.empty()) std::ranges::fill(conditions.labels, no_label);
    return conditions;
}

/// The samples, their design and the measures, which are of all the result's cells.
inline IntegrationView view_of_all_cells(const io::Dataset& result, const Model& model) {
    io::check_annotations_fit(result);
    const ResultGroups groups{.samples = samples_of(result.obs).groups,
                              .conditions = conditions_of(complete_groups(batch_column(result.obs)), model),
                              .clusters = complete_groups(result.obs.at("cluster"))};
    IntegrationView shown{.measures = measures_of(result)};
    shown.samples = sample_profiles(result.obs, groups, shown.measures);
    shown.for_verdict.design = {.confounded_batches = confounded_batches(result.obs, groups),
                                .duplicates = duplicates_among(groups.samples, shown.measures)};
    return shown;
}

/// The result's own map or, if it has none of its embedding, one of the cells that are shown.
inline Matrix<float> map_shown(const ResultSample& sample, const Settings& settings) {
    const io::Column* map = sample.data.obsm.find(map_array);
    if (map != nullptr && map->width() == 2 && !has_map_of_input(sample.data.obsm)) return io::matrix_of(*map);
    const UmapOptions options{.seed = settings.seed, .progress = settings.progress};
    return umap<float>(main_embedding(sample.embedded, sample.model), options, sample.clusters.labels);
}

}  // namespace detail

/// The memory that the view of a result with those counts takes.
inline double bytes_to_view(const io::Dataset& result, const Model& model) {
    constexpr double per_cell = 64;  // its measures and groups, and their copies while its sample is summarised
    return detail::bytes_of_sample(result, model, detail::cells_shown) +
           per_cell * static_cast<double>(result.obs.size());
}

/// The maps are coloured by batch, condition, cluster, subcluster and quality, and by up to ten `columns` of obs.
template <class = void>
IntegrationView view_of_integration(io::Dataset result, const Model& model,
                                    const std::vector<std::string>& columns = {}, const Settings& settings = {}) {
    const detail::SerialBlas serial;
    IntegrationView shown = io::naming(result.source, [&] { return detail::view_of_all_cells(result, model); });
    const detail::Tallies tallies = detail::tally_cells(result.obs, columns);
    const detail::ResultSample sample = detail::sample_of(
        std::move(result), model, {.most_cells = detail::cells_shown, .labelled_in = "cluster", .seed = settings.seed});
    const Matrix<float> uncorrected = detail::uncorrected_embedding(sample, settings.seed);
    detail::measure_integration(shown, tallies, sample, uncorrected, settings.seed);
    if (sample.batches.names.size() > 1) {
        shown.before = umap<float>(uncorrected, {.seed = settings.seed, .progress = settings.progress});
    }
    shown.after = detail::map_shown(sample, settings);
    shown.batches = detail::colouring_of("batch", sample.batches);
    shown.clusters = detail::colouring_of("cluster", sample.clusters);
    detail::add_colourings(shown, sample.data.obs, detail::conditions_of(sample.batches, model), columns);
    shown.flaws = detail::flaws_of(sample.data.obs);
    shown.measures = detail::measures_among(shown.measures, sample.cells);
    detail::add_markers(shown, sample);
    shown.batch_effects = detail::batch_effects(sample);
    return shown;
}

}  // namespace limpid::study
