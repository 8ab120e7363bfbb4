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

/// Those of the ascending `barcodes` that are no echoes of the `cells`. An echo's droplet may hold soup too.
template <SparseCounts Counts>
Cells without_echoes(const Barcodes<Counts>& all, const Cells& barcodes, const Band& cells, const Soup& soup) {
    constexpr double least_share = 0.01;  // of a barcode's molecules; less is within what any one cell varies by
    if (barcodes.empty()) return {};
    const double soup_share = std::min(soup.load / typical_total(all.census, barcodes), 1.0);
    const std::vector<double> ambient = pooled_profile(soup.totals);
    std::vector<double> echo = pooled_profile(gene_totals_of(all, cells.sample));
    for (std::size_t g = 0; g < echo.size(); ++g) echo[g] += soup_share * ambient[g];
    const OwnGenes own = own_genes_of(all, barcodes, echo);

    Cells kept;
    visit_chosen(all.counts, barcodes, [&](std::size_t i, const auto& genes, const auto& values) {
        const double total = all.census.totals[barcodes[i]];
        double count = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) count += own.flags[genes[j]] * static_cast<double>(values[j]);
        if (count > least_share * total && exceeds_echo(count, total * own.share_in_echo)) kept.push_back(barcodes[i]);
    });
    return kept;
}

}  // namespace limpid::sweep::detail
