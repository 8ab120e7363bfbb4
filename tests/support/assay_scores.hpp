#pragma once

// How close a cleaned sample comes to the truth that it was simulated from.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/sweep.hpp>

namespace support {

struct SweepScores {
    double recall = 0;      ///< of the cell calls
    double precision = 0;   ///< of the cell calls
    double error_left = 0;  ///< L1 error of the types' gene totals, over that before cleaning
    double mass_kept = 0;   ///< cleaned over true molecules, in the type where that is lowest
    double cell_error = 0;  ///< mean absolute error of the share removed from a cell
};

/// The summed counts of each type's cells.
struct TypeSums {
    limpid::Matrix<double> genes;   ///< types x genes
    std::vector<double> molecules;  ///< of each type

    TypeSums(std::size_t types, std::size_t width) : genes(limpid::zeros<double>(types, width)), molecules(types) {}

    /// Adds one cell, and returns its molecules.
    double add(std::size_t type, const limpid::Csr<>& counts, std::size_t cell) {
        double total = 0;
        for (std::size_t j = 0; j < counts.genes(cell).size(); ++j) {
            genes(type, counts.genes(cell)[j]) += counts.counts(cell)[j];
            total += counts.counts(cell)[j];
        }
        molecules[type] += total;
        return total;
    }

    /// The L1 distance from the truth.
    double error(const TypeSums& truth) const {
        double sum = 0;
        for (std::size_t i = 0; i < genes.size(); ++i) sum += std::abs(genes.data()[i] - truth.genes.data()[i]);
        return sum;
    }

    /// Molecules over true molecules, in the type where that is lowest.
    double least_share(const TypeSums& truth) const {
        double least = INFINITY;
        for (std::size_t k = 0; k < molecules.size(); ++k) {
            if (truth.molecules[k] > 0) least = std::min(least, molecules[k] / truth.molecules[k]);
        }
        return least;
    }
};

/// Doublets count as one more type.
inline SweepScores score(const limpid::simulate::Assay& assay, const limpid::sweep::Results<float>& results) {
    const auto clean = load_cells(cleaned(assay.counts, results));
    const std::size_t doublet_type = limpid::detail::count_labels(assay.types);
    TypeSums before(doublet_type + 1, clean.n_genes());
    TypeSums after = before;
    TypeSums truth = before;
    double found = 0;
    double cell_errors = 0;
    for (std::size_t i = 0; i < clean.n_cells(); ++i) {
        const std::size_t cell = results.calls.cells[i];
        if (cell >= assay.types.size()) continue;
        const std::size_t type = assay.types[cell] == assay.guests[cell] ? assay.types[cell] : doublet_type;
        const double raw = before.add(type, assay.counts, cell);
        const double left = after.add(type, clean, i);
        const double own = truth.add(type, assay.own, cell);
        cell_errors += std::abs(left - own) / raw;
        ++found;
    }
    return {.recall = found / static_cast<double>(assay.types.size()),
            .precision = found / static_cast<double>(clean.n_cells()),
            .error_left = after.error(truth) / before.error(truth),
            .mass_kept = after.least_share(truth),
            .cell_error = cell_errors / found};
}

/// Whether one of the warnings has that code.
inline bool warns(const std::vector<limpid::Warning>& warnings, std::string_view code) {
    const auto has_code = [&](const limpid::Warning& warning) { return warning.code == code; };
    return std::any_of(warnings.begin(), warnings.end(), has_code);
}

}  // namespace support
