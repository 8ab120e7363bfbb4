#pragma once

// From counts to profiles: shares of the genes that sum to 1.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/detail/numbers.hpp>

namespace limpid::sweep {

/// Scaled to sum to 1, after `pseudocount` is spread over the genes.
inline std::vector<double> as_profile(std::vector<double> totals, double pseudocount = 0) {
    const double sum = std::accumulate(totals.begin(), totals.end(), pseudocount);
    const double for_each_gene = pseudocount / static_cast<double>(totals.size());
    for (double& total : totals) total = (total + for_each_gene) / sum;
    return totals;
}

namespace detail {

/// The profile of molecules pooled from all types, such as m. No gene's share is 0.
inline std::vector<double> pooled_profile(std::vector<double> totals) {
    constexpr double pseudocount = 10;  // CellSweep's, for m
    return as_profile(std::move(totals), pseudocount);
}

/// A gene's posterior mean count under an exponential prior whose mean is what the pooled profile would give.
inline double shrunk_count(double count, double pooled_count) {
    constexpr double widening = 0.25;  // of the prior by the count, so that a rare type's markers are not shrunk away
    const double prior = pooled_count + widening * std::max(count - 1, 0.0);
    return (count + 1) * prior / (1 + prior);
}

/// The profile of some `totals`, each shrunk towards what the `prior` profile would give. No gene's share is 0.
inline std::vector<double> shrunk_profile(std::vector<double> totals, const std::vector<double>& prior) {
    const double molecules = std::accumulate(totals.begin(), totals.end(), 0.0);
    for (std::size_t g = 0; g < prior.size(); ++g) totals[g] = shrunk_count(totals[g], molecules * prior[g]);
    return as_profile(std::move(totals));
}

/// Sets a profile in proportion to `weight(gene)`, which may read it, and returns the L1 distance that it moved.
template <class T, class Weight>
double set_profile(std::span<T> profile, const Weight& weight) {
    Buffer<T> weights(profile.size());
    for (std::size_t g = 0; g < profile.size(); ++g) weights[g] = static_cast<T>(weight(g));
    const auto scale = static_cast<T>(1 / std::max(sum_of(weights.data(), weights.size()), tiny_float));
    Buffer<T>& moves = weights;  // each weight is read before its move is written
    for (std::size_t g = 0; g < profile.size(); ++g) {
        const T share = weights[g] * scale;
        moves[g] = std::abs(profile[g] - share);
        profile[g] = share;
    }
    return sum_of(moves.data(), moves.size());
}

}  // namespace detail
}  // namespace limpid::sweep
