#pragma once

// The loss of a network that tells two classes apart, with its gradient.

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::nn {

/// The probability that has these log odds.
inline double logistic(double log_odds) { return 1 / (1 + std::exp(-log_odds)); }

/// The mean cross-entropy of one column of log odds against targets from 0 to 1. Sets `delta` to its gradient.
template <class T>
double logistic_loss(In<T> log_odds, In<T> target, View<T> delta) {
    const auto fits = [&](const auto& matrix) { return matrix.rows == log_odds.rows && matrix.cols == 1; };
    detail::require(fits(log_odds) && fits(target) && fits(delta),
                    "log odds, their targets and their gradient must be columns of one length");
    const double scale = 1 / static_cast<double>(std::max<std::size_t>(log_odds.rows, 1));
    double sum = 0;
    for (std::size_t i = 0; i < log_odds.rows; ++i) {
        const double z = log_odds[i][0];
        sum += std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))) - z * target[i][0];
        delta[i][0] = static_cast<T>(scale * (logistic(z) - target[i][0]));
    }
    return scale * sum;
}

}  // namespace limpid::nn
