#pragma once

// The first pass over a raw matrix, and choices among its barcodes that do not depend on their order.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/content.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/first_pass.hpp>

namespace limpid::sweep {

/// Some barcodes, as rows of the raw matrix.
using Cells = std::vector<std::uint32_t>;

/// What one pass over every barcode finds.
struct Census {
    std::vector<double> totals;       ///< molecules of each barcode
    std::vector<std::uint32_t> keys;  ///< a hash of each barcode's counts, for choices that must not depend on order
    std::vector<double> gene_totals;  ///< molecules of each gene
    double stored = 0;                ///< entries of the matrix
    bool whole = true;                ///< whether every count is a whole number
    std::vector<std::uint32_t> entries = {};  ///< stored for each barcode
};

namespace detail {

/// Of two ascending lists, the barcodes of either.
inline Cells either(const Cells& one, const Cells& other) {
    Cells both;
    std::set_union(one.begin(), one.end(), other.begin(), other.end(), std::back_inserter(both));
    return both;
}

/// Of two ascending lists, the barcodes of the first alone.
inline Cells except(const Cells& barcodes, const Cells& left_out) {
    Cells rest;
    std::set_difference(barcodes.begin(), barcodes.end(), left_out.begin(), left_out.end(), std::back_inserter(rest));
    return rest;
}

/// The barcodes whose total lies in [low, high), ascending.
inline Cells barcodes_between(const Census& census, double low, double high) {
    const auto& totals = census.totals;
    return indices_where(totals.size(), [&](std::uint32_t i) { return totals[i] >= low && totals[i] < high; });
}

/// The total of a typical one of the barcodes, each weighted by its molecules.
inline double typical_total(const Census& census, std::span<const std::uint32_t> barcodes) {
    return size_weighted_median(take(census.totals, barcodes));
}

/// At most `most` of the barcodes, at random and in an order that depends only on their counts.
inline Cells sample_by_content(Cells barcodes, const Census& census, std::size_t most, std::uint64_t seed) {
    return drawn_by_content(std::move(barcodes), census.keys, census.totals, most, seed);
}

}  // namespace detail

/// Also checks every entry, and throws InputError at a bad one.
template <SparseCounts Counts>
Census take_census(const Counts& counts) {
    constexpr std::size_t too_many_genes = 1U << 28;  // so that a few sums for each gene have 32-bit indices
    const std::size_t n = counts.n_cells();
    const std::size_t width = counts.n_genes();
    detail::require(n > 0 && width > 0 && n < UINT32_MAX && width < too_many_genes,
                    "the matrix is empty or beyond 2^32 barcodes or 2^28 genes");

    const std::size_t fractional_tally = width;  // follows those of the genes
    std::vector<std::uint32_t> keys(n);
    std::vector<std::uint32_t> entries(n);
    const auto count = [&](double* tallies, std::size_t barcode, const auto& genes, const auto& values) {
        const detail::Content content = detail::content_of(genes, values);
        keys[barcode] = content.key;
        entries[barcode] = static_cast<std::uint32_t>(genes.size());
        tallies[fractional_tally] += !content.whole;
        double total = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            total += values[j];
            tallies[genes[j]] += values[j];
        }
        return total;
    };
    FirstPass<double> pass = first_pass<double>(counts, width + 1, count);
    const double stored = std::accumulate(entries.begin(), entries.end(), 0.0);
    return {.totals = std::move(pass.totals),
            .keys = std::move(keys),
            .gene_totals = {pass.tallies.data(), pass.tallies.data() + width},
            .stored = stored,
            .whole = pass.tallies[fractional_tally] == 0,
            .entries = std::move(entries)};
}

}  // namespace limpid::sweep
