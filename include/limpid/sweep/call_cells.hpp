#pragma once

// Which barcodes hold a cell: those above the knee that has empty droplets below it, and, as in EmptyDrops (Lun et al.
// 2019), those near or below it whose counts the ambient profile cannot explain.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/sweep/departure.hpp>
#include <limpid/sweep/droplets/knees.hpp>

namespace limpid::sweep {

struct CallOptions {
    std::size_t expect_cells = 0;    ///< a hint, which chooses among knees; 0 for none
    double false_discovery = 0.005;  ///< among the barcodes tested against the ambient profile
    std::uint64_t seed = default_seed;
};

struct Calls {
    Cells cells;            ///< ascending
    double knee = 0;        ///< the total there; 0 if the matrix is already filtered or the calls were given
    bool filtered = false;  ///< no empty droplets were found, so every barcode is a cell
    bool weak_knee = false;
    std::size_t rescued = 0;  ///< cells below the knee
};

namespace detail {

/// The barcodes with totals in [low, high).
struct Band {
    Cells sample;  ///< ascending
    double count = 0, typical = 0;

    Band(const Census& census, double low, double high, std::uint64_t seed) {
        sample = indices_where(census.totals.size(),
                               [&](std::uint32_t i) { return census.totals[i] >= low && census.totals[i] < high; });
        std::vector<double> totals;
        for (const auto i : sample) totals.push_back(census.totals[i]);
        count = static_cast<double>(sample.size());
        typical = total_of_middle_molecule(std::move(totals));
        sample = sample_by_content(std::move(sample), census,
                                   500 + static_cast<std::size_t>(4e5 / std::max(typical, 20.0)), seed);
        std::sort(sample.begin(), sample.end());
    }

    /// The mean over pairs of molecules, with outliers held back.
    template <SparseCounts Counts>
    double mean_departure(const Counts& counts, const Census& census, const Departure& departure) const {
        const auto each = departure.of(counts, census, sample);
        double sum = 0, weight = 1e-300;
        for (std::size_t i = 0; i < each.size(); ++i) {
            const double total = std::min(census.totals[sample[i]], 2 * typical),
                         pairs = total * std::max(total - 1, 0.0);
            sum += pairs * std::min(each[i], 1 + 30 * departure.noise(total)), weight += pairs;
        }
        return sum / weight;
    }

