#pragma once

// The first pass over a sample, and what is drawn from it.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::sweep {

using Cells = std::vector<std::uint32_t>;

struct Census {
    std::vector<double> totals;       ///< of each barcode
    std::vector<std::uint32_t> keys;  ///< a hash of each barcode's counts, for choices that must not depend on order
    std::vector<double> gene_totals;
    double stored = 0;  ///< entries
    bool whole = true;
};

/// Also checks every entry.
template <SparseCounts Counts>
Census take_census(const Counts& counts) {
    const std::size_t n = counts.n_cells(), width = counts.n_genes();
    detail::require(n > 0 && width > 0 && n < UINT32_MAX && width < (1U << 28),
                    "the matrix is empty or beyond 2^32 barcodes or 2^28 genes");
    Census census{std::vector<double>(n), std::vector<std::uint32_t>(n)};
    const auto add = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        detail::check_cell(cell, genes, values, width);
        std::uint32_t key = 0, fractions = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const auto x = static_cast<float>(values[j]);
            const auto gene = static_cast<std::uint32_t>(genes[j]);
            key += (std::bit_cast<std::uint32_t>(x) >> 12) * ((gene ^ gene << 13) + 0x9e3779b9U);
            fractions |= !detail::is_whole(x);
        }
        double total = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) total += values[j], sums[genes[j]] += values[j];
        census.totals[cell] = total;
        census.keys[cell] = static_cast<std::uint32_t>(detail::scramble(key));
        sums[width] += fractions, sums[width + 1] += static_cast<double>(genes.size());
    };
    census.gene_totals = detail::sum_over_cells(counts, width + 2, add);
    census.whole = census.gene_totals[width] == 0;
    census.stored = census.gene_totals[width + 1];
    census.gene_totals.resize(width);
    return census;
}

/// At most `most` of the barcodes, at random and in an order that depends only on their counts.
inline Cells sample_by_content(Cells barcodes, const Census& census, std::size_t most, std::uint64_t seed) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> keyed;
    keyed.reserve(barcodes.size());
    for (const auto i : barcodes)
        keyed.emplace_back(Random(seed, census.keys[i], std::bit_cast<std::uint64_t>(census.totals[i])).bits(), i);
    const auto end = keyed.begin() + static_cast<std::ptrdiff_t>(std::min(most, keyed.size()));
    std::nth_element(keyed.begin(), end, keyed.end());
    std::sort(keyed.begin(), end);
    barcodes.clear();
    for (auto at = keyed.begin(); at != end; ++at) barcodes.push_back(at->second);
    return barcodes;
}

/// Scaled to sum to 1, after `pseudocount` is spread over the genes.
inline std::vector<double> as_profile(std::vector<double> totals, double pseudocount = 0) {
    const double sum = std::accumulate(totals.begin(), totals.end(), pseudocount);
    for (double& x : totals) x = (x + pseudocount / static_cast<double>(totals.size())) / sum;
    return totals;
}

/// Each gene's total over the barcodes, which must ascend.
template <SparseCounts Counts>
std::vector<double> gene_totals(const Counts& counts, std::span<const std::uint32_t> barcodes) {
    const auto add = [&](std::vector<double>& sums, std::size_t first, std::size_t last) {
        detail::visit_chosen(counts, barcodes.subspan(first, last - first),
                             [&](std::size_t, const auto& genes, const auto& values) {
                                 for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += values[j];
                             });
    };
    return detail::reduce_blocks(barcodes.size(), 1024, std::vector<double>(counts.n_genes()), add,
                                 detail::add_elements);
}

/// What the empty droplets say of the ambient RNA.
struct Soup {
    static constexpr std::size_t fewest_empties = 30;

    std::vector<double> totals;  ///< of each gene
    std::size_t empties = 0;
    double load = 0;  ///< an empty droplet's mean molecules

    bool usable() const { return empties >= fewest_empties && load > 0; }
};

/// With `typical_only`, barcodes far from the typical empty droplet are left out: the smallest are mostly sequencing
/// errors, and the largest may be debris or small cells.
template <SparseCounts Counts>
Soup measure_soup(const Counts& counts, const Census& census, Cells empties, bool typical_only) {
    std::vector<double> totals;
    for (const auto i : empties) totals.push_back(census.totals[i]);
    const double typical = detail::total_of_middle_molecule(std::move(totals));
    const auto unusual = [&](std::uint32_t i) {
        return census.totals[i] < typical / 4 || census.totals[i] > 3 * typical;
    };
    const auto usual = empties.size() - std::count_if(empties.begin(), empties.end(), unusual);
    if (typical_only && usual >= Soup::fewest_empties) std::erase_if(empties, unusual);
    Soup soup{gene_totals(counts, empties), empties.size()};
    soup.load = std::accumulate(soup.totals.begin(), soup.totals.end(), 0.0) / std::max<double>(empties.size(), 1);
    return soup;
}

}  // namespace limpid::sweep
