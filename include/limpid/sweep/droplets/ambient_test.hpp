#pragma once

// A total does not tell a small cell from an empty droplet. As in EmptyDrops (Lun et al. 2019), the barcodes above the
// empty ones are tested against the ambient profile. The test has to overturn what the knee says: a barcode below it
// needs evidence to be called, and one above it to be dropped.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numbers>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/sweep/departure.hpp>
#include <limpid/sweep/droplets/band.hpp>
#include <limpid/sweep/droplets/kin_test.hpp>
#include <limpid/sweep/droplets/own_genes.hpp>
#include <limpid/sweep/droplets/soup.hpp>

namespace limpid::sweep::detail {

/// A barcode of up to this many times the empties' mean load is taken for empty without a test. Tuned: less finds
/// smaller cells, and dilutes the discoveries with far more tests.
inline constexpr double most_loads_untested = 1.3;

/// A barcode this many times the knee is a cell, however like the soup.
inline constexpr double knees_untested = 2;

/// No lower score calls a cell, at any false discovery rate: that rule is lenient where most of the tested are cells.
inline constexpr double least_rescuing_score = 2.5;

/// How cells and empty droplets depart from the ambient profile.
struct AmbientTest {
    Departure departure;
    double of_empties;  ///< the mean; real empty droplets differ a little among themselves, which is no evidence
    double of_cells;    ///< the median above the knee

    /// The standard deviation of the departure among empty droplets of that total.
    double spread(double total) const {
        constexpr double least = 0.005;  // or a deep barcode would be called on a trifling difference
        return std::hypot(departure.noise(total), of_empties, least);
    }

    /// A barcode's departure as a normal score, were it empty.
    double score(double departed, double total) const {
        return departure.normal_score((departed - of_empties) / spread(total), total);
    }

    /// Whether a cell of that total would be sure to score high.
    bool would_show_cell(double total) const {
        constexpr double deviations = 10;  // for the median cell, which leaves room for those more like the soup
        return of_cells > of_empties + deviations * spread(total);
    }
};

/// Measures the departures of the clear `cells`, and of the empty droplets near the typical load.
template <SparseCounts Counts>
AmbientTest calibrated_test(const Barcodes<Counts>& all, const Soup& soup, const Band& cells, double knee) {
    constexpr double least_loads = 0.5;  // shallower barcodes are not typical empty droplets
    Departure departure(soup.totals, knee);
    const Band empties = band_between(all, least_loads * soup.load, std::min(most_loads_untested * soup.load, knee));
    const double of_empties = std::max(mean_departure(all, empties, departure), 0.0);
    const double of_cells = cells.sample.empty() ? 0 : median(departure.of(all.counts, all.census, cells.sample));
    return {std::move(departure), of_empties, of_cells};
}

/// The normal score of each of the `barcodes`, which must ascend.
template <SparseCounts Counts>
std::vector<double> scores_of(const Barcodes<Counts>& all, const AmbientTest& test, const Cells& barcodes) {
    std::vector<double> scores = test.departure.of(all.counts, all.census, barcodes);
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = test.score(scores[i], all.census.totals[barcodes[i]]);
    return scores;
}

/// The least total that could be a cell's.
inline double lowest_tested(const Soup& soup, const Band& cells, double knee) {
    constexpr double fewest_molecules = 20;      // fewer say little, and make no useful cell
    constexpr double fewest_beside_large = 100;  // likewise among echoes, of which there are thousands further down
    const double useful = std::clamp(largest_echo(cells), fewest_molecules, fewest_beside_large);
    return std::min(knee, std::max(most_loads_untested * soup.load, useful));
}

/// The least normal score that Benjamini and Hochberg's rule accepts at that false discovery rate.
inline double discovery_threshold(std::vector<double> scores, double rate) {
    std::sort(scores.begin(), scores.end(), std::greater<>());
    const auto n = static_cast<double>(scores.size());
    for (std::size_t rank = scores.size(); rank > 0; --rank) {
        const double p_value = std::erfc(scores[rank - 1] / std::numbers::sqrt2) / 2;
        if (p_value <= rate * static_cast<double>(rank) / n) return scores[rank - 1];
    }
    return INFINITY;
}

/// A barcode above the knee is dropped only where a cell would have shown clearly, and it did not.
inline bool is_large_empty(const AmbientTest& test, const Soup& soup, double total, double score) {
    constexpr double most_loads = 8;  // soup alone would hardly fill a droplet further
    constexpr double most_score = 2;  // a weak sign of a cell is enough to keep what the knee keeps
    const bool shows_cell = score > most_score;
    return test.would_show_cell(total) && total < most_loads * soup.load && !shows_cell;
}

/// The cells, ascending: the barcodes above the knee, as amended by the test.
template <SparseCounts Counts>
Cells cells_by_test(const Barcodes<Counts>& all, const Soup& soup, double knee, double false_discovery) {
    const auto& totals = all.census.totals;
    const Band cells = band_between(all, knee, INFINITY);
    const AmbientTest test = calibrated_test(all, soup, cells, knee);
    const double surely_cell = knees_untested * knee;
    const Cells tested = barcodes_between(all.census, lowest_tested(soup, cells, knee), surely_cell);

    const std::vector<double> scores = scores_of(all, test, tested);
    const double rescuing_score = std::max(discovery_threshold(scores, false_discovery), least_rescuing_score);

    std::vector<bool> passed(totals.size());
    Cells rescued;
    Cells rejected;
    for (std::size_t t = 0; t < tested.size(); ++t) {
        const double total = totals[tested[t]];
        passed[tested[t]] = total < knee ? scores[t] >= rescuing_score : !is_large_empty(test, soup, total, scores[t]);
        if (total < knee) (passed[tested[t]] ? rescued : rejected).push_back(tested[t]);
    }
    for (const auto barcode : with_kin(all, rescued, rejected, soup, false_discovery)) passed[barcode] = true;
    const auto is_called = [&](std::uint32_t i) { return totals[i] >= surely_cell || passed[i]; };
    return without_echoes(all, indices_where(totals.size(), is_called), cells, soup);
}

}  // namespace limpid::sweep::detail
