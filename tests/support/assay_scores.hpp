#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/sweep.hpp>

namespace support {

struct SweepScores {
    double recall = 0, precision = 0;
    double error_left = 0;   ///< L1 error of the types' gene totals, over that before cleaning
    double mass_kept = 1e9;  ///< cleaned over true molecules, in the type where that is lowest
    double cell_error = 0;   ///< mean absolute error of the share removed from a cell
};

/// Doublets count as one more type.
inline SweepScores score(const limpid::simulate::Assay& assay, const limpid::sweep::Results<float>& results) {
    const auto clean = load_cells(cleaned(assay.counts, results));
    const std::size_t width = clean.n_genes(), types = limpid::detail::count_labels(assay.types) + 1;
    std::vector<double> before(types * width), after(before), truth(before), kept(types), owned(types);
    SweepScores scores;
    for (std::size_t i = 0; i < clean.n_cells(); ++i) {
        const std::size_t cell = results.calls.cells[i];
        if (cell >= assay.types.size()) continue;
        const std::size_t type = assay.types[cell] == assay.guests[cell] ? assay.types[cell] : types - 1;
        const auto add = [&](const limpid::Csr<>& from, std::size_t row, std::vector<double>& to) {
            for (std::size_t j = 0; j < from.genes(row).size(); ++j)
                to[type * width + from.genes(row)[j]] += from.counts(row)[j];
            return std::accumulate(from.counts(row).begin(), from.counts(row).end(), 0.0);
        };
        const double raw = add(assay.counts, cell, before), left = add(clean, i, after),
                     own = add(assay.own, cell, truth);
        kept[type] += left, owned[type] += own, scores.cell_error += std::abs(left - own) / raw, ++scores.recall;
    }
    double error_before = 0;
    for (std::size_t i = 0; i < truth.size(); ++i)
        scores.error_left += std::abs(after[i] - truth[i]), error_before += std::abs(before[i] - truth[i]);
    for (std::size_t k = 0; k < types; ++k)
        scores.mass_kept = owned[k] > 0 ? std::min(scores.mass_kept, kept[k] / owned[k]) : scores.mass_kept;
    scores.error_left /= error_before, scores.cell_error /= scores.recall;
    scores.precision = scores.recall / static_cast<double>(clean.n_cells());
    scores.recall /= static_cast<double>(assay.types.size());
    return scores;
}

inline bool warns(const std::vector<limpid::Warning>& warnings, std::string_view code) {
    return std::any_of(warnings.begin(), warnings.end(),
                       [&](const limpid::Warning& warning) { return warning.code == code; });
}

}  // namespace support
