#pragma once

// The knees of a rank curve: the totals at which it falls steeply and then levels out. Going down the totals of one
// population of barcodes, the rank grows by an ever smaller factor in each step, and that factor picks up again where
// the next population begins. So a knee is a valley in the rank's growth.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/sweep/droplets/rank_curve.hpp>

namespace limpid::sweep::detail {

/// How the rank grows across a window round one step of the curve.
struct Growth {
    std::size_t step;
    double rate;        ///< log(the rank at the window's lower total / that at its higher one)
    double error;       ///< the standard error of that
    double rank_after;  ///< at the window's lower total
};

/// The factor by which the growth must rise to end a valley, or fall to end a peak. Tuned: less finds fainter knees,
/// and more false ones.
inline constexpr double least_turn = 1.25;

/// From the highest total down.
inline std::vector<Growth> growth_along(const RankCurve& curve) {
    constexpr std::size_t half_window = 5;  // in steps: wider is less noisy, and merges knees that lie close
    constexpr double fewest_above = 10;     // the top of the curve is a few stray barcodes
    std::vector<Growth> growth;
    for (std::size_t end = curve.steps(); end > 0; --end) {
        const std::size_t step = end - 1;
        const double before = curve.rank_at(step + half_window);
        const double after = curve.rank_at(step - std::min(step, half_window));
        if (before < fewest_above) continue;
        const double error = std::sqrt(1 / before - 1 / after + 1 / (before * before));
        growth.push_back({.step = step, .rate = std::log(after / before), .error = error, .rank_after = after});
    }
    return growth;
}

/// A low point of the growth.
struct Valley {
    std::size_t step;              ///< of the curve; the middle, where the bottom is flat as in a gap
    std::span<const Growth> rest;  ///< from where the growth has clearly risen again
};

/// The first valley that the growth clearly climbs out of.
inline std::optional<Valley> first_valley(const RankCurve& curve, std::span<const Growth> growth) {
    constexpr double least_gain = 1.3;      // in rank, so that a handful of barcodes is not taken for a population
    constexpr double errors_of_a_rise = 2;  // so that noise in the counts of barcodes makes no valley
    double lowest = INFINITY;
    std::size_t first_step = 0;
    std::size_t last_step = 0;
    for (std::size_t i = 0; i < growth.size(); ++i) {
        const Growth& here = growth[i];
        if (here.rate <= lowest) {
            if (here.rate < lowest) first_step = here.step;
            last_step = here.step;
            lowest = here.rate;
            continue;
        }
        const bool risen = here.rate - errors_of_a_rise * here.error > least_turn * lowest;
        const bool populous = here.rank_after > least_gain * curve.rank_at(first_step);
        if (risen && populous) return Valley{(first_step + last_step) / 2, growth.subspan(i)};
    }
    return std::nullopt;
}

/// What is left of the growth once it has clearly fallen from its first peak.
inline std::span<const Growth> after_first_peak(std::span<const Growth> growth) {
    double peak = 0;
    for (std::size_t i = 0; i < growth.size(); ++i) {
        peak = std::max(peak, growth[i].rate);
        if (growth[i].rate * least_turn < peak) return growth.subspan(i + 1);
    }
    return {};
}

/// The total at each knee, highest first.
inline std::vector<double> knees_of(const RankCurve& curve) {
    const std::vector<Growth> growth = growth_along(curve);
    std::vector<double> knees;
    std::optional<Valley> valley = first_valley(curve, growth);
    while (valley) {
        knees.push_back(RankCurve::total_at(valley->step));
        valley = first_valley(curve, after_first_peak(valley->rest));
    }
    return knees;
}

}  // namespace limpid::sweep::detail
