#pragma once

// Whether a batch has cells like the others'. Soft k-means matches every batch to something, and offsets would then
// merge a type that one batch has alone into its nearest neighbour. A batch effect leaves the differences between a
// batch's own states as they were, so those must recur in the states that they were matched to:
//   evidence = (covariance / variance) (variance / gap^2)^(3/8).
// The covariance is between the batch's means in the states and the others' means there. The variance is the larger of
// the two sides', and the gap is the mean distance between them. A lone type has no differences that recur, and two
// species have many, however wide their gap.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/detail/pairs.hpp>

namespace limpid::correct::detail {

/// Sums over the cells of each pair.
struct Matching {
    Matrix<double> mass;    ///< groups x states
    Matrix<double> scores;  ///< pairs x the axes of the variation within batches
    Matrix<double> probe;   ///< pairs x the probe's columns

    /// That of the levels of a factor.
    Matching pooled_by(const Levels& levels) const {
        return {pooled<double>(mass, levels), pooled<double>(scores, levels), pooled<double>(probe, levels)};
    }

    /// That of one group.
    Matching only(std::size_t group) const {
        const std::size_t first = group * n_cols(mass);
        const std::size_t last = first + n_cols(mass);
        return {copy_of<double>(view(mass).row_range(group, group + 1)),
                copy_of<double>(view(scores).row_range(first, last)),
                copy_of<double>(view(probe).row_range(first, last))};
    }

    /// Of one group: its sums become means.
    Matching averaged() && {
        mass = xt::maximum(mass, 0.0);
        const Matrix<double> per_cell = 1.0 / (mass + least_mass);
        scale_pairs<double>(scores, per_cell);
        scale_pairs<double>(probe, per_cell);
        return std::move(*this);
    }

private:
    static constexpr double least_mass = 1e-3;  // what rounding leaves of a difference of sums is far less
};

/// The mean of the rows, under one row of weights.
inline Matrix<double> weighted_mean(const Matrix<double>& rows, const Matrix<double>& weights) {
    const double total = sum_of(weights.data(), weights.size()) + tiny_mass;
    return multiply<double>(Product::ab, weights, rows) / total;
}

/// The sum over the rows of their weight times the product of their departures from the mean.
inline double sum_of_products(const Matrix<double>& a, const Matrix<double>& b, const Matrix<double>& weights) {
    Matrix<double> departures = a - weighted_mean(a, weights);
    scale_pairs<double>(departures, weights);
    return dot(departures.data(), b.data(), b.size());
}

/// From the means of a group and of all the others.
inline double evidence_between(const Matching& own, const Matching& others) {
    constexpr double gap_power = 0.375;          // trades two unlike lines merged against protocols far apart left so
    constexpr double cells_for_half_weight = 3;  // the mean of fewer is mostly noise
    const auto cells = [](const Matching& side) { return sum_of(side.mass.data(), side.mass.size()) + tiny_mass; };
    const auto variance = [&](const Matching& side) {
        return sum_of_products(side.scores, side.scores, side.mass) / cells(side);
    };
    const Matrix<double> matched = own.mass * others.mass / (others.mass + cells_for_half_weight);
    const double covariance = sum_of_products(own.scores, others.scores, matched) / cells(own);
    const Matrix<double> gap = weighted_mean(own.probe - others.probe, matched);
    const double squared_gap = dot(gap.data(), gap.data(), gap.size());
    const double larger = std::max(variance(own), variance(others));
    if (larger <= 0 || squared_gap <= 0) return 0;
    return covariance / larger * std::pow(larger / squared_gap, gap_power);
}

/// Of each group.
inline std::vector<double> evidence_of(const Matching& groups) {
    const Matching all = groups.pooled_by(Levels(n_rows(groups.mass)));
    std::vector<double> evidence(n_rows(groups.mass));
    for_tasks(evidence.size(), [&](std::size_t group) {
        Matching own = groups.only(group);
        Matching others{all.mass - own.mass, all.scores - own.scores, all.probe - own.probe};
        evidence[group] = evidence_between(std::move(own).averaged(), std::move(others).averaged());
    });
    return evidence;
}

/// Of each batch. Replicates vouch for each other, so a batch has no more than its family has.
inline std::vector<double> evidence_of(const Matching& batches, const Levels& families) {
    std::vector<double> evidence = evidence_of(batches);
    if (!groups_batches(families)) return evidence;
    const std::vector<double> of_families = evidence_of(batches.pooled_by(families));
    for (std::size_t b = 0; b < evidence.size(); ++b) evidence[b] = std::min(evidence[b], of_families[families[b]]);
    return evidence;
}

/// From 0, where a batch is left as it is, to 1.
inline double trust_from(double evidence) {
    // Real lone types and sorted samples reach about the first. Two species, nuclei and very shallow cells pass the
    // second.
    constexpr double none = 0.23;
    constexpr double full = 0.31;
    return std::clamp((evidence - none) / (full - none), 0.0, 1.0);
}

}  // namespace limpid::correct::detail
