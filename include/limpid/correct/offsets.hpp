#pragma once

// Batch offsets between like cells. With m_bk cells of batch b in state k, and S_bk the sum of their values, each
// state has a mean c_k and each batch a shift s_b, and
//   O_bk = s_b + (S_bk - m_bk (c_k + s_b)) / (m_bk + ridge),
// where c and s are the least-squares fit to S / m with weights m a,  a = ridge / (m + ridge).
// O is linear in S and treats every column alike, so it serves genes, principal components and hidden units.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

/// The shift of a batch that shares next to no cells with the others is held at zero by this many cells' weight.
inline constexpr double shift_ridge = 0.5;

template <class T>
class Offsets {
public:
    Offsets() = default;

    /// Each batch's offset is its mean.
    Offsets(std::span<const std::uint32_t> batch, std::size_t n_batches) : states_(1), members_{.width = n_batches} {
        for (const auto b : batch) members_.push(b, 1), members_.end_cell();
        weigh();
    }

    /// `members` is cells x (batch * states + state), each row summing to 1. A batch that is not `joined` takes no part
    /// and gets no offset.
    Offsets(Csr<T> members, std::size_t states, double ridge, const std::vector<char>& joined)
        : states_(states), ridge_(ridge), members_(std::move(members)) {
        weigh();
        const std::size_t batches = mass_.size() / states;
        links_ = zeros<double>(batches, states);
        batch_weights_.assign(batches, shift_ridge);
        auto normal = zeros<double>(states, states), scaled = links_;
        for (std::size_t pair = 0; pair < mass_.size(); ++pair) {
            if (joined[pair / states] == 0) mass_[pair] = -1;
            const double weight = links_.data()[pair] = std::max(mass_[pair], 0.0) * shrink(pair);
            batch_weights_[pair / states] += weight;
            view(normal)[pair % states][pair % states] += weight;
        }
        for (std::size_t pair = 0; pair < mass_.size(); ++pair)
            scaled.data()[pair] = links_.data()[pair] / batch_weights_[pair / states];
        detail::gemm(Product::atb, links_, scaled, view(normal), 1,
                     -1);  // the shifts are eliminated, leaving states x states
        inverse_ = detail::ridge_inverse(normal, 1e-9);
    }

    const Csr<T>& members() const { return members_; }
    const Csr<T>& by_pair() const { return by_pair_; }
    std::size_t states() const { return states_; }

    /// Turns S, pairs x columns, into O. `means` gets c.
    void from_sums(View<T> sums, View<T> means = {}) const { transform(sums, means, false); }

    /// O for dense values, cells x columns.
    Matrix<T> of(In<T> values, View<T> means = {}) const {
        Matrix<T> sums = multiply(by_pair_, values);
        from_sums(sums, means);
        return sums;
    }

    /// Subtracts each cell's blend of the rows of `offsets`.
    void subtract(In<T> offsets, View<T> values) const {
        for_cells(members_, [&](std::size_t i, const auto& pairs, const auto& weights) {
            for (std::size_t j = 0; j < pairs.size(); ++j)
                detail::add_scaled(values[i], -weights[j], offsets[pairs[j]], values.cols);
        });
    }

    Matrix<T> corrected(Matrix<T> values) const {
        subtract(of(values), values);
        return values;
    }

    /// The transpose of `corrected`, as a linear map.
    Matrix<T> corrected_transposed(Matrix<T> values) const {
        Matrix<T> sums = multiply(by_pair_, values);
        transform(sums, {}, true);
        subtract(sums, values);
        return values;
    }

private:
    void weigh() {
        by_pair_ = transposed(members_);
        for (std::size_t pair = 0; pair < by_pair_.n_cells(); ++pair)
            mass_.push_back(detail::sum_of(by_pair_.counts(pair).data(), by_pair_.counts(pair).size()));
    }
    double shrink(std::size_t pair) const { return ridge_ / (std::max(mass_[pair], 0.0) + ridge_); }

    void transform(View<T> sums, View<T> means, bool transpose) const {
        detail::for_blocks(sums.cols, 32, [&](std::size_t first, std::size_t last) {
            if (ridge_ > 0)
                return solve(sums.col_range(first, last), means.data == nullptr ? means : means.col_range(first, last),
                             transpose);
            for (std::size_t b = 0; b < sums.rows; ++b) {
                for (std::size_t j = first; j < last; ++j) sums[b][j] /= static_cast<T>(std::max(mass_[b], 1.0));
            }
        });
    }

    void solve(View<T> sums, View<T> means, bool transpose) const {
        const std::size_t width = sums.cols, batches = batch_weights_.size();
        auto right = zeros<double>(states_, width), shifts = zeros<double>(batches, width), centres = right,
             linked = shifts;
        for (std::size_t pair = 0; pair < sums.rows; ++pair) {
            if (mass_[pair] < 0) continue;
            const double a = shrink(pair), to_state = transpose ? a - 1 : a,
                         to_batch = a / batch_weights_[pair / states_];
            double *state = view(right)[pair % states_], *batch = view(shifts)[pair / states_];
            for (std::size_t j = 0; j < width; ++j)
                state[j] += to_state * sums[pair][j], batch[j] += to_batch * sums[pair][j];
        }
        detail::gemm(Product::atb, links_, shifts, view(right), 1, -1);
        detail::gemm(Product::ab, inverse_, right, view(centres));
        detail::gemm(Product::ab, links_, centres, view(linked));
        for (std::size_t b = 0; b < batches; ++b)
            detail::add_scaled(view(shifts)[b], -1 / batch_weights_[b], view(linked)[b], width);
        for (std::size_t pair = 0; pair < sums.rows; ++pair) {
            const double on = mass_[pair] < 0 ? 0 : 1, a = shrink(pair), own = on * a / ridge_,
                         of_state = on * (transpose ? a : a - 1);
            const double *state = view(centres)[pair % states_], *batch = view(shifts)[pair / states_];
            for (std::size_t j = 0; j < width; ++j)
                sums[pair][j] = static_cast<T>(own * sums[pair][j] + on * a * batch[j] + of_state * state[j]);
        }
        if (means.data != nullptr) detail::copy<T>(detail::converted<T>(centres), means);
    }

    std::size_t states_ = 0;
    double ridge_ = 0;
    Csr<T> members_, by_pair_;
    std::vector<double> mass_;  // negative in a batch that takes no part
    std::vector<double> batch_weights_;
    Matrix<double> links_, inverse_;
};

}  // namespace limpid::cardec
