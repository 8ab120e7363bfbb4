#pragma once

// The last stage of `sweep::fit`: one pass that fits and scores the cells outside the sketch, and cleans every cell to
// tally what is removed. The cleaned counts are not kept.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/doublets/scorer.hpp>
#include <limpid/sweep/clean.hpp>
#include <limpid/sweep/detail/fit_sketch.hpp>
#include <limpid/sweep/detail/sample.hpp>
#include <limpid/sweep/detail/sketch.hpp>
#include <limpid/sweep/options.hpp>

namespace limpid::sweep::detail {

/// One gene's molecules over some cells.
struct GeneTally {
    double raw = 0;
    double removed = 0;

    void operator+=(const GeneTally& other) {
        raw += other.raw;
        removed += other.removed;
    }
};

/// Each list has an entry for each called cell, as in Results.
struct CellOutcomes {
    std::vector<CellFit> fits;
    std::vector<float> totals = std::vector<float>(fits.size());
};

/// What the pass finds.
struct Outcomes {
    CellOutcomes cells;
    std::vector<GeneTally> genes;
};

/// The published estimator takes all that it calls foreign.
inline CleanOptions cleaning_for(const Census& census, const Options& options) {
    return {.round = census.whole && !options.fractional,
            .guarded = options.estimator == Estimator::anchored,
            .seed = options.seed};
}

/// The sketch's fits among all the `cells`; the others have no_type. The `scores` are of its first cells, and the
/// others have NaN.
inline std::vector<CellFit> spread_fits(const std::vector<CellFit>& fits, std::span<const float> scores,
                                        const Sketch& sketch, const Cells& cells) {
    std::vector<CellFit> spread(cells.size(), {.type = no_type, .doublet_score = NAN});
    const std::vector<std::uint32_t> places = places_in(cells, sketch.barcodes);
    for (std::size_t i = 0; i < places.size(); ++i) {
        spread[places[i]] = fits[i];
        spread[places[i]].doublet_score = i < scores.size() ? scores[i] : NAN;
    }
    return spread;
}

/// Adds one cell to the tallies of its genes.
template <class T>
void tally_genes(const CellArrays<T>& cell, std::span<const float> kept, std::span<GeneTally> genes) {
    for (std::size_t j = 0; j < cell.size; ++j) {
        genes[cell.genes[j]] += {.raw = cell.counts[j], .removed = cell.counts[j] - kept[j]};
    }
}

/// What the pass reads besides the counts, all borrowed.
template <class T>
struct LastPass {
    const Sample& sample;
    const Known& known;
    const SketchFit<T>& model;
    const doublets::Scorer& scorer;
    const Options& options;

    /// For a cell that was not in the sketch.
    CellFit fit_cell(const CellArrays<T>& cell, std::size_t barcode, typename Classifier<T>::Scratch& scratch) const {
        const auto& [classifier, loads] = model.further_cells.value();
        CellFit fit = classifier.classify(cell, label_at(known.labels, barcode), scratch);
        fit.alpha = loads.alpha(fit, loads.evidence(model.mixture, cell, fit), label_at(known.load_groups, barcode));
        return fit;
    }

    /// Completes the outcomes of the called cells [first, last), and adds them to the `genes`.
    template <SparseCounts Counts>
    void finish_cells(const Counts& counts, std::size_t first, std::size_t last, CellOutcomes& outcomes,
                      std::span<GeneTally> genes) const {
        typename Classifier<T>::Scratch scratch;
        Cleaner<T> clean(model.mixture, cleaning_for(sample.census, options));
        doublets::Scorer::Queue queue(scorer);
        std::vector<CellFit*> queued;
        const auto barcodes = std::span(sample.calls.cells).subspan(first, last - first);
        visit_chosen(counts, barcodes, [&](std::size_t i, const auto& indices, const auto& values) {
            const CellArrays<T> cell = scratch.read(indices, values);
            CellFit& fit = outcomes.fits[first + i];
            if (std::isnan(fit.doublet_score)) {
                queue.add(indices, values);
                queued.push_back(&fit);
            }
            if (fit.type == no_type) fit = fit_cell(cell, barcodes[i], scratch);
            const std::span<const float> kept = clean(cell, fit, sample.census.keys[barcodes[i]]);
            outcomes.totals[first + i] = static_cast<float>(sum_of(kept.data(), kept.size()));
            tally_genes(cell, kept, genes);
        });
        const std::vector<float> scores = queue.scores();
        for (std::size_t i = 0; i < queued.size(); ++i) queued[i]->doublet_score = scores[i];
    }
};

/// Each part of the sum has a tally for every gene to clear and merge, so a small sample gets fewer.
constexpr std::size_t parts_of_last_pass(std::size_t n_cells) {
    constexpr std::size_t large_sample = 20'000;
    constexpr std::size_t if_small = 32;
    constexpr std::size_t if_large = 128;
    return n_cells < large_sample ? if_small : if_large;
}

/// Runs the pass over all the called cells, with reports of progress.
template <class T, SparseCounts Counts>
Outcomes fit_every_cell(const Counts& counts, const Sketch& sketch, const LastPass<T>& pass) {
    constexpr std::size_t cells_per_report = 1 << 16;  // the threads wait for one another at each
    constexpr std::size_t cells_per_task = 128;        // enough to repay a task's scratch memory
    const Cells& called = pass.sample.calls.cells;
    const std::size_t n = called.size();
    const std::vector<GeneTally> no_genes(counts.n_genes());
    Outcomes outcomes{.cells = {.fits = spread_fits(pass.model.fits, pass.scorer.own_scores(), sketch, called)},
                      .genes = no_genes};
    for (std::size_t done = 0; done < n; done += cells_per_report) {
        notify(pass.options.progress, {"cleaning", done, n});
        const auto finish = [&](std::vector<GeneTally>& genes, std::size_t first, std::size_t last) {
            pass.finish_cells(counts, done + first, done + last, outcomes.cells, genes);
        };
        const std::size_t now = std::min(cells_per_report, n - done);
        const auto genes = reduce_blocks(now, cells_per_task, no_genes, finish, add_elements, parts_of_last_pass(n));
        add_elements(outcomes.genes, genes);
    }
    return outcomes;
}

}  // namespace limpid::sweep::detail
