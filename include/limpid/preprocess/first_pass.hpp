#pragma once

// The first pass that every method makes over a caller's counts. It checks each entry, so later passes need not.

#include <cstddef>
#include <vector>

#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/sums.hpp>

namespace limpid {

/// What the first pass found.
template <class Tally>
struct FirstPass {
    std::vector<double> totals;  ///< molecules of each cell
    std::vector<Tally> tallies;  ///< the method's own sums over all cells
};

/// Checks every entry. `count(tallies, cell, genes, counts)` adds a cell into an array of `n_tallies` zeros and
/// returns its molecules, so that a method learns all it needs in the one reading.
template <class Tally, SparseCounts Counts, class Count>
FirstPass<Tally> first_pass(const Counts& counts, std::size_t n_tallies, const Count& count) {
    FirstPass<Tally> pass{.totals = std::vector<double>(counts.n_cells())};
    const auto add = [&](Tally* tallies, std::size_t cell, const auto& genes, const auto& values) {
        detail::check_cell(cell, genes, values, counts.n_genes());
        pass.totals[cell] = count(tallies, cell, genes, values);
    };
    pass.tallies = detail::sum_over_cells<Tally>(counts, n_tallies, add);
    return pass;
}

}  // namespace limpid
