#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace limpid::sweep {

/// The barcode rank curve, sampled at totals a sixteenth of an octave apart.
class RankCurve {
public:
    explicit RankCurve(std::span<const double> totals) {
        for (const double total : totals) {
            if (total < 1) continue;
            const auto step = static_cast<std::size_t>(steps_per_octave * std::log2(total));
            if (step >= ranks_.size()) ranks_.resize(step + 1);
            ++ranks_[step];
        }
        for (std::size_t step = ranks_.size(); step-- > 1;) ranks_[step - 1] += ranks_[step];
    }

    std::size_t steps() const { return ranks_.size(); }
    static double total_at(std::size_t step) { return std::exp2(static_cast<double>(step) / steps_per_octave); }
    /// Barcodes with at least that step's total.
    double rank_at(std::size_t step) const { return step < ranks_.size() ? ranks_[step] : 0; }
    double rank_of(double total) const {
        return rank_at(static_cast<std::size_t>(steps_per_octave * std::log2(std::max(total, 1.0))));
    }
    double total_of(double rank) const {
        return total_at(std::max<std::ptrdiff_t>(
                            std::count_if(ranks_.begin(), ranks_.end(), [&](double r) { return r >= rank; }), 1) -
                        1);
    }

    /// The totals at which the curve falls steeply and then levels out, highest first. Going down the totals of one
    /// population, the rank grows by an ever smaller factor in each step; a knee is where that factor picks up again.
    std::vector<double> knees() const {
        constexpr std::size_t half_window = 5;
        constexpr double fewest_above = 10, least_recovery = 1.25, least_gain = 1.3;
        std::vector<double> found;
        double valley = INFINITY, peak = 0;
        std::size_t top = 0, bottom = 0;
        bool falling = true;
        for (std::size_t step = steps(); step-- > 0;) {
            const double above = rank_at(step + half_window), below = rank_at(step - std::min(step, half_window));
            if (above < fewest_above) continue;
            const double growth = std::log(below / above),
                         error = std::sqrt(1 / above - 1 / below + 1 / (above * above));
            if (!falling) {
                peak = std::max(peak, growth);
                falling = growth * least_recovery < peak;
                valley = INFINITY;
            } else if (growth <= valley) {
                top = growth < valley ? step : top;  // a gap is cut in its middle
                bottom = step, valley = growth;
            } else if (growth - 2 * error > least_recovery * valley && below > least_gain * rank_at(top)) {
                found.push_back(total_at((top + bottom) / 2));
                falling = false, peak = growth;
            }
        }
        return found;
    }

private:
    static constexpr double steps_per_octave = 16;
    std::vector<double> ranks_;
};

}  // namespace limpid::sweep
