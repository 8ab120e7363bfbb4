#pragma once

// Barcodes far smaller than the cells differ from the soup for two reasons. Most are echoes: a fragment of a cell, or
// its reads under a misread barcode. Together these have the profile of the cells that they come from. Small cells of
// another type, such as lymphocytes beside a tumour, have genes of their own.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/droplets/band.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/profiles.hpp>

namespace limpid::sweep::detail {

/// Whether a count is beyond what an echo could hold, where `expected` is its mean in one.
inline bool exceeds_echo(double count, double expected) {
    constexpr double most_ratio = 4;  // cells of one type differ by less in most genes
    constexpr double deviations = 3;  // of Poisson noise on top of that, since many genes and barcodes are tried
    const double most = most_ratio * expected;
    return count > most + deviations * std::sqrt(most + 1);
}

/// The genes that some barcodes have far more of than an echo would.
struct OwnGenes {
    std::vector<std::uint8_t> flags;  ///< of each gene
    double share = 0;                 ///< of those barcodes' molecules
    double share_in_echo = 0;         ///< of an echo's
};

/// `barcodes` must ascend. `echo` has the highest share that each gene could have in an echo.
template <SparseCounts Counts>
OwnGenes own_genes_of(const Barcodes<Counts>& all, const Cells& barcodes, const std::vector<double>& echo) {
    const std::vector<double> totals = gene_totals_of(all, barcodes);
    const double molecules = std::accumulate(totals.begin(), totals.end(), tiny_amount);
    OwnGenes own{.flags = std::vector<std::uint8_t>(echo.size())};
    for (std::size_t g = 0; g < echo.size(); ++g) {
        if (!exceeds_echo(totals[g], molecules * echo[g])) continue;
        own.flags[g] = 1;
        own.share += totals[g] / molecules;
        own.share_in_echo += echo[g];
    }
    return own;
}

/// The total under which a barcode may be an echo of one of the `cells`.
inline double largest_echo(const Band& cells) {
    constexpr double least_ratio = 50;  // of a cell to its echo; larger fragments are left to quality control
    return cells.typical / least_ratio;
}

/// The highest share that each gene could have in an echo of the `cells`, in a droplet with that share of soup.
template <SparseCounts Counts>
std::vector<double> echo_profile(const Barcodes<Counts>& all, const Band& cells, const Soup& soup, double soup_share) {
    constexpr double least_size = 0.1;  // of the typical cell, so that no small cell lends it its genes
    const Band large = band_between(all, least_size * cells.typical, INFINITY);
    const std::vector<double> ambient = pooled_profile(soup.totals);
    std::vector<double> echo = pooled_profile(gene_totals_of(all, large.sample));
    for (std::size_t g = 0; g < echo.size(); ++g) echo[g] += soup_share * ambient[g];
    return echo;
}

/// Those of the `called` barcodes, which ascend, that are no echoes of the `cells`.
template <SparseCounts Counts>
Cells without_echoes(const Barcodes<Counts>& all, Cells called, const Band& cells, const Soup& soup) {
    constexpr double least_share = 0.01;  // of a barcode's molecules; less is within what any one cell varies by
    const std::vector<double>& totals = all.census.totals;
    Cells small = called;
    std::erase_if(small, [&](std::uint32_t barcode) { return totals[barcode] >= largest_echo(cells); });
    if (small.empty()) return called;
    const double soup_share = std::min(soup.load / typical_total(all.census, small), 1.0);
    const OwnGenes own = own_genes_of(all, small, echo_profile(all, cells, soup, soup_share));

    std::vector<bool> is_echo(totals.size());
    visit_chosen(all.counts, small, [&](std::size_t i, const auto& genes, const auto& values) {
        const double total = totals[small[i]];
        double count = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) count += own.flags[genes[j]] * static_cast<double>(values[j]);
        is_echo[small[i]] = count <= least_share * total || !exceeds_echo(count, total * own.share_in_echo);
    });
    std::erase_if(called, [&](std::uint32_t barcode) { return is_echo[barcode]; });
    return called;
}

}  // namespace limpid::sweep::detail
