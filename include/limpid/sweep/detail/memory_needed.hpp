#pragma once

// How much memory `sweep::fit` will need, estimated once the sketch is chosen and before any of it is held. The counts
// of all other barcodes are only streamed.

#include <algorithm>
#include <cstddef>

#include <limpid/core/counts.hpp>
#include <limpid/doublets/scorer.hpp>
#include <limpid/sweep/detail/learn_doublets.hpp>
#include <limpid/sweep/detail/sample.hpp>
#include <limpid/sweep/detail/sketch.hpp>
#include <limpid/sweep/mixture.hpp>
#include <limpid/sweep/options.hpp>

namespace limpid::sweep::detail {

/// A guess at the share of the entries that lie in the variable genes: all in a small panel, and otherwise half.
inline double variable_share(std::size_t n_genes, const ClusterOptions& options) {
    return std::clamp(2 * static_cast<double>(options.genes) / static_cast<double>(n_genes), 0.5, 1.0);
}

/// For the sketch's counts: their copy, and any clustering of them.
template <SparseCounts Counts>
double bytes_of_sketch(const Counts& counts, const Census& census, const Sketch& sketch, const Options& options) {
    constexpr double per_entry = 8;              // a gene and a count
    constexpr double per_clustered_cell = 1000;  // a few copies of its components, and its neighbours
    constexpr double most_for_reading = 4e7;     // the blocks on their way from the file, on two threads
    double entries = 0;
    for (const auto barcode : sketch.barcodes) entries += census.entries[barcode];
    const double stored = per_entry * entries;
    const double copied = needs_copy(counts) ? stored + std::min(stored, most_for_reading) : 0;
    if (count_given_labels(sketch.labels) > 0 && options.estimator == Estimator::published) return copied;
    const double variable = per_entry * entries * variable_share(counts.n_genes(), options.clustering);
    const double by_cell_and_by_gene = 2 * variable;
    return copied + by_cell_and_by_gene + per_clustered_cell * static_cast<double>(sketch.barcodes.size());
}

/// For learning the doublet scores.
inline double bytes_of_doublets(const Census& census, const Sketch& sketch, const Options& options) {
    const std::size_t cells = cells_for_doublets(sketch.barcodes.size(), options);
    double entries = 0;
    for (std::size_t i = 0; i < cells; ++i) entries += census.entries[sketch.barcodes[i]];
    return doublets::bytes_to_learn(cells, entries / static_cast<double>(cells), options.doublets);
}

/// The given labels, and a guess at the clusters that will be found.
inline std::size_t expected_types(const Sketch& sketch) {
    constexpr std::size_t usual_clusters = 40;
    constexpr std::size_t cells_in_small_cluster = 12;
    return count_given_labels(sketch.labels) +
           std::min(usual_clusters, ceil_div(sketch.barcodes.size(), cells_in_small_cluster));
}

/// The stages are added up, since what one frees is not always given back before the next.
template <SparseCounts Counts>
double bytes_needed(const Counts& counts, const Sample& sample, const Sketch& sketch, const Options& options) {
    constexpr double per_barcode = 40;        // the census, and lists of barcodes
    constexpr double per_called_cell = 48;    // its fit and totals
    constexpr double per_type_and_gene = 56;  // the totals, the classifier's tables, the silence and the EM's
    const double of_barcodes = per_barcode * static_cast<double>(counts.n_cells());
    const double of_cells = per_called_cell * static_cast<double>(sample.calls.cells.size());
    const double of_profiles = per_type_and_gene * static_cast<double>(expected_types(sketch) * counts.n_genes());
    const double of_sketch = bytes_of_sketch(counts, sample.census, sketch, options);
    return of_barcodes + of_cells + of_profiles + of_sketch + bytes_of_doublets(sample.census, sketch, options);
}

}  // namespace limpid::sweep::detail
