#pragma once

// The barcode rank curve: how many barcodes have at least each total.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace limpid::sweep {

/// The curve at steps of equal ratio in the total, from a total of 1 upwards.
class RankCurve {
public:
    /// From each barcode's molecules.
    explicit RankCurve(std::span<const double> totals) {
        for (const double total : totals) {
            if (total < 1) continue;
            const std::size_t step = step_of(total);
            if (step >= ranks_.size()) ranks_.resize(step + 1);
            ++ranks_[step];
        }
        std::partial_sum(ranks_.rbegin(), ranks_.rend(), ranks_.rbegin());
    }

    std::size_t steps() const { return ranks_.size(); }
    static double total_at(std::size_t step) { return std::exp2(static_cast<double>(step) / steps_per_octave); }
    /// How many barcodes have at least that step's total.
    double rank_at(std::size_t step) const { return step < ranks_.size() ? ranks_[step] : 0; }
    /// How many barcodes have at least that total, to within a step.
    double rank_of(double total) const { return rank_at(step_of(std::max(total, 1.0))); }

    /// The total of the highest step that `rank` barcodes reach; 1 if there is none.
    double total_of(double rank) const {
        const auto reached = std::count_if(ranks_.begin(), ranks_.end(), [&](double r) { return r >= rank; });
        return total_at(reached > 0 ? reached - 1 : 0);
    }

private:
    static constexpr double steps_per_octave = 16;  // places a knee to about 4%

    static std::size_t step_of(double total) { return static_cast<std::size_t>(steps_per_octave * std::log2(total)); }

    std::vector<double> ranks_;
};

}  // namespace limpid::sweep
