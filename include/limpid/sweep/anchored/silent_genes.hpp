#pragma once

// The silent genes of a type: those that it does not express at all. Their share of its profile is 0, so every count
// of them is removed, and they alone measure each cell's load.
//
// The thresholds are tuned. Looser ones remove more foreign markers, and more faint expression with them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/sweep/anchored/anchor.hpp>
#include <limpid/sweep/anchored/floors.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/profiles.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// A gene in some cells.
struct GeneLevel {
    double count = 0;    ///< what they hold
    double foreign = 0;  ///< what contamination alone should give
    double typical = 0;  ///< what they would hold if they expressed it as the sample does

    /// A trace of the typical level, which need not be expression: it may come from a few stray cells.
    double trace() const {
        constexpr double traces_in_typical = 50;
        return typical / traces_in_typical;
    }
};

inline GeneLevel gene_level(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk,
                            std::size_t type, std::size_t gene) {
    const double molecules = totals.molecules[type];
    const double ambient = anchor.loads[type] * totals.cells[type] * anchor.ambient[gene];
    const double swapped = anchor.beta * molecules * bulk[gene];
    return {.count = view(totals.observed)[type][gene],
            .foreign = ambient + swapped,
            .typical = molecules * std::max(anchor.ambient[gene], bulk[gene])};
}

/// The prior odds that a gene which is low in a type is off, learnt from the genes that it has enough cells to judge.
inline double odds_of_silence(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk,
                              std::size_t type) {
    constexpr double least_typical = 50;   // so that a trace is at least one count
    constexpr double least_contrast = 30;  // of typical to foreign, so that faint expression stands clear of both
    constexpr double faint = 0.25;         // of the typical level, and so about the chance that expression is no higher
    constexpr double prior_faint_genes = 3;  // so that a type with few genes to judge has low odds
    double off = 0;
    double faintly_on = prior_faint_genes;
    for (std::size_t g = 0; g < bulk.size(); ++g) {
        const GeneLevel level = gene_level(totals, anchor, bulk, type, g);
        if (level.typical < least_typical || level.foreign > level.typical / least_contrast) continue;
        const bool on = level.count > explained_up_to(level.foreign) + level.trace();
        off += !on;
        faintly_on += on && level.count < faint * level.typical;
    }
    return faint * off / faintly_on;
}

/// From 0 to 1. Where most faint genes are off, as the other species' are in a mixture, a stray count or two is no
/// evidence of expression.
inline double lenience_of(double prior_odds) {
    constexpr Ramp by_odds{.none = 2, .full = 4};
    return by_odds(prior_odds);
}

/// The stray counts that are overlooked at full lenience.
inline constexpr double most_strays = 2;

/// Whether the count is clearly short of the typical one. Only then can the gene be shown to be off.
inline bool is_depleted(const GeneLevel& level, double lenience) {
    constexpr double most_ratio = 0.6;     // to the typical count
    constexpr double least_shortfall = 7;  // even of a count of 0: an expressed gene may be missed by chance
    constexpr double deviations = 2;       // of the count's own noise, on top of that
    constexpr double most_waived = 0.5;    // of the shortfall, at full lenience
    if (level.count > most_ratio * level.typical) return false;
    const double needed = (least_shortfall + deviations * std::sqrt(level.count)) * (1 - most_waived * lenience);
    return level.typical - level.count >= needed;
}

/// The log of the negative binomial probability of a count.
inline double log_negative_binomial(double count, double mean, double shape) {
    const auto log_gamma = [](double x) {
        int sign = 0;
        return lgamma_r(x, &sign);  // std::lgamma writes the sign to a global
    };
    const double log_ways = log_gamma(count + shape) - log_gamma(shape) - log_gamma(count + 1);
    return log_ways + count * std::log(mean / (mean + shape)) - shape * std::log1p(mean / shape);
}

