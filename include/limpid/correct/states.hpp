#pragma once

// Soft k-means on the unit sphere, favouring states that mix batches: the idea of Harmony (Korsunsky et al. 2019).
// A cell i of batch b, at the point u_i, is a member of state k by
//   r_ik ~ bonus_bk exp(2 (u_i . c_k - 1) / softness)

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/options.hpp>
#include <limpid/graph/kmeans.hpp>

namespace limpid::correct {

/// Multiplies each column by its weight, if any are given, and scales each row to length 1.
template <class T>
void to_sphere(View<T> points, std::span<const T> weights = {}) {
    constexpr T tiny_length = 1e-6;  // keeps a point at the origin there
    for (std::size_t i = 0; i < points.rows; ++i) {
        for (std::size_t d = 0; d < weights.size(); ++d) points[i][d] *= weights[d];
        const T length = std::sqrt(detail::dot(points[i], points[i], points.cols));
        const T scale = 1 / (length + tiny_length);
        for (T& x : points.row(i)) x *= scale;
    }
}

/// Soft groups of like cells, within which batches are compared.
template <class T>
struct States {
    Matrix<T> centres;      ///< states x dimensions
    Matrix<T> log_bonuses;  ///< batches x states
    double softness = 1;

    std::size_t size() const { return n_rows(centres); }

    /// Sets r, points x states, for points on the sphere.
    void assign(In<T> points, std::span<const std::uint32_t> batch, View<T> r) const {
        // Memberships under this share of a cell's largest become 0, so that a state which one batch holds alone is
        // tied to no other batch.
        constexpr T least_share = 0.02;
        detail::gemm(Product::abt, points, centres, r, 0, static_cast<T>(2 / softness));
        for (std::size_t i = 0; i < r.rows; ++i) {
            detail::add_scaled(r[i], 1, view(log_bonuses)[batch[i]], r.cols);
            detail::trimmed_softmax(r[i], r.cols, least_share);
        }
    }
};

namespace detail {

/// Cells that one task assigns to states: enough to repay BLAS's packing of the centres.
inline constexpr std::size_t cells_per_task = 256;

template <class T>
struct StateSums {
    Matrix<T> points;  ///< states x dimensions: sum_i r_ik u_i
    Matrix<T> cells;   ///< batches x states: sum_i r_ik
};

template <class T>
StateSums<T> sum_by_state(const States<T>& states, In<T> points, std::span<const std::uint32_t> batch) {
    const std::size_t count = states.size();
    const auto add = [&](StateSums<T>& sums, std::size_t first, std::size_t last) {
        auto r = uninitialised<T>(last - first, count);
        states.assign(points.row_range(first, last), batch.subspan(first), r);
        gemm(Product::atb, r, points.row_range(first, last), view(sums.points), 1);
        for (std::size_t i = first; i < last; ++i) add_scaled(view(sums.cells)[batch[i]], 1, view(r)[i - first], count);
    };
    const auto join = [](StateSums<T>& sums, const StateSums<T>& later) {
        add_elements(sums.points, later.points);
        add_elements(sums.cells, later.cells);
    };
    const StateSums<T> zero{zeros<T>(count, points.cols), zeros<T>(n_rows(states.log_bonuses), count)};
    return reduce_blocks(points.rows, cells_per_task, zero, add, join);
}

/// Moves towards  bonus = ((expected + 1) / (observed + expected + 1))^diversity,  for the cells of a batch that a
/// state holds, and those that it would hold if the batches were mixed.
inline double next_log_bonus(double log_bonus, double observed, double expected, double diversity) {
    constexpr double step = 0.35;  // all cells answer a change at once, so a whole step would overshoot
    return (1 - step) * log_bonus + step * diversity * std::log((expected + 1) / (observed + expected + 1));
}

}  // namespace detail

/// `options.states` states for points on the sphere. `trust` has a number from 0 to 1 for each batch, which scales the
/// pull on its cells to mix.
template <class T>
States<T> fit_states(In<T> points, std::span<const std::uint32_t> batch, std::span<const double> trust,
                     const Options& options, std::uint64_t seed) {
    constexpr int iterations = 12;  // fixed, with no test of convergence, as in the rough k-means
    const std::size_t n_batches = trust.size();
    States<T> states{kmeans<T>(points, options.states, {.iterations = 8, .trials = 2, .seed = seed}).centres,
                     zeros<T>(n_batches, options.states), options.softness};
    to_sphere<T>(states.centres);
    const auto batch_sizes = detail::label_sizes(batch, n_batches);
    for (int iteration = 0; iteration < iterations; ++iteration) {
        const auto sums = detail::sum_by_state(states, points, batch);
        for (std::size_t k = 0; k < states.size(); ++k) {
            double size = 0;
            for (std::size_t b = 0; b < n_batches; ++b) size += sums.cells(b, k);
            if (size > 0) std::copy_n(view(sums.points)[k], points.cols, view(states.centres)[k]);
            for (std::size_t b = 0; b < n_batches; ++b) {
                const double expected = size * static_cast<double>(batch_sizes[b]) / static_cast<double>(points.rows);
                T& log_bonus = states.log_bonuses(b, k);
                log_bonus = detail::next_log_bonus(log_bonus, sums.cells(b, k), expected, trust[b] * options.diversity);
            }
        }
        to_sphere<T>(states.centres);
    }
    return states;
}

}  // namespace limpid::correct
