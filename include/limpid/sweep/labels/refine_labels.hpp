#pragma once

// Settles labels and doublets before any load is estimated: either kind of stray would put foreign genes into a type.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/labels/classifier.hpp>
#include <limpid/sweep/labels/doublet_clusters.hpp>
#include <limpid/sweep/mixture.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep {

/// The cells' types and guests.
template <class T>
struct Labelling {
    std::vector<CellFit> fits;            ///< of each cell; no alpha is fitted yet
    std::vector<std::uint32_t> singlets;  ///< each cell's type, or no_type if it has a guest
    TypeTotals totals;                    ///< of the singlets
    Classifier<T> classifier;             ///< the one that gave `fits`
};

namespace detail {

/// In a pass that fits each cell of the sketch: few, so that a small sample is shared among threads too.
inline constexpr std::size_t sketch_cells_per_task = 64;

/// Those of doublets, and those of a few cells unless no cluster has more; but none of the first `n_named`.
template <class T>
std::vector<std::uint32_t> clusters_to_dissolve(const TypeTotals& totals, const Classifier<T>& classifier,
                                                std::size_t n_named) {
    constexpr double fewest_cells = 5;  // a cell fits a cluster of fewer mainly because it is in it
    const double fewest = std::min(fewest_cells, *std::max_element(totals.cells.begin(), totals.cells.end()));
    std::vector<std::uint8_t> dissolved(totals.n_types());
    for_tasks(dissolved.size(), [&](std::size_t k) {
        if (k < n_named || totals.cells[k] == 0) return;
        dissolved[k] = totals.cells[k] < fewest || is_doublet_cluster(totals, classifier, k);
    });
    return indices_where(dissolved.size(), [&](std::uint32_t k) { return dissolved[k] != 0; });
}

template <class T, SparseCounts Counts>
std::vector<CellFit> classify_cells(const Counts& counts, std::span<const std::uint32_t> given,
                                    const Classifier<T>& classifier) {
    std::vector<CellFit> fits(counts.n_cells());
    for_blocks(fits.size(), sketch_cells_per_task, [&](std::size_t first, std::size_t last) {
        typename Classifier<T>::Scratch scratch;
        visit_cells(counts, first, last, [&](std::size_t i, const auto& genes, const auto& values) {
            fits[i] = classifier.classify(scratch.read(genes, values), given[i], scratch);
        });
    });
    return fits;
}

inline std::uint32_t singlet_type(const CellFit& fit) { return fit.guest == no_type ? fit.type : no_type; }

/// The cells whose type as a singlet has changed. A move between two types that are not distinct does not count.
template <class T>
std::size_t count_moves(std::span<const std::uint32_t> singlets_before, const std::vector<CellFit>& fits,
                        const Classifier<T>& classifier) {
    std::size_t moves = 0;
    for (std::size_t i = 0; i < fits.size(); ++i) {
        const std::uint32_t before = singlets_before[i];
        const std::uint32_t now = singlet_type(fits[i]);
        if (before == now) continue;
        moves += before == no_type || now == no_type || classifier.distinct(before, now);
    }
    return moves;
}

}  // namespace detail

/// Relabels the cells by likelihood, and rebuilds the types from the singlets, until few cells move. `labels` may hold
/// no_type. With `dissolve`, clusters of doublets or of a few cells lose their cells, except the first `n_named`
/// types. `ambient` is a first guess at the
/// soup's profile, and `pooled` the profile of all types together.
template <class T, SparseCounts Counts>
Labelling<T> refine_labels(const Counts& counts, std::span<const std::uint32_t> labels, std::size_t n_types,
                           bool dissolve, const std::vector<double>& ambient, const std::vector<double>& pooled,
                           std::size_t n_named = 0) {
    // Each round is a pass over the cells, so these trade time against the last few strays.
    constexpr int most_rounds = 4;
    constexpr double settled_share = 0.002;
    std::vector<std::uint32_t> singlets(labels.begin(), labels.end());
    TypeTotals totals = type_totals(counts, singlets, n_types);
    for (int round = 1;; ++round) {
        Classifier<T> classifier(totals, ambient, pooled);
        if (dissolve) {
            const auto dissolved = detail::clusters_to_dissolve(totals, classifier, n_named);
            for (const auto k : dissolved) totals.cells[k] = 0;
            if (!dissolved.empty()) classifier = Classifier<T>(totals, ambient, pooled);
        }
        std::vector<CellFit> fits = detail::classify_cells(counts, labels, classifier);
        const std::size_t moves = detail::count_moves(singlets, fits, classifier);
        std::transform(fits.begin(), fits.end(), singlets.begin(), detail::singlet_type);
        totals = type_totals(counts, singlets, n_types);

        const bool settled = static_cast<double>(moves) <= settled_share * static_cast<double>(fits.size());
        if (settled || round == most_rounds) {
            return {.fits = std::move(fits),
                    .singlets = std::move(singlets),
                    .totals = std::move(totals),
                    .classifier = std::move(classifier)};
        }
    }
}

}  // namespace limpid::sweep
