#pragma once

// Which barcodes hold a cell: those above the knee that has empty droplets below it (droplets/choose_knee.hpp), and
// those near or below it whose counts the ambient profile cannot explain (droplets/ambient_test.hpp).

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>
#include <limpid/sweep/droplets/ambient_test.hpp>
#include <limpid/sweep/droplets/census.hpp>
#include <limpid/sweep/droplets/choose_knee.hpp>
#include <limpid/sweep/droplets/rank_curve.hpp>
#include <limpid/sweep/droplets/soup.hpp>

namespace limpid::sweep {

/// The settings of `call_cells`.
struct CallOptions {
    std::size_t expect_cells = 0;    ///< a hint, which chooses among knees; 0 for none
    double false_discovery = 0.005;  ///< the rate among the barcodes tested against the ambient profile
    std::uint64_t seed = default_seed;
};

/// The barcodes that hold cells, and how they were found.
struct Calls {
    Cells cells;              ///< ascending
    double knee = 0;          ///< the total there; 0 if the matrix is already filtered or the calls were given
    bool filtered = false;    ///< no empty droplets were found, so every barcode is a cell
    bool weak_knee = false;   ///< the curve has no clear knee, and a rule of thumb took its place
    std::size_t rescued = 0;  ///< cells below the knee
    Cells added = {};         ///< those that limpid joined to given calls, ascending
};

namespace detail {

/// Every barcode, unless most have no counts: a matrix may list all barcodes of the kit and fill in the cells alone.
inline Cells cells_of_filtered_matrix(const Census& census) {
    const auto& totals = census.totals;
    const auto blank = static_cast<std::size_t>(std::count(totals.begin(), totals.end(), 0.0));
    const bool padded = 2 * blank > totals.size();
    return indices_where(totals.size(), [&](std::uint32_t i) { return !padded || totals[i] > 0; });
}

template <SparseCounts Counts>
Soup soup_below(const Barcodes<Counts>& all, double knee) {
    const auto& totals = all.census.totals;
    Cells below = indices_where(totals.size(), [&](std::uint32_t i) { return totals[i] > 0 && totals[i] < knee; });
    return measure_soup(all.counts, all.census, std::move(below), /*typical_only=*/true);
}

/// `curve` is that of the census.
template <SparseCounts Counts>
Calls call_cells_on(const Counts& counts, const Census& census, const RankCurve& curve, const CallOptions& options) {
    require(options.false_discovery >= 0 && options.false_discovery < 1, "the false discovery rate must lie in [0, 1)");
    const Barcodes<Counts> all{counts, census, options.seed};
    const auto expected = static_cast<double>(options.expect_cells);
    const std::optional<Knee> knee = expected > 0 ? knee_near(curve, expected) : knee_above_empties(all, curve);
    if (!knee) return {.cells = cells_of_filtered_matrix(census), .filtered = true};

    const Soup soup = soup_below(all, knee->total);
    Cells cells = soup.usable() ? cells_by_test(all, soup, knee->total, options.false_discovery)
                                : barcodes_between(census, knee->total, INFINITY);
    const auto is_below = [&](std::uint32_t i) { return census.totals[i] < knee->total; };
    const auto rescued = static_cast<std::size_t>(std::count_if(cells.begin(), cells.end(), is_below));
    return {.cells = std::move(cells), .knee = knee->total, .weak_knee = knee->weak, .rescued = rescued};
}

}  // namespace detail

/// Tells cells from empty droplets in a matrix whose census has been taken.
template <SparseCounts Counts>
Calls call_cells(const Counts& counts, const Census& census, const CallOptions& options = {}) {
    return detail::call_cells_on(counts, census, RankCurve(census.totals), options);
}

/// Tells cells from empty droplets. The matrix may be raw or already filtered.
template <SparseCounts Counts>
Calls call_cells(const Counts& counts, const CallOptions& options = {}) {
    return call_cells(counts, take_census(counts), options);
}

}  // namespace limpid::sweep
