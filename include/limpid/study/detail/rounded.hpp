#pragma once

// The precision of the numbers in summaries and tables.

#include <cmath>

namespace limpid::study::detail {

/// To three significant digits, which keeps a summary short, but never coarser than a whole number.
inline double rounded(double x) {
    constexpr double base = 10;
    constexpr double significant_digits = 3;
    if (x == 0 || !std::isfinite(x)) return x;
    const double decimals = significant_digits - 1 - std::floor(std::log10(std::abs(x)));
    const double scale = std::pow(base, decimals);
    return scale >= 1 ? std::round(x * scale) / scale : std::round(x);
}

}  // namespace limpid::study::detail
