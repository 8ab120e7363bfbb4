#pragma once

// What a cell's load is expected to be before its own counts are read: a Gamma distribution whose mean is the anchor's
// load for its type, scaled by its depth and by its group (a well, a patch of tissue) as far as the data show.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/mixture.hpp>

namespace limpid::sweep::detail {

/// A cell as its silent genes show it.
struct SilentCounts {
    std::uint32_t type;
    std::uint32_t group;   ///< or no_type
    double total;          ///< molecules in all genes
    double counts;         ///< molecules in the silent genes
    double swapped;        ///< those of them that beta accounts for
    double ambient_share;  ///< of the soup that lies in the silent genes

    double ambient_counts() const { return counts - swapped; }
};

/// Given only `loads` and `depths`, it follows the anchor alone. `learn_prior` fits the rest.
struct LoadPrior {
    std::vector<double> loads;   ///< the anchor's, for each type
    std::vector<double> depths;  ///< the mean molecules of each type's cells
    /// For each type, what its silent genes hold over what the anchor allows; at least 1.
    std::vector<double> surplus = std::vector<double>(loads.size(), 1);
    double depth_weight = 0;                 ///< 0 if the load ignores a cell's depth, 1 if it is in proportion
    std::vector<double> group_factors = {};  ///< 1 for any further group
    double shape = 4;                        ///< of the Gamma: loads then differ by half of their mean

    double mean(const SilentCounts& cell) const {
        const double by_depth = 1 + depth_weight * (cell.total / depths[cell.type] - 1);
        const double by_group = cell.group < group_factors.size() ? group_factors[cell.group] : 1;
        return loads[cell.type] * by_depth * by_group;
    }

    /// The counts in the cell's silent genes for each molecule of its load.
    double exposure(const SilentCounts& cell) const { return surplus[cell.type] * cell.ambient_share; }

    /// The ambient counts in its silent genes at the mean load.
    double expected(const SilentCounts& cell) const { return mean(cell) * exposure(cell); }
};

/// For each value of the cells' `label`, their ambient counts over those that the prior expects. Adding
/// `pseudocount` to both draws the ratio towards 1.
inline std::vector<double> found_over_expected(const LoadPrior& prior, std::span<const SilentCounts> cells,
                                               std::uint32_t SilentCounts::*label, std::size_t n_labels,
                                               double pseudocount) {
    std::vector<double> found(n_labels, pseudocount);
    std::vector<double> expected(n_labels, pseudocount);
    for (const SilentCounts& cell : cells) {
        if (cell.*label == no_type) continue;
        found[cell.*label] += cell.ambient_counts();
        expected[cell.*label] += prior.expected(cell);
    }
    return vector_of(as_array(found) / as_array(expected));
}

/// Some genes that pass for silent are faintly on. The anchor is the better judge of a type's mean load, so any
/// surplus is divided out, and the type's cells show only how that load is shared among them.
inline std::vector<double> learn_surplus(const LoadPrior& prior, std::span<const SilentCounts> cells) {
    constexpr double pseudocount = 1;  // for a type without cells or silent genes
    auto surplus = found_over_expected(prior, cells, &SilentCounts::type, prior.loads.size(), pseudocount);
    for (double& ratio : surplus) ratio = std::max(ratio, 1.0);
    return surplus;
}

/// The slope of the load's relative excess on the depth's, by least squares.
inline double learn_depth_weight(const LoadPrior& prior, std::span<const SilentCounts> cells) {
    constexpr double most_relative_depth = 4;  // so that a few huge barcodes do not decide
    constexpr double ridge = 10;               // holds the slope near 0 where there are few counts
    double covariance = 0;
    double variance = ridge;
    for (const SilentCounts& cell : cells) {
        const double deeper = std::min(cell.total / prior.depths[cell.type], most_relative_depth) - 1;
        const double expected = prior.expected(cell);
        covariance += (cell.ambient_counts() - expected) * deeper;
        variance += expected * deeper * deeper;
    }
    return std::clamp(covariance / variance, 0.0, 1.0);
}

inline std::vector<double> learn_group_factors(const LoadPrior& prior, std::span<const SilentCounts> cells,
                                               std::size_t n_groups) {
    constexpr double pseudocount = 5;      // a group needs more counts than this to stand apart
    constexpr double least_factor = 0.05;  // a mean of 0 would leave its cells' own counts no say
    auto factors = found_over_expected(prior, cells, &SilentCounts::group, n_groups, pseudocount);
    for (double& factor : factors) factor = std::max(factor, least_factor);
    return factors;
}

/// No cell's load is taken to be over this many times its prior mean. More is likelier to be a fragment of a cell.
inline constexpr double most_relative_load = 6;

/// By moments: counts of mean e vary by e^2 / shape more than sampling explains. The prior's present shape sets the
/// cells' weights, and is what remains where there are no counts.
inline double learn_shape(const LoadPrior& prior, std::span<const SilentCounts> cells) {
    constexpr double most_shape = 50;  // loads always differ by a seventh or more
    double excess_variance = 1;
    double squared_means = prior.shape;
    for (const SilentCounts& cell : cells) {
        const double e = prior.expected(cell);
        const double overdispersion = 1 + e / prior.shape;
        const double weight = 1 / overdispersion / overdispersion;
        const double found = std::min(cell.ambient_counts(), most_relative_load * e + ForeignLimit::slack);
        excess_variance += weight * (std::pow(found - e, 2) - cell.counts);
        squared_means += weight * e * e;
    }
    return std::clamp(squared_means / std::max(excess_variance, tiny_amount), 1.0, most_shape);
}

/// Each part is learnt from what the parts before it leave unexplained in the `singlets`.
inline LoadPrior learn_prior(std::vector<double> loads, std::vector<double> depths,
                             std::span<const SilentCounts> singlets, std::size_t n_groups) {
    LoadPrior prior{.loads = std::move(loads), .depths = std::move(depths)};
    prior.surplus = learn_surplus(prior, singlets);
    prior.depth_weight = learn_depth_weight(prior, singlets);
    prior.group_factors = learn_group_factors(prior, singlets, n_groups);
    prior.shape = learn_shape(prior, singlets);
    return prior;
}

}  // namespace limpid::sweep::detail
