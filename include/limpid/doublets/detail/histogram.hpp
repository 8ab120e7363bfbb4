#pragma once

// Distributions of log odds, on one fixed grid, so that a fit's time does not grow with the cells.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include <limpid/core/vector_math.hpp>

namespace limpid::doublets::detail {

/// Some amount for each short range of log odds.
struct Histogram {
    static constexpr std::size_t size = 80;
    static constexpr double width = 0.25;  // well under the spread of either part
    static constexpr double lowest = -10;  // beyond it and its negative, a droplet is in no doubt

    std::array<double, size> bins = {};

    static std::size_t bin_of(double log_odds) {
        return static_cast<std::size_t>(std::clamp((log_odds - lowest) / width, 0.0, size - 1.0));
    }
    static double middle_of(std::size_t bin) { return lowest + width * (static_cast<double>(bin) + 0.5); }

    double total() const { return sum_of(bins.data(), size); }

    /// The mean of `value(bin)`, weighted by the amounts.
    template <class Value>
    double mean_of(const Value& value) const {
        double sum = 0;
        for (std::size_t b = 0; b < size; ++b) sum += bins[b] * value(b);
        return sum / total();
    }

    /// Spreads an amount as a normal distribution.
    void add_normal(double amount, double mean, double sd) {
        const double height = amount * width / (sd * std::sqrt(2 * std::numbers::pi));
        for (std::size_t b = 0; b < size; ++b) {
            const double deviations = (middle_of(b) - mean) / sd;
            bins[b] += height * std::exp(-deviations * deviations / 2);
        }
    }
};

}  // namespace limpid::doublets::detail
