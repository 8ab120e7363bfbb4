#pragma once

// The stages of `sweep::fit` that work on the sketch: labelling it, and fitting the mixture by either estimator.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/sweep/anchored/anchored.hpp>
#include <limpid/sweep/detail/sample.hpp>
#include <limpid/sweep/detail/sketch.hpp>
#include <limpid/sweep/labels/cluster_cells.hpp>
#include <limpid/sweep/labels/refine_labels.hpp>
#include <limpid/sweep/labels/split_labels.hpp>
#include <limpid/sweep/options.hpp>
#include <limpid/sweep/profiles.hpp>
#include <limpid/sweep/published.hpp>

namespace limpid::sweep::detail {

/// What fits a cell that was not in the sketch.
template <class T>
struct CellFitter {
    Classifier<T> classifier;
    LoadModel<T> loads;
};

/// What either estimator learns from the sketch.
template <class T>
struct SketchFit {
    Mixture<T> mixture;
    Convergence convergence;
    double load;                                      ///< ambient molecules in a typical cell's droplet
    double trust = 1;                                 ///< in that load; see Anchor
    std::vector<CellFit> fits;                        ///< of the sketch's cells
    std::optional<CellFitter<T>> further_cells = {};  ///< none from the published estimator, whose sketch is every cell
    std::vector<std::uint32_t> type_labels = {};      ///< as in Results
};

/// The sketch's types, and the given label of each.
template <class T>
struct SketchTypes {
    Labelling<T> labelling;
    std::vector<std::uint32_t> labels = {};  ///< empty if none were given
};

/// Clusters the cells, within any given labels, and refines the types. As published, given labels are not split.
template <class T, SparseCounts Counts>
SketchTypes<T> label_sketch(const Counts& cells, const Sketch& sketch, const Sample& sample, const Options& options) {
    constexpr double soup_pseudocount = 50;  // CellSweep's, for a
    const std::vector<double>& bulk = sample.bulk;
    const std::vector<double> ambient = sample.soup.usable() ? as_profile(sample.soup.totals, soup_pseudocount) : bulk;
    const std::size_t given = count_given_labels(sketch.labels);
    const auto refined = [&](const std::vector<std::uint32_t>& types, std::size_t n_types) {
        return refine_labels<T>(cells, types, n_types, /*dissolve=*/true, ambient, bulk, given);
    };
    if (given > 0 && options.estimator == Estimator::published) {
        return {refined(sketch.labels, given), indices_below(given)};
    }
    const Partition clusters = cluster_cells(cells, sketch.totals, with_seed(options.clustering, options.seed));
    if (given == 0) return {refined(clusters.labels, clusters.count)};
    SplitLabels split = split_labels(sketch.labels, given, clusters, options.clustering.most_clusters);
    return {refined(split.types, split.labels.size()), std::move(split.labels)};
}

/// The default estimator, which also leaves the means to fit further cells.
template <class T, SparseCounts Counts>
SketchFit<T> estimate_anchored(const Counts& cells, Labelling<T> labelling, const Sketch& sketch, const Sample& sample,
                               const Options& options) {
    AnchoredFit<T> fit = fit_anchored(cells, labelling, sample.soup, sample.bulk, sketch.load_groups, options.anchored,
                                      options.progress);
    return {.mixture = std::move(fit.mixture),
            .convergence = fit.convergence,
            .load = fit.anchor.load,
            .trust = fit.anchor.trust,
            .fits = std::move(labelling.fits),
            .further_cells = CellFitter<T>{std::move(labelling.classifier), std::move(fit.loads)}};
}

/// As published, it starts from the given labels as they are and knows no guests. The labelling only fills in missing
/// labels.
template <class T, SparseCounts Counts>
SketchFit<T> estimate_published(const Counts& cells, const Labelling<T>& labelling, const Sketch& sketch,
                                const Sample& sample, const Options& options) {
    std::vector<std::uint32_t> labels = sketch.labels;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (labels[i] == no_type) labels[i] = labelling.fits[i].type;
    }
    PublishedEm<T, Counts> em(cells, std::move(labels), labelling.totals.n_types(), sample.soup,
                              sample.census.gene_totals, options.published);
    em.run(options.progress);

    std::vector<CellFit> fits(em.types.size());
    std::vector<double> loads(fits.size());
    for (std::size_t i = 0; i < fits.size(); ++i) {
        fits[i] = {.type = em.types[i], .alpha = static_cast<float>(em.alpha[i])};
        const double ambient_share = (1 - em.mixture.beta) * em.alpha[i];
        loads[i] = ambient_share * sketch.totals[i];
    }
    return {.mixture = std::move(em.mixture),
            .convergence = em.convergence,
            .load = median(std::move(loads)),
            .fits = std::move(fits)};
}

}  // namespace limpid::sweep::detail