    template <SparseCounts Counts>
    double variation(const Counts& counts, const Census& census) const {
        return mean_departure(counts, census, Departure(as_profile(gene_totals(counts, sample), 1), 1000));
    }
};

/// Empty droplets are many, shallow and all drawn from one profile, while even cells of one type differ.
template <SparseCounts Counts>
bool has_empties_below(const Counts& counts, const Census& census, double knee, double next_knee, std::uint64_t seed) {
    const Band above(census, knee, INFINITY, seed), below(census, std::max(next_knee, 1e-9), knee, seed);
    if (below.count < Soup::fewest_empties || above.count == 0) return false;
    const double outnumbering = below.count / above.count, shallowness = above.typical / below.typical;
    if ((outnumbering >= 20 && shallowness >= 10) || (outnumbering >= 2 && shallowness >= 40)) return true;
    if (below.typical < 30 && shallowness >= 10) return outnumbering >= 0.5 || shallowness >= 100;
    const double among_below = below.variation(counts, census), among_above = above.variation(counts, census);
    if (outnumbering >= 4 && among_below < 0.15 * among_above) return true;
    return among_below < std::min(0.03, 0.2 * among_above);
}

/// Cell Ranger's rule: a tenth of the total of the 99th percentile of the cells.
inline double order_of_magnitude_cut(const RankCurve& curve, double expected) {
    return curve.total_of(std::max(0.01 * expected, 3.0)) / 10;
}

template <SparseCounts Counts>
void find_knee(const Counts& counts, const Census& census, const CallOptions& options, Calls& calls) {
    const RankCurve curve(census.totals);
    const auto knees = curve.knees();
    const auto expected = static_cast<double>(options.expect_cells);
    if (expected > 0) {
        if (curve.rank_at(0) < 1.5 * expected) return;
        const auto miss = [&](double knee) { return std::abs(std::log(curve.rank_of(knee) / expected)); };
        const auto nearest =
            std::min_element(knees.begin(), knees.end(), [&](double a, double b) { return miss(a) < miss(b); });
        calls.weak_knee = nearest == knees.end() || miss(*nearest) > std::log(3);
        calls.knee = calls.weak_knee ? std::max(order_of_magnitude_cut(curve, expected), curve.total_of(2 * expected))
                                     : *nearest;
        return;
    }
    for (std::size_t k = 0; k < knees.size() && knees[k] >= 4; ++k) {
        if (has_empties_below(counts, census, knees[k], k + 1 < knees.size() ? knees[k + 1] : 0, options.seed)) {
            return static_cast<void>(calls.knee = knees[k]);
        }
    }
    double cut = order_of_magnitude_cut(curve, 0);
    for (int round = 0; round < 5; ++round) cut = order_of_magnitude_cut(curve, curve.rank_of(cut));
    calls.weak_knee =
        curve.rank_at(0) >= 3 * curve.rank_of(cut) && has_empties_below(counts, census, cut, 0, options.seed);
    calls.knee = calls.weak_knee ? cut : 0;
}

/// The least score that Benjamini and Hochberg's rule accepts.
inline double discovery_threshold(std::vector<double> scores, double rate) {
    std::sort(scores.begin(), scores.end(), std::greater<>());
    for (std::size_t k = scores.size(); k > 0; --k) {
        if (std::erfc(scores[k - 1] / std::sqrt(2.0)) / 2 <=
            rate * static_cast<double>(k) / static_cast<double>(scores.size()))
            return scores[k - 1];
    }
    return INFINITY;
}

}  // namespace detail

template <SparseCounts Counts>
Calls call_cells(const Counts& counts, const Census& census, const CallOptions& options = {}) {
    detail::require(options.false_discovery >= 0 && options.false_discovery < 1,
                    "the false discovery rate must lie in [0, 1)");
    const auto& totals = census.totals;
    Calls calls;
    detail::find_knee(counts, census, options, calls);
    if (calls.knee == 0) {
        // A raw matrix may list every barcode of the kit while holding counts for the cells alone.
        const bool padded = 2 * static_cast<std::size_t>(std::count(totals.begin(), totals.end(), 0.0)) > totals.size();
        return {detail::indices_where(totals.size(), [&](std::uint32_t i) { return !padded || totals[i] > 0; }), 0,
                true};
    }
    const auto below =
        detail::indices_where(totals.size(), [&](std::uint32_t i) { return totals[i] > 0 && totals[i] < calls.knee; });
    const Soup soup = measure_soup(counts, census, below, true);
    const detail::Band clear_cells(census, calls.knee, INFINITY, options.seed);
    if (!soup.usable())
        return calls.cells =
                   detail::indices_where(totals.size(), [&](std::uint32_t i) { return totals[i] >= calls.knee; }),
               calls;

    const Departure departure(as_profile(soup.totals, 1), calls.knee);
    const double lowest = std::min(calls.knee, std::max({1.3 * soup.load, clear_cells.typical / 50, 20.0})),
                 highest = 2 * calls.knee;
    // Real empty droplets differ a little among themselves; that much is no evidence.
    const detail::Band clear_empties(census, soup.load / 2, std::min(1.3 * soup.load, calls.knee), options.seed);
    const double of_empties = std::max(clear_empties.mean_departure(counts, census, departure), 0.0);
    const double of_cells =
        clear_cells.sample.empty() ? 0 : detail::median(departure.of(counts, census, clear_cells.sample));
    const auto tested = detail::indices_where(
        totals.size(), [&](std::uint32_t i) { return totals[i] >= lowest && totals[i] < highest; });
    const auto departures = departure.of(counts, census, tested);
    const auto spread = [&](double total) { return std::hypot(departure.noise(total), of_empties, 0.005); };
    std::vector<double> scores;
    for (std::size_t t = 0; t < tested.size(); ++t) {
        const double total = totals[tested[t]];
        scores.push_back(departure.normal_score((departures[t] - of_empties) / spread(total), total));
    }
    const double threshold = std::max(detail::discovery_threshold(scores, options.false_discovery), 2.5);
    std::vector<char> is_cell(totals.size());
    for (std::size_t t = 0; t < tested.size(); ++t) {
        const double total = totals[tested[t]];
        // Above the knee a barcode is dropped only where a cell would have shown clearly, and it did not.
        const bool testable = of_cells > of_empties + 10 * spread(total) && total < 8 * soup.load;
        is_cell[tested[t]] =
            static_cast<char>(total >= calls.knee ? !testable || scores[t] > 2 : scores[t] >= threshold);
        calls.rescued += is_cell[tested[t]] != 0 && total < calls.knee;
    }
    calls.cells =
        detail::indices_where(totals.size(), [&](std::uint32_t i) { return totals[i] >= highest || is_cell[i] != 0; });
    return calls;
}

template <SparseCounts Counts>
Calls call_cells(const Counts& counts, const CallOptions& options = {}) {
    return call_cells(counts, take_census(counts), options);
}

}  // namespace limpid::sweep
