#pragma once

// The figures by which a cleaned sample is judged.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/study/detail/marker_dots.hpp>
#include <limpid/study/detail/rounded.hpp>
#include <limpid/study/detail/swept.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::study::detail {

/// The share of its molecules that cleaning took from each cell.
inline std::vector<double> removed_by_cell(const SweepResults& results) {
    std::vector<double> removed(results.fits.size());
    for (std::size_t i = 0; i < removed.size(); ++i) {
        if (results.raw_totals[i] > 0) removed[i] = 1 - results.totals[i] / results.raw_totals[i];
    }
    return removed;
}

/// `shares` are those removed from the type's cells, of which there is at least one.
inline RemovedFromType removed_from_type(std::string_view name, std::vector<double> shares) {
    constexpr double low_quantile = 0.1;  // the report draws the middle 80% of cells
    constexpr double high_quantile = 0.9;
    std::sort(shares.begin(), shares.end());
    const auto quantile = [&](double q) {
        return rounded(shares[static_cast<std::size_t>(q * static_cast<double>(shares.size() - 1))]);
    };
    return {.name = std::string(name),
            .cells = shares.size(),
            .removed = quantile(0.5),
            .low = quantile(low_quantile),
            .high = quantile(high_quantile)};
}

/// Genes are ranked by molecules removed x (share removed)^3. Molecules alone would list only the most abundant genes,
/// and the share alone only the rarest.
inline std::vector<RemovedFromGene> most_removed_genes(const Swept& swept) {
    constexpr std::size_t most_genes = 15;  // the rows of one figure
    constexpr double weight_of_share = 3;
    constexpr double pseudocount = 50;  // shrinks the share of a gene with few molecules
    const auto& removed = swept.results->removed;
    const auto& totals = swept.results->raw_gene_totals;
    const auto score = [&](std::size_t g) {
        return removed[g] * std::pow(removed[g] / (totals[g] + pseudocount), weight_of_share);
    };
    std::vector<RemovedFromGene> genes;
    for (const auto g : best_of(removed.size(), most_genes, score)) {
        genes.push_back({.gene = std::string(swept.genes.symbols[g]),
                         .molecules = std::round(removed[g]),
                         .share = rounded(removed[g] / totals[g])});
    }
    return genes;
}

/// The steps that have barcodes.
inline std::vector<RankStep> rank_steps(const SweepResults& results) {
    const std::vector<double> cell_totals(results.raw_totals.begin(), results.raw_totals.end());
    const sweep::RankCurve of_cells(cell_totals);
    const sweep::RankCurve& of_all = results.rank_curve;
    std::vector<RankStep> steps;
    for (std::size_t above = of_all.steps(); above > 0; --above) {
        const std::size_t step = above - 1;
        const double barcodes = of_all.rank_at(step) - of_all.rank_at(above);
        const double cells = of_cells.rank_at(step) - of_cells.rank_at(above);
        if (barcodes == 0) continue;
        steps.push_back({.rank = of_all.rank_at(step),
                         .total = rounded(of_all.total_at(step)),
                         .cell_share = rounded(cells / barcodes)});
    }
    return steps;
}

inline std::vector<double> histogram_of(const std::vector<double>& shares) {
    constexpr int bins = 50;  // of 2% each
    std::vector<double> histogram(bins);
    for (const double share : shares) ++histogram[std::clamp(static_cast<int>(bins * share), 0, bins - 1)];
    return histogram;
}

/// Some of the cells at their places; nothing if none has one. `places` is null or has a row for each cell.
inline std::optional<std::vector<Spot>> spots_of(const io::Column* places, const std::vector<double>& removed) {
    constexpr std::size_t most_spots = 3000;  // more would draw a finer map, and make a longer summary and page
    if (places == nullptr) return std::nullopt;
    std::vector<Spot> spots;
    for (const std::size_t i : Random(default_seed).sample(removed.size(), most_spots)) {
        const double x = places->number(i * places->width());
        const double y = places->number(i * places->width() + 1);
        if (!std::isfinite(x + y)) continue;
        spots.push_back({.x = static_cast<float>(x), .y = static_cast<float>(y), .removed = rounded(removed[i])});
    }
    if (spots.empty()) return std::nullopt;
    return spots;
}

/// Fills in the single numbers.
inline void summarise_totals(SweepSummary& summary, const Swept& swept) {
    const SweepResults& results = *swept.results;
    summary.barcodes = swept.genes.counts.n_cells();
    summary.cells = results.fits.size();
    summary.cells_below_knee = results.calls.rescued;
    summary.knee = rounded(results.calls.knee);
    summary.doublets = std::ranges::count_if(results.fits, std::mem_fn(&sweep::CellFit::is_doublet));
    summary.median_counts = median(results.totals);
    summary.load = rounded(results.load);
    summary.load_of_empties = rounded(results.load_of_empties);
    summary.beta = rounded(results.mixture.beta);
    summary.removed = rounded(results.share_removed());
    summary.iterations = results.convergence.iterations;
    summary.converged = results.convergence.converged;
}

/// Fills in all that the fit tells. `places` is null or has a row for each cell.
inline void summarise_sweep(SweepSummary& summary, const Swept& swept, const io::Column* places) {
    const SweepResults& results = *swept.results;
    const std::vector<double> removed = removed_by_cell(results);
    const auto members = members_by_label(fitted_types(results), results.mixture.n_types());
    const auto size_of = [&](std::size_t k) { return static_cast<double>(members[k].size()); };
    const auto largest_first = best_of(members.size(), members.size(), size_of);

    summary.warnings.insert(summary.warnings.end(), results.warnings.begin(), results.warnings.end());
    summarise_totals(summary, swept);
    for (const auto k : largest_first) {
        summary.types.push_back(removed_from_type(swept.type_names[k], take(removed, members[k])));
    }
    summary.most_removed = most_removed_genes(swept);
    summary.plots = SweepPlots{.rank_curve = rank_steps(results),
                               .removed_histogram = histogram_of(removed),
                               .markers = marker_dots(swept, largest_first),
                               .space = spots_of(places, removed)};
}

}  // namespace limpid::study::detail
