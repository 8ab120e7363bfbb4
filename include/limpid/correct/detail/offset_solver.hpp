#pragma once

// The formula of offsets.hpp, from the sums S to the offsets O. With the weights w = m a, and W_b = sum_k w_bk plus a
// small ridge, the normal equations are
//   (sum_b w_bk) c_k + sum_b w_bk s_b = sum_b a_bk S_bk,        sum_k w_bk c_k + W_b s_b = sum_k a_bk S_bk.
// The second gives s from c. Putting it into the first leaves a system of states x states, which is inverted once.

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::correct::detail {

/// The shift of a batch that shares next to no cells with the others is held at zero by this many cells' weight.
inline constexpr double shift_ridge = 0.5;

/// a: how much of a pair's own offset is not believed, and is left to its batch's shift.
inline double shrinkage(double mass, double ridge) { return ridge / (mass + ridge); }

/// Of pairs x cells, these are the masses m.
template <class T>
std::vector<double> row_sums(const Csr<T>& rows) {
    std::vector<double> sums(rows.n_cells());
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = sum_of(rows.counts(i).data(), rows.counts(i).size());
    return sums;
}

/// Adds `row` to each row of `matrix`.
template <class T>
void add_to_rows(Matrix<T>& matrix, const std::vector<T>& row) {
    constexpr std::size_t rows_per_task = 64;  // a row is one vector sum
    for_blocks(n_rows(matrix), rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) add_scaled(view(matrix)[i], 1, row.data(), row.size());
    });
}

template <class T>
class OffsetSolver {
public:
    /// `mass` is m for each pair, and `joined` has a flag for each batch.
    OffsetSolver(std::vector<double> mass, double ridge, std::vector<bool> joined)
        : mass_(std::move(mass)), ridge_(ridge), joined_(std::move(joined)), states_(mass_.size() / joined_.size()) {
        if (ridge_ == 0) return;
        weights_ = pair_weights();
        batch_weights_.assign(joined_.size(), shift_ridge);
        for (std::size_t pair = 0; pair < mass_.size(); ++pair) batch_weights_[pair / states_] += weights_.data()[pair];
        inverse_ = inverted_system();
    }

    /// O from S, both pairs x columns.
    Matrix<T> offsets(Matrix<T> sums) const { return mapped(std::move(sums), Direction::forward); }

    /// The transpose of that linear map.
    Matrix<T> offsets_transposed(Matrix<T> sums) const { return mapped(std::move(sums), Direction::transposed); }

    /// c from S.
    Matrix<T> state_means(const Matrix<T>& sums) const {
        auto means = zeros<T>(states_, n_cols(sums));
        if (ridge_ == 0) return means;
        for_blocks(n_cols(sums), columns_per_task, [&](std::size_t first, std::size_t last) {
            const Solution solution = solve(view(sums).col_range(first, last), Direction::forward);
            copy<T>(converted<T>(solution.means), view(means).col_range(first, last));
        });
        return means;
    }

private:
    static constexpr std::size_t columns_per_task = 32;  // so that the default's principal components are one task

    /// Written out, O = (a / ridge) S + a s + (a - 1) c. The normal equations are symmetric, so the transpose differs
    /// only in which of `a` and `a - 1` goes with the states on the way in, and which on the way out.
    enum class Direction { forward, transposed };

    struct Solution {
        Matrix<double> means;   // c
        Matrix<double> shifts;  // s
    };

    Matrix<double> pair_weights() const {
        auto weights = zeros<double>(joined_.size(), states_);
        for (std::size_t pair = 0; pair < mass_.size(); ++pair) {
            if (joined_[pair / states_]) weights.data()[pair] = mass_[pair] * shrinkage(mass_[pair], ridge_);
        }
        return weights;
    }

    Matrix<double> inverted_system() const {
        constexpr double jitter = 1e-9;  // a state may have no cells
        Matrix<double> system = xt::diag(xt::eval(xt::sum(weights_, {0})));
        const Matrix<double> shares = weights_ / as_column(batch_weights_);
        gemm(Product::atb, weights_, shares, view(system), 1, -1);
        return ridge_inverse(system, jitter);
    }

    Matrix<T> mapped(Matrix<T> sums, Direction direction) const {
        for_blocks(n_cols(sums), columns_per_task, [&](std::size_t first, std::size_t last) {
            const View<T> columns = view(sums).col_range(first, last);
            if (ridge_ == 0) {
                divide_by_mass(columns);
            } else {
                write_offsets(solve(columns, direction), direction, columns);
            }
        });
        return sums;
    }

    void divide_by_mass(View<T> sums) const {
        for (std::size_t pair = 0; pair < sums.rows; ++pair) {
            const auto mass = static_cast<T>(std::max(mass_[pair], 1.0));
            for (T& sum : sums.row(pair)) sum /= mass;
        }
    }

    Solution solve(In<T> sums, Direction direction) const {
        auto right_side = zeros<double>(states_, sums.cols);
        auto shifts = zeros<double>(joined_.size(), sums.cols);  // first as they would be if c were 0
        for (std::size_t pair = 0; pair < sums.rows; ++pair) {
            const std::size_t batch = pair / states_;
            if (!joined_[batch]) continue;
            const double a = shrinkage(mass_[pair], ridge_);
            const double to_state = direction == Direction::forward ? a : a - 1;
            const double to_batch = a / batch_weights_[batch];
            double* state = view(right_side)[pair % states_];
            double* shift = view(shifts)[batch];
            for (std::size_t j = 0; j < sums.cols; ++j) {
                state[j] += to_state * sums[pair][j];
                shift[j] += to_batch * sums[pair][j];
            }
        }
        gemm(Product::atb, weights_, shifts, view(right_side), 1, -1);
        auto means = uninitialised<double>(states_, sums.cols);
        gemm(Product::ab, inverse_, right_side, view(means));

        auto explained = uninitialised<double>(joined_.size(), sums.cols);
        gemm(Product::ab, weights_, means, view(explained));
        for (std::size_t b = 0; b < joined_.size(); ++b) {
            add_scaled(view(shifts)[b], -1 / batch_weights_[b], view(explained)[b], sums.cols);
        }
        return {std::move(means), std::move(shifts)};
    }

    /// Overwrites S with O.
    void write_offsets(const Solution& solution, Direction direction, View<T> sums) const {
        for (std::size_t pair = 0; pair < sums.rows; ++pair) {
            const std::size_t batch = pair / states_;
            if (!joined_[batch]) {
                std::fill_n(sums[pair], sums.cols, T{});
                continue;
            }
            const double a = shrinkage(mass_[pair], ridge_);
            const double of_sum = a / ridge_;
            const double of_mean = direction == Direction::forward ? a - 1 : a;
            const double* mean = view(solution.means)[pair % states_];
            const double* shift = view(solution.shifts)[batch];
            for (std::size_t j = 0; j < sums.cols; ++j) {
                sums[pair][j] = static_cast<T>(of_sum * sums[pair][j] + a * shift[j] + of_mean * mean[j]);
            }
        }
    }

    std::vector<double> mass_;
    double ridge_;
    std::vector<bool> joined_;
    std::size_t states_;
    // These are empty if there is no ridge.
    Matrix<double> weights_;             // w, batches x states
    std::vector<double> batch_weights_;  // W
    Matrix<double> inverse_;
};

}  // namespace limpid::correct::detail
