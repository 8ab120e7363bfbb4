#pragma once

// The default estimator: the published model and E-step, with the loads anchored and not left to the likelihood.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/anchored/loads.hpp>
#include <limpid/sweep/anchored/silent_genes.hpp>
#include <limpid/sweep/labels/refine_labels.hpp>

namespace limpid::sweep {

struct AnchoredOptions {
    double tolerance = 1e-3;  ///< on the L1 change of a profile
    std::size_t most_iterations = 50;
};

/// All that is needed to fit and clean any further cell of the sample.
template <class T>
struct AnchoredFit {
    Mixture<T> mixture;
    Anchor anchor;
    LoadModel<T> loads;
    Convergence convergence;
};

/// Sets `alpha` in the labelling's fits. `groups` may be empty.
template <class T, SparseCounts Counts>
AnchoredFit<T> fit_anchored(const Counts& cells, Labelling<T>& labelling, const Soup& soup,
                            const std::vector<double>& bulk, std::span<const std::uint32_t> groups = {},
                            const AnchoredOptions& options = {}, const ProgressCallback& progress = {}) {
    const TypeTotals& totals = labelling.totals;
    const std::size_t n = cells.n_cells(), types = totals.n_types();
    AnchoredFit<T> fit{.anchor = find_anchor(cells, labelling.singlets, totals, soup, bulk)};
    Mixture<T>& mixture =
        fit.mixture = {own_counts<T>(totals, fit.anchor, bulk), fit.anchor.ambient, bulk, fit.anchor.beta};
    detail::for_tasks(types, [&](std::size_t k) {
        const auto profile = view(mixture.profiles).row(k);
        set_profile(profile, [&](std::size_t g) { return profile[g]; });
    });

    fit.loads = {mixture, fit.anchor, totals};
    std::vector<Evidence> evidence(n);
    detail::for_blocks(n, 64, [&](std::size_t first, std::size_t last) {
        CellReader<T> read;
        visit_cells(cells, first, last, [&](std::size_t i, const auto& genes, const auto& values) {
            evidence[i] = fit.loads.evidence(mixture, read(genes, values), labelling.fits[i]);
        });
    });
    fit.loads.learn(labelling.fits, evidence, groups);
    std::vector<double> alpha(n);
    for (std::size_t i = 0; i < n; ++i)
        alpha[i] = labelling.fits[i].alpha =
            fit.loads.alpha(labelling.fits[i], evidence[i], groups.empty() ? no_type : groups[i]);

    Expectation<T> step;
    std::vector<double> changes(types);
    const auto singlets =
        static_cast<double>(n - std::count(labelling.singlets.begin(), labelling.singlets.end(), no_type));
    for (Convergence& state = fit.convergence; !state.converged && state.iterations < options.most_iterations;
         ++state.iterations) {
        detail::notify(progress, {"fitting the mixture", state.iterations, 0});
        step.run(cells, mixture, labelling.singlets, alpha, {.likelihood = true});
        detail::for_tasks(types, [&](std::size_t k) {
            const T* own = view(step.own)[k];
            const auto profile = view(mixture.profiles).row(k);
            const double mass = detail::sum_of(own, bulk.size()) + 1;
            changes[k] = set_profile(
                profile, [&](std::size_t g) { return profile[g] > 0 ? shrunk_count(own[g], mass * bulk[g]) : 0; });
        });
        state.log_likelihood = step.total().log_likelihood / std::max(singlets, 1.0);
        state.converged = *std::max_element(changes.begin(), changes.end()) < options.tolerance;
    }
    return fit;
}

}  // namespace limpid::sweep