/// Whether contamination alone (negative binomial) explains a count above the foreign one better than it does with
/// expression on top (geometric, with the typical count for its mean).
inline bool is_likelier_off(const GeneLevel& level, double prior_odds) {
    // The shape is the foreign count in percent of the typical one: the lower, the less exactly it need fit.
    constexpr double percent = 100;
    constexpr double most_shape = 25;  // the foreign count is never taken to be known better than to a fifth
    // The prior odds are bounded, so that the gene's own count always has a say.
    constexpr double least_odds = 0.5;
    constexpr double most_odds = 8;
    const double shape = std::clamp(percent * level.foreign / level.typical, 1.0, most_shape);
    const double if_off = log_negative_binomial(level.count, level.foreign, shape);
    const double odds_of_on = 1 / std::clamp(prior_odds, least_odds, most_odds);
    const double if_on = std::log(odds_of_on / (1 + level.typical)) - (level.count - level.foreign) / level.typical;
    return if_off > if_on;
}

/// Whether the cells do not express the gene.
inline bool is_silent(GeneLevel level, double prior_odds) {
    constexpr double typical_per_stray = 12;  // fewer strays are overlooked in a rare gene
    constexpr double most_ratio = 8;  // to the foreign count: a count beyond this and the slack is always expression
    constexpr double slack = 6;       // counts, since a ratio means little where the foreign count is near 0
    const double lenience = lenience_of(prior_odds);
    level.foreign += lenience * std::min(level.typical / typical_per_stray, most_strays);
    if (level.count > most_ratio * level.foreign + slack || !is_depleted(level, lenience)) return false;
    return level.count <= level.foreign || is_likelier_off(level, prior_odds);
}

inline bool shows_no_expression(const GeneLevel& level) { return level.count <= explained_up_to(level.foreign) + 1; }

/// A small type cannot show alone that a gene is off, so all types that show no expression are also judged as one.
/// `levels` and `odds` have an entry for each type.
inline bool is_silent_together(std::span<const GeneLevel> levels, std::span<const double> odds) {
    GeneLevel together;
    double weighted_odds = 0;
    for (std::size_t k = 0; k < levels.size(); ++k) {
        if (!shows_no_expression(levels[k])) continue;
        together.count += levels[k].count;
        together.foreign += levels[k].foreign;
        together.typical += levels[k].typical;
        weighted_odds += odds[k] * levels[k].typical;
    }
    const double mean_odds = weighted_odds / (together.typical + tiny_float);
    const double overlooked = together.trace() + most_strays * lenience_of(mean_odds);
    return together.count <= explained_up_to(together.foreign) + overlooked && is_silent(together, mean_odds);
}

/// What contamination leaves of a gene that is not silent; never 0, which the EM could not raise again.
inline double own_count(const GeneLevel& level, double pooled_count) {
    constexpr double least_share = 0.1;  // of the count, even where contamination could explain it all
    return shrunk_count(std::max(level.count - level.foreign, least_share * level.count), pooled_count);
}

/// Types x genes: each type's own counts, and 0 for its silent genes.
template <class T>
Matrix<T> own_counts_with_silence(const TypeTotals& totals, const Anchor& anchor, const std::vector<double>& bulk) {
    constexpr std::size_t genes_per_task = 256;  // long runs of each type's row
    const std::size_t types = totals.n_types();
    std::vector<double> odds(types);
    for_tasks(types, [&](std::size_t k) { odds[k] = odds_of_silence(totals, anchor, bulk, k); });
    auto own = uninitialised<T>(types, bulk.size());
    for_blocks(bulk.size(), genes_per_task, [&](std::size_t first, std::size_t last) {
        std::vector<GeneLevel> levels(types);
        for (std::size_t g = first; g < last; ++g) {
            for (std::size_t k = 0; k < types; ++k) levels[k] = gene_level(totals, anchor, bulk, k, g);
            const bool together = is_silent_together(levels, odds);
            for (std::size_t k = 0; k < types; ++k) {
                const bool silent = (together && shows_no_expression(levels[k])) || is_silent(levels[k], odds[k]);
                const double pooled_count = (totals.molecules[k] + 1) * bulk[g];
                view(own)[k][g] = silent ? 0 : static_cast<T>(own_count(levels[k], pooled_count));
            }
        }
    });
    return own;
}

}  // namespace limpid::sweep::detail
