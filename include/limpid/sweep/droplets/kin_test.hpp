#pragma once

// The ambient test looks for any difference from the soup, and so misses many small cells of a type that is not far
// from it. Those that it does find show which difference to look for. The others are tested again, by the ratio of
// their likelihoods under the profile of those and under the soup's.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/droplets/band.hpp>
#include <limpid/sweep/droplets/rank_curve.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/profiles.hpp>

namespace limpid::sweep::detail {

/// For each gene, the log of its share in the `barcodes` over that in the soup.
template <SparseCounts Counts>
std::vector<double> log_ratios_to_soup(const Barcodes<Counts>& all, const Cells& barcodes, const Soup& soup) {
    const std::vector<double> ambient = shrunk_profile(soup.totals, pooled_profile(all.census.gene_totals));
    std::vector<double> ratios = shrunk_profile(gene_totals_of(all, barcodes), ambient);
    for (std::size_t g = 0; g < ratios.size(); ++g) ratios[g] = std::log(ratios[g] / ambient[g]);
    return ratios;
}

/// The rank curve of some barcodes.
inline RankCurve curve_of(const Census& census, const Cells& barcodes) {
    return RankCurve(take(census.totals, barcodes));
}

/// Those of the `rejected` barcodes that are like the `rescued` ones. Both ascend. An empty droplet reaches a ratio r
/// with a chance under 1 / r, so the false calls are expected to be under `false_discovery` of the rescued. A barcode
/// is set against those that are at least as deep, since few empty droplets are.
template <SparseCounts Counts>
Cells kin_among(const Barcodes<Counts>& all, const Cells& rejected, const Cells& rescued, const Soup& soup,
                double false_discovery) {
    constexpr std::size_t fewest_rescued = 10;  // fewer give too rough a profile
    if (rescued.size() < fewest_rescued) return {};
    const std::vector<double> log_ratios = log_ratios_to_soup(all, rescued, soup);
    const RankCurve of_rejected = curve_of(all.census, rejected);
    const RankCurve of_rescued = curve_of(all.census, rescued);
    Cells kin;
    visit_chosen(all.counts, rejected, [&](std::size_t i, const auto& genes, const auto& values) {
        const double total = all.census.totals[rejected[i]];
        const double allowed = false_discovery * (of_rescued.rank_of(total) + 1);
        double log_ratio = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) log_ratio += values[j] * log_ratios[genes[j]];
        if (log_ratio > std::log1p(of_rejected.rank_of(total) / allowed)) kin.push_back(rejected[i]);
    });
    return kin;
}

/// The `rescued` barcodes with their kin among the `rejected`, ascending. Each round sharpens the profile for the next.
template <SparseCounts Counts>
Cells with_kin(const Barcodes<Counts>& all, Cells rescued, Cells rejected, const Soup& soup, double false_discovery) {
    constexpr int most_rounds = 3;  // each is a pass over the rejected, and finds far fewer than the last
    for (int round = 0; round < most_rounds; ++round) {
        const Cells kin = kin_among(all, rejected, rescued, soup, false_discovery);
        if (kin.empty()) break;
        rescued = either(rescued, kin);
        rejected = except(rejected, kin);
    }
    return rescued;
}

}  // namespace limpid::sweep::detail
