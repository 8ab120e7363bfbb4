#pragma once

// Thinning a count, as shallower sequencing would.

#include <algorithm>
#include <cmath>

#include <limpid/core/random.hpp>

namespace limpid::detail {

/// A binomial draw among the whole molecules of a count.
inline float drawn_molecules(float count, double share, Random& random) {
    constexpr double most_one_by_one = 100;  // above it, the binomial is close to normal
    const double whole = std::floor(count);
    if (whole > most_one_by_one) {
        const double drawn = whole * share + random.normal() * std::sqrt(whole * share * (1 - share));
        return static_cast<float>(std::clamp(std::round(drawn), 0.0, whole));
    }
    int drawn = 0;  // which is added to without a branch, as a float is not
    for (auto left = static_cast<int>(whole); left > 0; --left) drawn += random.uniform() < share;
    return static_cast<float>(drawn);
}

}  // namespace limpid::detail
