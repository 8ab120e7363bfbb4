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
#include <limpid/sweep/droplets/given_calls.hpp>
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

/// The cells of a sample, and the soup in its empty droplets.
struct Parted {
    Calls calls;
    Soup soup;
};

/// The soup in all that are not among the `calls`. That is not the soup which the calling tested against: it has lost
/// the cells below the knee, and gained the empty droplets above it.
template <SparseCounts Counts>
Parted with_soup_of_others(const Barcodes<Counts>& all, Calls calls, Estimator estimator) {
    const bool typical_only = estimator == Estimator::anchored;
    Soup soup = measure_soup(all.counts, all.census, other_barcodes(all.census, calls.cells), typical_only);
    return {std::move(calls), std::move(soup)};
}

/// As published, every barcode that is not listed is empty. By default it must also look so.
template <SparseCounts Counts>
Parted part_by_list(const Barcodes<Counts>& all, const RankCurve& curve, const Known& known, const Options& options) {
    const Cells listed = indices_where(known.is_cell.size(), [&](std::uint32_t i) { return known.is_cell[i] != 0; });
    const auto has_counts = [&](std::uint32_t i) { return all.census.totals[i] > 0; };
    require(std::ranges::any_of(listed, has_counts), "no barcode with counts is a cell; check the cell calls");
    if (options.estimator == Estimator::published) {
        return with_soup_of_others(all, {.cells = listed}, options.estimator);
    }

    const Calls own = call_cells_on(all.counts, all.census, curve, with_seed(options.calling, options.seed));
    Soup soup = measure_soup(all.counts, all.census, empties_beside(all, listed, own), /*typical_only=*/true);
    const Cells added = known.may_add_cells ? confident_additions(all, listed, own, soup) : Cells();
    return {{.cells = either(listed, added), .added = added}, std::move(soup)};
}

template <SparseCounts Counts>
Parted part_by_calling(const Barcodes<Counts>& all, const RankCurve& curve, const Options& options) {
    Calls calls = call_cells_on(all.counts, all.census, curve, with_seed(options.calling, options.seed));
    require(!calls.cells.empty(), "no barcode looks like a cell; give the cell calls, or the number to expect");
    return with_soup_of_others(all, std::move(calls), options.estimator);
}

/// Calls the cells unless they are known, and measures the soup.
template <SparseCounts Counts>
Sample part_cells_from_empties(const Counts& counts, Census census, const Known& known, const Options& options) {
    RankCurve curve(census.totals);
    const Barcodes<Counts> all{counts, census, options.seed};
    auto [calls, soup] =
        known.is_cell.empty() ? part_by_calling(all, curve, options) : part_by_list(all, curve, known, options);
    std::vector<double> bulk = pooled_profile(census.gene_totals);
    return {.census = std::move(census),
            .rank_curve = std::move(curve),
            .calls = std::move(calls),
            .soup = std::move(soup),
            .bulk = std::move(bulk)};
}

}  // namespace limpid::sweep::detail
