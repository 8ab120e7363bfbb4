#pragma once

// How both simulators make genes, types and cells differ: by log-normal factors. Their spreads, here and in the
// simulators, define the simulated data. To change one changes every study and assay of every seed.

#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

#include <limpid/core/random.hpp>

namespace limpid::simulate::detail {

/// Of the log of a cell's molecules, within its type and batch.
inline constexpr double cell_size_sd = 0.35;

/// Of the log of how readily a type's cells burst, and so of what it gives to the soup beyond its share of the cells.
inline constexpr double fragility_sd = 0.5;

/// A factor with median 1 whose logarithm has this sd.
inline double log_normal(double sd, Random& random) { return std::exp(sd * random.normal()); }

/// The same from a stream that serves for nothing else.
inline double log_normal(double sd, Random&& random) { return log_normal(sd, random); }

/// Log-normal factors on some of a list's values.
struct Variation {
    double share = 1;  ///< of the values that get a factor
    double sd = 0;     ///< of its logarithm
};

inline void vary(std::vector<double>& values, const Variation& variation, Random random) {
    for (double& value : values) {
        const bool chosen = random.uniform() < variation.share;
        if (chosen) value *= log_normal(variation.sd, random);
    }
}

/// n log-normal levels with median 1.
inline std::vector<double> log_normal_levels(std::size_t n, double sd, Random random) {
    std::vector<double> levels(n, 1);
    vary(levels, {.sd = sd}, random);
    return levels;
}

/// The abundances of n types, each `ratio` times as plentiful as the one before.
inline std::vector<double> falling_abundances(std::size_t n, double ratio) {
    std::vector<double> abundances(n);
    for (std::size_t type = 0; type < n; ++type) abundances[type] = std::pow(ratio, type);
    return abundances;
}

/// Scales the values so that they sum to `total`.
inline void scale_to(std::vector<double>& values, double total) {
    const double factor = total / std::accumulate(values.begin(), values.end(), 0.0);
    for (double& value : values) value *= factor;
}

}  // namespace limpid::simulate::detail
