#pragma once

// The first stages of `sweep::fit`, which look at every barcode: the arguments are checked, and the cells are told
// from the empty droplets.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>
#include <limpid/sweep/call_cells.hpp>
#include <limpid/sweep/droplets/census.hpp>
#include <limpid/sweep/droplets/rank_curve.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/mixture.hpp>
#include <limpid/sweep/options.hpp>
#include <limpid/sweep/profiles.hpp>

namespace limpid::sweep::detail {

template <SparseCounts Counts>
void check_arguments(const Counts& counts, const Known& known, const Options& options) {
    for (const std::size_t size : {known.is_cell.size(), known.labels.size(), known.load_groups.size()}) {
        require(size == 0 || size == counts.n_cells(),
                "cell calls, labels and groups must have one entry for each barcode");
    }
    require(options.sketch > 0, "the sketch must hold at least one cell");
    require(count_given_labels(known.labels) <= most_types, "there may be at most ", most_types, " labels");
    require(count_given_labels(known.load_groups) <= counts.n_cells() + 1, "load groups must be numbered from 0");
}

/// What is known of a raw matrix once its cells are called.
struct Sample {
    Census census;
    RankCurve rank_curve;
    Calls calls;
    Soup soup;
    std::vector<double> bulk;  ///< the profile of the whole library
};

/// The options of one step, with the seed of the whole fit.
template <class StepOptions>
StepOptions with_seed(StepOptions options, std::uint64_t seed) {
    options.seed = seed;
    return options;
}

inline Calls given_calls(const std::vector<std::uint8_t>& is_cell) {
    return {.cells = indices_where(is_cell.size(), [&](std::uint32_t i) { return is_cell[i] != 0; })};
}

/// The barcodes that have counts and are not cells.
inline Cells empty_droplets(const Census& census, const Cells& cells) {
    std::vector<bool> is_cell(census.totals.size());
    for (const auto i : cells) is_cell[i] = true;
    return indices_where(is_cell.size(), [&](std::uint32_t i) { return !is_cell[i] && census.totals[i] > 0; });
}

/// Calls the cells unless they are known, and measures the soup in the rest. That is not the soup which the calling
/// tested against: it has lost the cells below the knee, and gained the empty droplets above it.
template <SparseCounts Counts>
Sample part_cells_from_empties(const Counts& counts, Census census, const Known& known, const Options& options) {
    RankCurve curve(census.totals);
    Calls calls = known.is_cell.empty() ? call_cells_on(counts, census, curve, with_seed(options.calling, options.seed))
                                        : given_calls(known.is_cell);
    const auto has_counts = [&](std::uint32_t i) { return census.totals[i] > 0; };
    require(std::any_of(calls.cells.begin(), calls.cells.end(), has_counts),
            "no barcode with counts is a cell; check the cell calls");
    const bool typical_only = options.estimator == Estimator::anchored;
    Soup soup = measure_soup(counts, census, empty_droplets(census, calls.cells), typical_only);
    std::vector<double> bulk = pooled_profile(census.gene_totals);
    return {.census = std::move(census),
            .rank_curve = std::move(curve),
            .calls = std::move(calls),
            .soup = std::move(soup),
            .bulk = std::move(bulk)};
}

}  // namespace limpid::sweep::detail
