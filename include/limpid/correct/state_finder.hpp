#pragma once

// The states of any cell, from its uncorrected scores on the principal axes.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/states.hpp>

namespace limpid::correct {

namespace detail {

/// Subtracts from each cell's values the offsets (pairs x columns) of its batch, blended by its memberships r.
template <class T>
void subtract_blend(In<T> offsets, In<T> r, std::span<const std::uint32_t> batch, View<T> values) {
    for (std::size_t i = 0; i < values.rows; ++i) {
        for (std::size_t k = 0; k < r.cols; ++k) {
            if (r[i][k] > 0) add_scaled(values[i], -r[i][k], offsets[batch[i] * r.cols + k], values.cols);
        }
    }
}

}  // namespace detail

/// Which offset a cell has depends on its states, and the reverse, so the two are iterated, starting from the mean
/// offset of its batch.
template <class T>
struct StateFinder {
    States<T> states;
    std::vector<T> weights;  ///< of the components: how much of each is signal
    Matrix<T> offsets;       ///< pairs x components, the data's centre included
    Matrix<T> shifts;        ///< batches x components: the mean of those offsets over each batch's cells

    std::size_t components() const { return weights.size(); }

    /// r, cells x states.
    Matrix<T> memberships(In<T> scores, std::span<const std::uint32_t> batch) const {
        constexpr int refinements = 3;  // each costs a product for every cell that is ever placed
        auto r = uninitialised<T>(scores.rows, states.size());
        if (states.size() == 1) {
            r.fill(1);
            return r;
        }
        auto points = uninitialised<T>(scores.rows, scores.cols);
        for (int round = 0; round <= refinements; ++round) {
            detail::copy(scores, view(points));
            if (round == 0) {
                subtract_shifts(batch, points);
            } else {
                detail::subtract_blend<T>(offsets, r, batch, points);
            }
            to_sphere<T>(points, weights);
            states.assign(points, batch, r);
        }
        return r;
    }

private:
    void subtract_shifts(std::span<const std::uint32_t> batch, View<T> points) const {
        for (std::size_t i = 0; i < points.rows; ++i) {
            detail::add_scaled(points[i], -1, view(shifts)[batch[i]], points.cols);
        }
    }
};

}  // namespace limpid::correct
