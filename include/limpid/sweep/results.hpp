#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/call_cells.hpp>
#include <limpid/sweep/clean.hpp>

namespace limpid::sweep {

template <class T>
struct Results {
    Calls calls;
    RankCurve rank_curve{{}};
    Mixture<T> mixture;
    Convergence convergence;
    double load = 0;             ///< ambient molecules in a typical cell's droplet
    double load_of_empties = 0;  ///< 0 if there were too few
    double trust = 1;            ///< see Anchor
    CleanOptions cleaning;

    // One for each of `calls.cells`:
    std::vector<CellFit> fits;
    std::vector<std::uint32_t> keys;
    std::vector<float> raw_totals, totals, mitochondrial_totals;  ///< the last two after cleaning

    std::vector<double> raw_gene_totals, removed;  ///< of each gene, over the cells
    std::vector<Warning> warnings;
};

/// The cleaned cells, worked out block by block when asked for. This borrows `counts` (unless they are AnyCounts) and
/// `results`; `load_cells` makes a matrix of it.
template <class T, SparseCounts Counts>
AnyCounts cleaned(const Counts& counts, const Results<T>& results) {
    detail::require(counts.n_genes() == results.mixture.bulk.size() && results.calls.cells.back() < counts.n_cells(),
                    "these are not the counts that were fitted");
    return {results.fits.size(), counts.n_genes(),
            [source = borrow(counts), &results](std::size_t first, std::size_t last) {
                Csr<> out{.width = source.n_genes()};
                Cleaner<T> clean(results.mixture, results.cleaning);
                CellReader<T> read;
                detail::visit_chosen(source, std::span(results.calls.cells).subspan(first, last - first),
                                     [&](std::size_t i, const auto& genes, const auto& values) {
                                         const auto kept = clean(read(genes, values), results.fits[first + i],
                                                                 results.keys[first + i]);
                                         if (i == 0) out.reserve_like(kept.size(), last - first);
                                         std::size_t end = out.n_stored();
                                         out.indices.resize(end + kept.size()), out.values.resize(end + kept.size());
                                         for (std::size_t j = 0; j<kept.size(); end += kept[j++]> 0)
                                             out.indices[end] = genes[j], out.values[end] = kept[j];
                                         out.indices.resize(end), out.values.resize(end);
                                         out.end_cell();
                                     });
                return AnyCounts::Block(std::move(out));
            }};
}

/// The codes are listed in docs/warnings.md.
template <class T>
std::vector<Warning> diagnose(const Results<T>& results) {
    std::vector<Warning> warnings;
    const auto warn = [&](bool condition, const char* code, const auto&... parts) {
        if (condition) warnings.push_back({code, concat(parts...)});
    };
    const auto percent = [](double share) { return concat(std::lround(100 * share), '%'); };
    const auto n = static_cast<double>(results.fits.size());
    const double removed = detail::sum_of(results.removed.data(), results.removed.size()) /
                           detail::sum_of(results.raw_gene_totals.data(), results.removed.size());
    const auto doublets =
        static_cast<double>(std::count_if(results.fits.begin(), results.fits.end(), std::mem_fn(&CellFit::is_doublet)));
    const auto emptied = std::count(results.totals.begin(), results.totals.end(), 0.F);
    const bool has_empties = results.load_of_empties > 0;
    warn(results.calls.filtered, "already_filtered",
         "No empty droplets were found, so every barcode is taken for a cell and the soup "
         "is inferred from the cells. If there is a raw matrix, give that.");
    warn(!has_empties && !results.calls.filtered, "few_empties", "Under ", Soup::fewest_empties,
         " barcodes are empty, so the soup is inferred from the cells. "
         "If there is a raw matrix, give that.");
    warn(results.calls.weak_knee, "weak_knee",
         "The barcode rank curve has no clear knee, so the cell calls are uncertain. Look at the "
         "curve in the report, and set --expect-cells or --cells if they are wrong.");
    warn(results.trust < 0.2, "soup_like_cells",
         "The cells resemble the soup too closely to show how much of it they hold, as in a sample of one type. ",
         has_empties ? "Only as much as an empty droplet holds was removed"
                     : "Without empty droplets, little or nothing was removed",
         "; some may remain.");
    warn(removed > 0.25, "heavy_contamination", percent(removed),
         " of the molecules were removed. Check the markers before and after in the report, "
         "and treat faint expression in this sample with care.");
    warn(doublets > 0.15 * n, "many_doublets", percent(doublets / n),
         " of the cells look like doublets. Leave those with is_doublet out of further analysis.");
    warn(
        n < 50, "few_cells", "Only ", n,
        " cells were found, too few to tell their types well. If there should be more, set --expect-cells or --cells.");
    warn(emptied > 0, "emptied_cells", emptied,
         " cells have no counts after cleaning. They are marked no_counts; leave them out of further analysis.");
    warn(!results.convergence.converged, "not_converged", "The fit had not settled after ",
         results.convergence.iterations, " iterations. Allow more, and compare the results.");
    return warnings;
}

}  // namespace limpid::sweep
