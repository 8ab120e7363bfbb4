#pragma once

// After a warm start, each cell's corrected input is multiplied by a gain that gives all cells one length, so that
// depth drops out of the embedding.

#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid::cardec::detail {

/// What scales a cell's corrected scores, each times its weight, to the length `radius`; 1 if that is 0.
template <class T>
T gain_of(const T* scores, const std::vector<T>& weights, double radius) {
    constexpr T least_length = 1e-3;  // bounds the gain of a cell at the centre
    if (radius <= 0) return 1;
    T squared_length = 0;
    for (std::size_t d = 0; d < weights.size(); ++d) squared_length += weights[d] * weights[d] * scores[d] * scores[d];
    return static_cast<T>(radius) / (std::sqrt(squared_length) + least_length);
}

}  // namespace limpid::cardec::detail
