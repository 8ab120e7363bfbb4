#pragma once

// The doublet scores of `sweep::fit`. They come from the raw counts alone, so neither the labels nor the estimator has
// a say in them. Nor does cleaning depend on them: that goes by each cell's guest.

#include <algorithm>
#include <cstddef>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/doublets/scorer.hpp>
#include <limpid/sweep/detail/sample.hpp>
#include <limpid/sweep/options.hpp>

namespace limpid::sweep::detail {

/// How many of the sketch's first cells the scores are learnt from. Those are a random sample, whatever the labels.
inline std::size_t cells_for_doublets(std::size_t cells_in_sketch, const Options& options) {
    return std::min(cells_in_sketch, options.doublets.sketch);
}

/// The `cells` are the sketch's.
template <SparseCounts Counts>
doublets::Scorer learn_doublets(const Counts& cells, const Options& options) {
    const ChosenCells<Counts> first(cells, indices_below(cells_for_doublets(cells.n_cells(), options)));
    return doublets::Scorer(first, with_seed(options.doublets, options.seed));
}

}  // namespace limpid::sweep::detail
