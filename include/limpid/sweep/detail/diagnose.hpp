#pragma once

// What the user should be told about a fitted sample. docs/warnings.md lists the codes. The thresholds change no
// count: they trade needless warnings against missed ones.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <limpid/core/error.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/results.hpp>

namespace limpid::sweep::detail {

inline std::string percent_text(double share) {
    constexpr double percent = 100;
    return concat(std::lround(percent * share), '%');
}

/// Warnings, in the order in which they are given.
struct WarningList {
    std::vector<Warning> warnings;

    template <class... Parts>
    void add_if(bool condition, const char* code, const Parts&... message) {
        if (condition) warnings.push_back({code, concat(message...)});
    }
};

/// Of what the matrix lacked for telling cells from soup.
template <class T>
void warn_of_input(const Results<T>& results, WarningList& list) {
    constexpr double least_trust = 0.2;  // below it, the cells show next to nothing of the load
    const bool has_empties = results.load_of_empties > 0;
    list.add_if(results.calls.filtered, "already_filtered",
                "No empty droplets were found, so every barcode is taken for a cell and the soup "
                "is inferred from the cells. If there is a raw matrix, give that.");
    list.add_if(!has_empties && !results.calls.filtered, "few_empties", "Under ", Soup::fewest_empties,
                " barcodes are empty, so the soup is inferred from the cells. If there is a raw matrix, give that.");
    list.add_if(results.calls.weak_knee, "weak_knee",
                "The barcode rank curve has no clear knee, so the cell calls are uncertain. Look at the "
                "curve in the report, and set --expect-cells or --cells if they are wrong.");
    const char* what_was_removed = has_empties ? "Only as much as an empty droplet holds was removed"
                                               : "Without empty droplets, little or nothing was removed";
    list.add_if(results.trust < least_trust, "soup_like_cells",
                "The cells resemble the soup too closely to show how much of it they hold, "
                "as in a sample of one type. ",
                what_was_removed, "; some may remain.");
}

/// Of what came out.
template <class T>
void warn_of_outcome(const Results<T>& results, WarningList& list) {
    constexpr double most_removed = 0.25;   // beyond it, a small error in the load is a large one in faint genes
    constexpr double most_doublets = 0.15;  // more points to an overloaded run
    constexpr double fewest_cells = 50;     // fewer hardly cluster
    const auto& fits = results.fits;
    const auto cells = static_cast<double>(fits.size());
    const double removed = results.share_removed();
    const double doublets = std::count_if(fits.begin(), fits.end(), std::mem_fn(&CellFit::is_doublet));
    const auto emptied = std::count(results.totals.begin(), results.totals.end(), 0.F);
    list.add_if(removed > most_removed, "heavy_contamination", percent_text(removed),
                " of the molecules were removed. Check the markers before and after in the report, "
                "and treat faint expression in this sample with care.");
    list.add_if(doublets > most_doublets * cells, "many_doublets", percent_text(doublets / cells),
                " of the cells look like doublets. Leave those with is_doublet out of further analysis.");
    list.add_if(cells < fewest_cells, "few_cells", "Only ", cells,
                " cells were found, too few to tell their types well. "
                "If there should be more, set --expect-cells or --cells.");
    list.add_if(emptied > 0, "emptied_cells", emptied,
                " cells have no counts after cleaning. They are marked no_counts; leave them out of further analysis.");
    list.add_if(!results.convergence.converged, "not_converged", "The fit had not settled after ",
                results.convergence.iterations, " iterations. Allow more, and compare the results.");
}

template <class T>
std::vector<Warning> diagnose(const Results<T>& results) {
    WarningList list;
    warn_of_input(results, list);
    warn_of_outcome(results, list);
    return list.warnings;
}

}  // namespace limpid::sweep::detail
