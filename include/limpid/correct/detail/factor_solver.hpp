#pragma once

// The formula of offsets.hpp for one factor, from the sums S to the offsets O. With the weights w = m a, and
// W_l = sum_k w_lk plus a small ridge, the normal equations are
//   (sum_l w_lk) c_k + sum_l w_lk s_l = sum_l a_lk S_lk,        sum_k w_lk c_k + W_l s_l = sum_k a_lk S_lk.
// The second gives s from c. Putting it into the first leaves a system of states x states, which is inverted once.

#include <cstddef>
#include <utility>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/linalg.hpp>
#include <limpid/correct/detail/pairs.hpp>

namespace limpid::correct::detail {

/// A number for each pair by which its row is tied to its state's mean, and one for its level's shift.
struct Ties {
    Matrix<double> state;
    Matrix<double> level;
};

struct MeansAndShifts {
    Matrix<double> means;   ///< c, states x columns
    Matrix<double> shifts;  ///< s, levels x columns
};

/// Solves the normal equations.
class TwoWayFit {
public:
    /// m and a, both levels x states.
    TwoWayFit(const Matrix<double>& mass, const Matrix<double>& shares)
        : ties_{shares, shares}, weights_(mass * shares) {
        // The shifts are known only up to a constant. This ridge makes their mean over the cells 0.
        constexpr double ridge_per_cell = 1e-3;
        level_weights_ = vector_of(xt::sum(weights_ + ridge_per_cell * mass, {1}) + tiny_mass);
        Matrix<double> system = xt::diag(xt::eval(xt::sum(weights_, {0})));
        const Matrix<double> per_level = weights_ / as_column(level_weights_);
        gemm(Product::atb, weights_, per_level, view(system), 1, -1);
        inverse_ = ridge_inverse(system, tiny_mass);
    }

    /// Those of the equations above.
    const Ties& ties() const { return ties_; }

    /// With the right sides that the `ties` make of the `rows`, which are pairs x columns.
    template <class T>
    MeansAndShifts solve(In<T> rows, const Ties& ties) const {
        const std::size_t states = n_cols(weights_);
        auto right_side = zeros<double>(states, rows.cols);
        auto shifts = zeros<double>(n_rows(weights_), rows.cols);  // first as they would be if c were 0
        for (std::size_t pair = 0; pair < rows.rows; ++pair) {
            const double to_state = ties.state.data()[pair];
            const double to_level = ties.level.data()[pair] / level_weights_[pair / states];
            double* state = view(right_side)[pair % states];
            double* shift = view(shifts)[pair / states];
            for (std::size_t j = 0; j < rows.cols; ++j) {
                state[j] += to_state * rows[pair][j];
                shift[j] += to_level * rows[pair][j];
            }
        }
        gemm(Product::atb, weights_, shifts, view(right_side), 1, -1);
        auto means = uninitialised<double>(states, rows.cols);
        gemm(Product::ab, inverse_, right_side, view(means));
        const Matrix<double> per_level = weights_ / as_column(level_weights_);
        gemm(Product::ab, per_level, means, view(shifts), 1, -1);
        return {std::move(means), std::move(shifts)};
    }

private:
    Ties ties_;
    Matrix<double> weights_;             // w
    std::vector<double> level_weights_;  // W
    Matrix<double> inverse_;
};

/// A linear map, O = direct S + (ties to the state) c + (ties to the level) s. The normal equations are symmetric, so
/// its transpose differs only in which ties are used on the way in, and which on the way out.
class FactorSolver {
public:
    /// `mass` is m and `own` is f / (m + ridge), both levels x states. `trust` is t.
    FactorSolver(TwoWayFit fit, const Matrix<double>& mass, const Matrix<double>& own, const std::vector<double>& trust)
        : fit_(std::move(fit)),
          direct_(as_column(trust) * own),
          ties_{.state = -direct_ * mass, .level = as_column(trust) - direct_ * mass} {}

    /// Overwrites S with O, both pairs x columns.
    template <class T>
    void to_offsets(View<T> rows) const {
        write<T>(fit_.solve<T>(rows, fit_.ties()), ties_, rows);
    }

    /// The transpose of that.
    template <class T>
    void to_offsets_transposed(View<T> rows) const {
        write<T>(fit_.solve<T>(rows, ties_), fit_.ties(), rows);
    }

private:
    template <class T>
    void write(const MeansAndShifts& solution, const Ties& ties, View<T> rows) const {
        const std::size_t states = n_cols(direct_);
        for (std::size_t pair = 0; pair < rows.rows; ++pair) {
            const double of_row = direct_.data()[pair];
            const double of_mean = ties.state.data()[pair];
            const double of_shift = ties.level.data()[pair];
            const double* mean = view(solution.means)[pair % states];
            const double* shift = view(solution.shifts)[pair / states];
            for (std::size_t j = 0; j < rows.cols; ++j) {
                rows[pair][j] = static_cast<T>(of_row * rows[pair][j] + of_shift * shift[j] + of_mean * mean[j]);
            }
        }
    }

    TwoWayFit fit_;
    Matrix<double> direct_;
    Ties ties_;
};

}  // namespace limpid::correct::detail
