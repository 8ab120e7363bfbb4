#pragma once

// How far a level's own offset in each state is believed. That follows the size of the level's shift: where batches
// hardly differ as a whole, a difference within one state is noise or biology.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/detail/factor_solver.hpp>
#include <limpid/correct/detail/pairs.hpp>

namespace limpid::correct::detail {

/// What the levels of one factor show in a probe (probe.hpp). It borrows the sums.
template <class T>
struct FactorData {
    Matrix<double> mass;        ///< levels x states
    View<const T> sums;         ///< pairs x the probe's columns
    std::vector<double> trust;  ///< of each level
    double noise = 0;           ///< as in Probe
};

/// Of each level, the square of the gap that is to be expected of it: the mean of its own shift's and the average
/// one's, both without their noise.
template <class T>
std::vector<double> squared_gaps(const FactorData<T>& data, const Matrix<double>& shifts) {
    constexpr double least = 1e-9;  // they are divided by
    const std::vector<double> sizes = vector_of(xt::sum(data.mass, {1}) + tiny_mass);
    const double total = sum_of(sizes.data(), sizes.size());
    const auto by_chance = data.noise * (1.0 / as_array(sizes) - 1 / total);
    const std::vector<double> own = vector_of(xt::maximum(xt::sum(shifts * shifts, {1}) - by_chance, least));
    const double average = dot(own.data(), sizes.data(), own.size()) / total;
    return vector_of((as_array(own) + average) / 2);
}

/// f / (m + ridge), where f shortens an own offset that is far longer than its level's gap.
template <class T>
Matrix<double> capped_beliefs(const FactorData<T>& data, const MeansAndShifts& fitted, const Matrix<double>& ridges,
                              const std::vector<double>& gaps) {
    constexpr double longest = 1.4;  // in gaps; trades a type's own batch effect against a state of its own
    Matrix<double> beliefs = 1.0 / (data.mass + ridges);
    const std::size_t states = n_cols(beliefs);
    for (std::size_t pair = 0; pair < beliefs.size(); ++pair) {
        const double* mean = view(fitted.means)[pair % states];
        const double* shift = view(fitted.shifts)[pair / states];
        const double mass = data.mass.data()[pair];
        double squares = 0;
        for (std::size_t j = 0; j < data.sums.cols; ++j) {
            const double residual = data.sums[pair][j] - mass * (mean[j] + shift[j]);
            squares += residual * residual;
        }
        double& belief = beliefs.data()[pair];
        if (squares > 0) belief = std::min(belief, longest * std::sqrt(gaps[pair / states] / squares));
    }
    return beliefs;
}

/// The ridge of a pair is `ridge_share` of the cells that it would hold if the levels were mixed, so that it does not
/// depend on the levels' sizes, plus the cells that it takes to tell an offset from noise.
template <class T>
FactorSolver believed_offsets(const FactorData<T>& data, double ridge_share) {
    constexpr double tiny_trust = 1e-3;   // keeps the ridge finite
    constexpr double noise_weight = 0.1;  // under 1, since the embedding drops most of an offset's noise
    const Matrix<double>& mass = data.mass;
    const std::vector<double> sizes = vector_of(xt::sum(mass, {1}));
    const std::vector<double> state_shares = vector_of(xt::sum(mass, {0}) / (xt::sum(mass)() + tiny_mass));
    Matrix<double> ridges = ridge_share * as_column(sizes) * as_array(state_shares) + tiny_mass;
    const TwoWayFit rough(mass, ridges / (mass + ridges));
    const std::vector<double> gaps = squared_gaps(data, rough.solve<T>(data.sums, rough.ties()).shifts);

    ridges += noise_weight * data.noise / as_column(gaps);
    ridges /= as_column(data.trust) * as_column(data.trust) + tiny_trust;
    TwoWayFit fit(mass, ridges / (mass + ridges));
    const Matrix<double> beliefs = capped_beliefs(data, fit.solve<T>(data.sums, fit.ties()), ridges, gaps);
    return FactorSolver(std::move(fit), mass, beliefs, data.trust);
}

}  // namespace limpid::correct::detail
