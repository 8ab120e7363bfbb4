#pragma once

// The default estimator: the published model and E-step, with the contamination fixed beforehand and not left to the
// likelihood. The sample's load is anchored (anchor.hpp), the genes that it explains are found (silent_genes.hpp),
// and those share the load out among the cells (loads.hpp). The EM then fits the profiles alone.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/anchored/anchor.hpp>
#include <limpid/sweep/anchored/loads.hpp>
#include <limpid/sweep/anchored/silent_genes.hpp>
#include <limpid/sweep/expectation.hpp>
#include <limpid/sweep/labels/refine_labels.hpp>
#include <limpid/sweep/profiles.hpp>

namespace limpid::sweep {

/// When the default EM stops.
struct AnchoredOptions {
    double tolerance = 1e-3;  ///< on the L1 change of a profile
    std::size_t most_iterations = 50;
};

/// With the labelling's classifier, all that is needed to fit and clean any further cell of the sample.
template <class T>
struct AnchoredFit {
    Mixture<T> mixture;
    Anchor anchor;
    LoadModel<T> loads;
    Convergence convergence;
};

namespace detail {

/// Where the EM starts: the anchor's contamination, and each type's `profiles`, given as counts.
template <class T>
Mixture<T> first_mixture(Matrix<T> profiles, const Anchor& anchor, const std::vector<double>& bulk) {
    for_tasks(n_rows(profiles), [&](std::size_t k) {
        const auto profile = view(profiles).row(k);
        set_profile(profile, [&](std::size_t g) { return profile[g]; });
    });
    return {.profiles = std::move(profiles), .ambient = anchor.ambient, .bulk = bulk, .beta = anchor.beta};
}

template <class T, SparseCounts Counts>
std::vector<Evidence> evidence_of_cells(const Counts& cells, const std::vector<CellFit>& fits,
                                        const Mixture<T>& mixture, const Anchor& anchor, const OffGenes& is_off) {
    std::vector<Evidence> evidence(cells.n_cells());
    for_blocks(cells.n_cells(), sketch_cells_per_task, [&](std::size_t first, std::size_t last) {
        CellReader<T> read;
        visit_cells(cells, first, last, [&](std::size_t i, const auto& genes, const auto& values) {
            evidence[i] = evidence_of(mixture, is_off, anchor.loads[fits[i].type], read(genes, values), fits[i]);
        });
    });
    return evidence;
}

/// The M-step: each profile follows its type's expected `own` counts, shrunk towards the bulk profile, and silent genes
/// stay silent. Returns the largest L1 change of a profile.
template <class T>
double update_anchored_profiles(Mixture<T>& mixture, const Matrix<T>& own) {
    std::vector<double> changes(mixture.n_types());
    for_tasks(changes.size(), [&](std::size_t k) {
        const auto counts = view(own).row(k);
        const auto profile = view(mixture.profiles).row(k);
        const double molecules = sum_of(counts.data(), counts.size()) + 1;
        const auto weight = [&](std::size_t g) {
            return profile[g] > 0 ? shrunk_count(counts[g], molecules * mixture.bulk[g]) : 0;
        };
        changes[k] = set_profile(profile, weight);
    });
    return *std::max_element(changes.begin(), changes.end());
}

template <class T>
struct FittedMixture {
    Mixture<T> mixture;
    Convergence convergence;
};

/// EM over the labelling's singlets, each held at its alpha.
template <class T, SparseCounts Counts>
FittedMixture<T> fit_profiles(const Counts& cells, const Labelling<T>& labelling, Mixture<T> mixture,
                              const AnchoredOptions& options, const ProgressCallback& progress) {
    const std::vector<std::uint32_t>& types = labelling.singlets;
    const auto singlets = static_cast<double>(types.size() - std::count(types.begin(), types.end(), no_type));
    std::vector<double> alpha(types.size());
    for (std::size_t i = 0; i < alpha.size(); ++i) alpha[i] = labelling.fits[i].alpha;

    Expectation<T> step;
    Convergence state;
    while (!state.converged && state.iterations < options.most_iterations) {
        notify(progress, {"fitting the mixture", state.iterations, 0});
        step.run(cells, mixture, types, alpha, {.likelihood = true});
        const double change = update_anchored_profiles(mixture, step.own);
        state = {.iterations = state.iterations + 1,
                 .converged = change < options.tolerance,
                 .log_likelihood = step.total().log_likelihood / std::max(singlets, 1.0)};
    }
    return {std::move(mixture), state};
}

}  // namespace detail

/// Fits the mixture to labelled cells, and sets `alpha` in the labelling's fits. `bulk` is the profile of the whole
/// library. `groups` is empty, or tells which cells share their soup.
template <class T, SparseCounts Counts>
AnchoredFit<T> fit_anchored(const Counts& cells, Labelling<T>& labelling, const Soup& soup,
                            const std::vector<double>& bulk, std::span<const std::uint32_t> groups = {},
                            const AnchoredOptions& options = {}, const ProgressCallback& progress = {}) {
    Anchor anchor = find_anchor(cells, labelling.singlets, labelling.totals, soup, bulk);
    const detail::GeneLevels levels{labelling.totals, anchor, bulk};
    const detail::Silence<T> silence = detail::silence_of_genes<T>(levels);
    Mixture<T> start = detail::first_mixture(detail::own_counts(levels, silence.degrees), anchor, bulk);

    std::vector<CellFit>& fits = labelling.fits;
    const std::vector<Evidence> evidence = detail::evidence_of_cells(cells, fits, start, anchor, silence.is_off);
    LoadModel<T> loads(start, silence.is_off, anchor, labelling.totals,
                       {.fits = fits, .evidence = evidence, .groups = groups});
    for (std::size_t i = 0; i < fits.size(); ++i) {
        fits[i].alpha = loads.alpha(fits[i], evidence[i], detail::label_at(groups, i));
    }

    auto fitted = detail::fit_profiles(cells, labelling, std::move(start), options, progress);
    detail::quieten(fitted.mixture.profiles, silence.degrees, levels);
    return {.mixture = std::move(fitted.mixture),
            .anchor = std::move(anchor),
            .loads = std::move(loads),
            .convergence = fitted.convergence};
}

}  // namespace limpid::sweep
