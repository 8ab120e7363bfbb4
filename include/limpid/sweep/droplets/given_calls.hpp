#pragma once

// Calls that come with the matrix. They say which barcodes to keep, and not that the others are empty: a list is often
// cut by quality or by sample, and other callers miss small cells. So limpid's own calls are made as well.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/sweep/call_cells.hpp>

namespace limpid::sweep::detail {

/// The barcodes that have counts and are not among the `cells`.
inline Cells other_barcodes(const Census& census, const Cells& cells) {
    return except(barcodes_between(census, tiny_double, INFINITY), cells);
}

/// The barcodes that are neither `listed` nor called by limpid. Where the rank curve shows no empty droplets, as off
/// the tissue of a slide, the list may still have parted them from the cells.
template <SparseCounts Counts>
Cells empties_beside(const Barcodes<Counts>& all, const Cells& listed, const Calls& own) {
    if (!own.filtered) return other_barcodes(all.census, either(listed, own.cells));
    Cells unlisted = other_barcodes(all.census, listed);
    return look_empty(all, band_of(all, unlisted), band_of(all, listed)) ? unlisted : Cells();
}

/// Any caller finds the deep cells. A list that lacks many of them was chosen, as one sample's cells are from a pool.
inline bool is_selection(const Census& census, const Cells& listed, const Cells& missed) {
    constexpr double most_missed = 0.1;  // of the deep cells: callers drop a few, as clumps
    const double middle = median(take(census.totals, listed));
    const auto is_deep = [&](std::uint32_t barcode) { return census.totals[barcode] >= middle; };
    const auto deep_missed = static_cast<double>(std::ranges::count_if(missed, is_deep));
    return deep_missed > most_missed * static_cast<double>(std::ranges::count_if(listed, is_deep));
}

/// Those of limpid's `own` calls that another caller's list lacks, and that do not rest on the knee alone: their genes
/// show that they are no soup, or they lie far above a clear knee.
template <SparseCounts Counts>
Cells confident_additions(const Barcodes<Counts>& all, const Cells& listed, const Calls& own, const Soup& soup) {
    const Cells missed = except(own.cells, listed);
    if (own.filtered || !soup.usable() || missed.empty() || is_selection(all.census, listed, missed)) return {};
    const AmbientTest test = calibrated_test(all, soup, band_of(all, listed), own.knee);
    const std::vector<double> scores = scores_of(all, test, missed);
    const auto is_confident = [&](std::uint32_t i) {
        const double total = all.census.totals[missed[i]];
        const bool passed_a_test = total < own.knee || scores[i] >= least_rescuing_score;
        return passed_a_test || (!own.weak_knee && total >= knees_untested * own.knee);
    };
    return take(missed, indices_where(missed.size(), is_confident));
}

}  // namespace limpid::sweep::detail
