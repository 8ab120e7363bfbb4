#pragma once

// After a warm start, each cell's corrected input is multiplied by a gain that brings the cells to like lengths, so
// that depth counts for less in the embedding.

#include <cmath>
#include <cstddef>
#include <vector>

namespace limpid::cardec {

/// gain = radius / sqrt(length^2 + lift^2), where the length is that of a cell's weighted principal components.
struct Gain {
    double radius = 0;  ///< the length that a very long cell is scaled to; 0 for a gain of 1
    double lift = 0;    ///< cells much shorter than this keep their proportions, and so does a graded signal

    /// The length of the `scores`, each times its weight.
    template <class T>
    static T length_of(const T* scores, const std::vector<T>& weights) {
        T squares = 0;
        for (std::size_t d = 0; d < weights.size(); ++d) squares += weights[d] * weights[d] * scores[d] * scores[d];
        return std::sqrt(squares);
    }

    /// The gain of a cell of that length.
    template <class T>
    T of(T length) const {
        constexpr T least_length = 1e-3;  // bounds the gain of a cell at the centre
        if (radius <= 0) return 1;
        return static_cast<T>(radius) / (std::hypot(length, static_cast<T>(lift)) + least_length);
    }
};

}  // namespace limpid::cardec
