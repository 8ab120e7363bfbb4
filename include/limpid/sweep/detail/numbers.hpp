#pragma once

// Small numerical tools: guards against dividing by 0, soft thresholds, and weighted quantiles.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <utility>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid::sweep::detail {

// Each keeps a divisor, or the argument of a logarithm, above 0.
inline constexpr double tiny_amount = 1e-9;    ///< far below any count or share that matters
inline constexpr double tiny_float = 1e-30;    ///< near the end of a float's range
inline constexpr double tiny_double = 1e-300;  ///< near the end of a double's

/// A soft threshold: 0 up to `none`, 1 from `full`, and a straight line between. Unlike a hard one, it cannot turn a
/// small change of the data into a jump of the result.
struct Ramp {
    double none;
    double full;

    constexpr double operator()(double x) const { return std::clamp((x - none) / (full - none), 0.0, 1.0); }
};

/// A value and how much it counts.
struct Weighted {
    double value;
    double weight;
};

/// The least value with that share of the weight at or below it; 0 of no values.
inline double weighted_quantile(std::vector<Weighted> items, double quantile) {
    const auto ascending = [](const Weighted& a, const Weighted& b) {
        return std::tie(a.value, a.weight) < std::tie(b.value, b.weight);
    };
    std::sort(items.begin(), items.end(), ascending);
    double wanted = 0;
    for (const Weighted& item : items) wanted += quantile * item.weight;
    for (const Weighted& item : items) {
        wanted -= item.weight;
        if (wanted <= 0) return item.value;
    }
    return 0;
}

inline double weighted_median(std::vector<Weighted> items) { return weighted_quantile(std::move(items), 0.5); }

/// The index of the first of the largest values.
template <class Values>
std::uint32_t index_of_largest(const Values& values) {
    return static_cast<std::uint32_t>(std::max_element(values.begin(), values.end()) - values.begin());
}

}  // namespace limpid::sweep::detail
