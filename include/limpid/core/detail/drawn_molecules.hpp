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
    float drawn = 0;
    for (int molecule = 0; molecule < whole; ++molecule) drawn += random.uniform() < share ? 1 : 0;
    return drawn;
}

}  // namespace limpid::detail
