#pragma once

// The squared-error loss, with its gradient.

#include <algorithm>
#include <cstddef>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>

#define LIMPID_KERNELS <limpid/nn/detail/mse.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::nn {

/// Returns the sum of (out - target)^2 and sets `delta`, which may be `out`, to the gradient of `scale` times that.
template <class T>
double squared_error(In<T> out, In<T> target, double scale, View<T> delta) {
    const auto shaped_as_out = [&](const auto& matrix) { return matrix.rows == out.rows && matrix.cols == out.cols; };
    detail::require(shaped_as_out(target) && shaped_as_out(delta),
                    "an output, its target and its gradient must have one shape");
    double sum = 0;
    for (std::size_t i = 0; i < out.rows; ++i) {
        sum += LIMPID_DISPATCH(squared_error(out[i], target[i], out.cols, static_cast<T>(2 * scale), delta[i]));
    }
    return sum;
}

/// The mean over all elements, and its gradient.
template <class T>
double mean_squared_error(In<T> out, In<T> target, View<T> delta) {
    const double scale = 1 / static_cast<double>(std::max<std::size_t>(out.rows * out.cols, 1));
    return scale * squared_error(out, target, scale, delta);
}

}  // namespace limpid::nn
