#pragma once

// One cell as a blend of three profiles, by Newton's method.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include <limpid/core/simd.hpp>

namespace limpid::sweep {
struct MixtureSlopes {
    double first[3] = {}, second[3][3] = {}, log_likelihood = 0;
};
}  // namespace limpid::sweep

#define LIMPID_KERNELS <limpid/sweep/labels/cell_mixture.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::sweep {

struct Blend {
    std::array<double, 3> weights;
    double log_likelihood = 0;
};

/// Maximises sum x log chi - total * sum weights, whose weights sum to 1 at the maximum. `parts` are the profiles'
/// values, all positive, at the cell's genes. A weight that starts at 0 stays there.
template <class T>
Blend fit_blend(const T* counts, std::size_t n, double total, const std::array<const T*, 3>& parts,
                std::array<double, 3> weights) {
    for (int iteration = 0;; ++iteration) {
        const MixtureSlopes slopes = LIMPID_DISPATCH(mixture_slopes(counts, parts.data(), weights.data(), n));
        // The quadratic model is maximised a coordinate at a time, and no weight falls below a tenth in one step.
        std::array<double, 3> step{};
        for (int sweep = 0; sweep < 150; ++sweep) {
            const int c = sweep % 3;
            double slope = slopes.first[c] - total;
            for (int d = 0; d < 3; ++d) slope -= slopes.second[c][d] * step[d];
            if (weights[c] > 0) step[c] = std::max(step[c] + slope / (slopes.second[c][c] + 1e-9), -0.9 * weights[c]);
        }
        if (iteration == 12 || std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]) < 2e-3) {
            return {weights, slopes.log_likelihood - total * (weights[0] + weights[1] + weights[2])};
        }
        for (int c = 0; c < 3; ++c) weights[c] += step[c];
    }
}

}  // namespace limpid::sweep
