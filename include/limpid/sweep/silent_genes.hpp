#pragma once

// The genes that a type does not express at all, whose every count is therefore removed.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/sweep/anchor.hpp>

namespace limpid::sweep {

/// A gene in some cells.
struct GeneLevel {
    double count = 0;
    double foreign = 0;  ///< what contamination alone should give
    double typical = 0;  ///< what they would hold if they expressed it as the sample does
};

/// Whether the count is better explained by contamination alone (negative binomial) than with expression of unknown
/// level on top (geometric). The further below the typical level contamination lies, the less exactly it need fit.
inline bool is_silent(const GeneLevel& level) {
    constexpr double least_odds = 2;
    const auto [count, foreign, typical] = level;
    if (count > 0.6 * typical || count > 8 * foreign + 6 || typical - count < 7 + 2 * std::sqrt(count)) return false;
    if (count <= foreign) return true;
    const double shape = std::clamp(100 * foreign / typical, 1.0, 25.0);
    int sign = 0;
    const auto log_gamma = [&](double x) { return lgamma_r(x, &sign); };
    const double off = log_gamma(count + shape) - log_gamma(shape) - log_gamma(count + 1) +
                       count * std::log(foreign / (foreign + shape)) - shape * std::log1p(foreign / shape);
    return off > std::log(least_odds / (1 + typical)) - (count - foreign) / typical;
}

/// The first profiles: what contamination leaves of each type's counts, and 0 for its silent genes. They are not yet
/// scaled to sum to 1. A small type cannot show alone that a gene is off, so all types that show no sign of it are
/// also judged together.
template <class T>
Matrix<T> own_counts(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk) {
    const std::size_t types = totals.n_types();
    auto own = uninitialised<T>(types, bulk.size());
    for_blocks(bulk.size(), 256, [&](std::size_t first, std::size_t last) {
        std::vector<GeneLevel> levels(types);
        const auto unremarkable = [](const GeneLevel& level) {
            return level.count <= explained_up_to(level.foreign) + 1;
        };
        for (std::size_t g = first; g < last; ++g) {
            GeneLevel together;
            for (std::size_t k = 0; k < types; ++k) {
                const double molecules = totals.molecules[k];
                const GeneLevel& level = levels[k] = {
                    view(totals.observed)[k][g],
                    anchor.loads[k] * totals.cells[k] * anchor.ambient[g] + anchor.beta * molecules * bulk[g],
                    molecules * std::max(anchor.ambient[g], bulk[g])};
                if (unremarkable(level))
                    together.count += level.count, together.foreign += level.foreign, together.typical += level.typical;
            }
            const bool silent_together =
                together.count <= explained_up_to(together.foreign) + together.typical / 50 && is_silent(together);
            for (std::size_t k = 0; k < types; ++k) {
                const GeneLevel& level = levels[k];
                const bool silent = (silent_together && unremarkable(level)) || is_silent(level);
                view(own)[k][g] =
                    silent ? 0
                           : static_cast<T>(shrunk_count(std::max(level.count - level.foreign, 0.1 * level.count),
                                                         (totals.molecules[k] + 1) * bulk[g]));
            }
        }
    });
    return own;
}

}  // namespace limpid::sweep
