#pragma once

// The genes that a type does not express at all, whose every count is therefore removed.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/sweep/anchored/anchor.hpp>

namespace limpid::sweep {

/// A gene in some cells.
struct GeneLevel {
    double count = 0;
    double foreign = 0;  ///< what contamination alone should give
    double typical = 0;  ///< what they would hold if they expressed it as the sample does
};

/// Where most faint genes are off, as the other species' are in a mixture, a stray count or two is no evidence.
inline double lenience_of(double prior_odds) { return detail::ramp(prior_odds, 2, 4); }

/// Whether the count is better explained by contamination alone (negative binomial) than with expression of unknown
/// level on top (geometric). The further below the typical level contamination lies, the less exactly it need fit.
inline bool is_silent(const GeneLevel& level, double prior_odds = 0.5) {
    const double lenience = lenience_of(prior_odds), count = level.count, typical = level.typical;
    const double foreign = level.foreign + lenience * std::min(typical / 12, 2.0),
                 least_odds = 1 / std::clamp(prior_odds, 0.5, 8.0);
    if (count > 0.6 * typical || count > 8 * foreign + 6 ||
        typical - count < (7 + 2 * std::sqrt(count)) * (1 - lenience / 2))
        return false;
    if (count <= foreign) return true;
    const double shape = std::clamp(100 * foreign / typical, 1.0, 25.0);
    int sign = 0;
    const auto log_gamma = [&](double x) { return lgamma_r(x, &sign); };
    const double off = log_gamma(count + shape) - log_gamma(shape) - log_gamma(count + 1) +
                       count * std::log(foreign / (foreign + shape)) - shape * std::log1p(foreign / shape);
    return off > std::log(least_odds / (1 + typical)) - (count - foreign) / typical;
}

inline GeneLevel gene_level(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk,
                            std::size_t k, std::size_t g) {
    const double molecules = totals.molecules[k];
    return {view(totals.observed)[k][g],
            anchor.loads[k] * totals.cells[k] * anchor.ambient[g] + anchor.beta * molecules * bulk[g],
            molecules * std::max(anchor.ambient[g], bulk[g])};
}

/// Among the genes that a type has enough cells to judge: those that are off, against those that are faintly on.
inline double odds_of_silence(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk,
                              std::size_t k) {
    constexpr double faint = 0.25;
    double off = 0, faintly_on = 3;
    for (std::size_t g = 0; g < bulk.size(); ++g) {
        const GeneLevel level = gene_level(totals, anchor, bulk, k, g);
        if (level.typical < 50 || level.foreign > level.typical / 30) continue;
        const bool on = level.count > explained_up_to(level.foreign) + level.typical / 50;
        off += !on, faintly_on += on && level.count < faint * level.typical;
    }
    return faint * off / faintly_on;
}

/// The first profiles: what contamination leaves of each type's counts, and 0 for its silent genes. They are not yet
/// scaled to sum to 1. A small type cannot show alone that a gene is off, so all types that show no sign of it are
/// also judged together.
template <class T>
Matrix<T> own_counts(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk) {
    const std::size_t types = totals.n_types();
    auto own = uninitialised<T>(types, bulk.size());
    std::vector<double> odds(types);
    detail::for_tasks(types, [&](std::size_t k) { odds[k] = odds_of_silence(totals, anchor, bulk, k); });
    detail::for_blocks(bulk.size(), 256, [&](std::size_t first, std::size_t last) {
        std::vector<GeneLevel> levels(types);
        const auto unremarkable = [](const GeneLevel& level) {
            return level.count <= explained_up_to(level.foreign) + 1;
        };
        for (std::size_t g = first; g < last; ++g) {
            GeneLevel together;
            double weighted_odds = 0;
            for (std::size_t k = 0; k < types; ++k) {
                const GeneLevel& level = levels[k] = gene_level(totals, anchor, bulk, k, g);
                if (!unremarkable(level)) continue;
                together.count += level.count, together.foreign += level.foreign, together.typical += level.typical;
                weighted_odds += odds[k] * level.typical;
            }
            const double odds_together = weighted_odds / (together.typical + 1e-30);
            const double allowance = together.typical / 50 + 2 * lenience_of(odds_together);
            const bool silent_together =
                together.count <= explained_up_to(together.foreign) + allowance && is_silent(together, odds_together);
            for (std::size_t k = 0; k < types; ++k) {
                const GeneLevel& level = levels[k];
                const bool silent = (silent_together && unremarkable(level)) || is_silent(level, odds[k]);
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
