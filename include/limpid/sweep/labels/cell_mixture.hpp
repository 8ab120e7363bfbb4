#pragma once

// One cell as a blend of three profiles, chi = sum_c weights[c] * parts[c], fitted by Newton's method.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <span>

#include <limpid/core/simd.hpp>
#include <limpid/sweep/detail/numbers.hpp>

namespace limpid::sweep::detail {

inline constexpr int blend_parts = 3;

/// A number for each part of a blend.
using BlendWeights = std::array<double, blend_parts>;

/// Sums over a cell's counts x.
struct BlendSlopes {
    BlendWeights first = {};                            ///< x part_c / chi
    std::array<BlendWeights, blend_parts> second = {};  ///< x part_c part_d / chi^2
    double log_likelihood = 0;                          ///< x log chi
};

}  // namespace limpid::sweep::detail

#define LIMPID_KERNELS <limpid/sweep/labels/cell_mixture.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::sweep::detail {

/// A fitted blend.
struct Blend {
    BlendWeights weights;
    double log_likelihood;
};

/// The step that maximises the quadratic model. It is found a coordinate at a time, which lets each keep to its bound.
inline BlendWeights newton_step(const BlendSlopes& slopes, const BlendWeights& weights, double total) {
    constexpr int passes = 50;         // similar parts make for slow progress, and a pass costs next to nothing
    constexpr double most_fall = 0.9;  // of a weight in one step, so that it stays above 0
    BlendWeights step{};
    for (int pass = 0; pass < passes; ++pass) {
        for (int c = 0; c < blend_parts; ++c) {
            if (weights[c] <= 0) continue;
            double slope = slopes.first[c] - total;
            for (int d = 0; d < blend_parts; ++d) slope -= slopes.second[c][d] * step[d];
            step[c] = std::max(step[c] + slope / (slopes.second[c][c] + tiny_amount), -most_fall * weights[c]);
        }
    }
    return step;
}

/// Maximises sum x log chi - total * sum weights, whose weights sum to 1 at the maximum. `parts` are the profiles'
/// values, all positive, at the genes of `counts`. A weight that starts at 0 stays there.
template <class T>
Blend fit_blend(std::span<const T> counts, double total, const std::array<const T*, blend_parts>& parts,
                BlendWeights weights) {
    constexpr int most_steps = 12;
    constexpr double tolerance = 2e-3;  // on the L1 step; far below the share of any guest that counts
    for (int steps = 0;; ++steps) {
        const BlendSlopes slopes =
            LIMPID_DISPATCH(blend_slopes(counts.data(), parts.data(), weights.data(), counts.size()));
        const BlendWeights step = newton_step(slopes, weights, total);
        const double length = std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]);
        if (steps == most_steps || length < tolerance) {
            return {weights, slopes.log_likelihood - total * (weights[0] + weights[1] + weights[2])};
        }
        for (int c = 0; c < blend_parts; ++c) weights[c] += step[c];
    }
}

}  // namespace limpid::sweep::detail
