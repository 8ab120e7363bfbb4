#pragma once

// Batch offsets between like cells. With m_bk cells of batch b in state k, and S_bk the sum of their values, each
// state has a mean c_k and each batch a shift s_b, and
//   O_bk = s_b + (S_bk - m_bk (c_k + s_b)) / (m_bk + ridge),
// where c and s are the least-squares fit to S / m with weights m a,  a = ridge / (m + ridge).
// O is linear in S and treats every column alike, so it serves genes, principal components and hidden units.
//
// A batch and a state make a pair, whose number is batch * states + state.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/detail/offset_solver.hpp>

namespace limpid::correct {

/// The offsets that any values of some cells would get, given those cells' states.
template <class T>
class Offsets {
public:
    /// `members` is cells x pairs, each row summing to 1. A batch that has not `joined` takes no part and gets no
    /// offset. With a `ridge` of 0, nothing is shared between pairs, and each one's offset is its mean.
    Offsets(Csr<T> members, double ridge, const std::vector<bool>& joined)
        : members_(std::move(members)),
          by_pair_(transposed(members_)),
          solver_(detail::row_sums(by_pair_), ridge, joined) {}

    /// One state, and each batch's offset is its mean.
    static Offsets batch_means(std::span<const std::uint32_t> batch, std::size_t n_batches) {
        return {in_one_state(batch, n_batches), 0, std::vector<bool>(n_batches, true)};
    }

    /// One state, and every offset is 0.
    static Offsets none(std::span<const std::uint32_t> batch, std::size_t n_batches) {
        return {in_one_state(batch, n_batches), 1, std::vector<bool>(n_batches, false)};
    }

    /// Cells x pairs.
    const Csr<T>& members() const { return members_; }

    /// O, pairs x columns, for values that are cells x columns.
    Matrix<T> of(In<T> values) const { return solver_.offsets(multiply(by_pair_, values)); }

    /// The same for sparse values.
    Matrix<T> of(const Csr<T>& values) const {
        auto sums = uninitialised<T>(by_pair_.n_cells(), values.n_genes());
        detail::for_tasks(by_pair_.n_cells(), [&](std::size_t pair) { sum_pair(pair, values, view(sums)[pair]); });
        return solver_.offsets(std::move(sums));
    }

    /// c, states x columns. It is 0 if there is no ridge.
    Matrix<T> state_means(In<T> values) const { return solver_.state_means(multiply(by_pair_, values)); }

    /// Subtracts from each cell's values its blend of the rows of `offsets`.
    void subtract(In<T> offsets, View<T> values) const {
        for_cells(members_, [&](std::size_t cell, const auto& pairs, const auto& weights) {
            for (std::size_t j = 0; j < pairs.size(); ++j) {
                detail::add_scaled(values[cell], -weights[j], offsets[pairs[j]], values.cols);
            }
        });
    }

    /// The values less their own offsets.
    Matrix<T> corrected(Matrix<T> values) const {
        subtract(of(values), values);
        return values;
    }

    /// The transpose of `corrected`, as a linear map.
    Matrix<T> corrected_transposed(Matrix<T> values) const {
        subtract(solver_.offsets_transposed(multiply(by_pair_, values)), values);
        return values;
    }

private:
    static Csr<T> in_one_state(std::span<const std::uint32_t> batch, std::size_t n_batches) {
        Csr<T> members{.width = n_batches};
        for (const auto own : batch) {
            members.push(own, 1);
            members.end_cell();
        }
        return members;
    }

    /// Sets one row of S.
    void sum_pair(std::size_t pair, const Csr<T>& values, T* sums) const {
        std::fill_n(sums, values.n_genes(), T{});
        const auto cells = by_pair_.genes(pair);
        const auto weights = by_pair_.counts(pair);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const auto genes = values.genes(cells[i]);
            const auto own = values.counts(cells[i]);
            const T weight = weights[i];
            for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += weight * own[j];
        }
    }

    Csr<T> members_;
    Csr<T> by_pair_;  // its transpose
    detail::OffsetSolver<T> solver_;
};

}  // namespace limpid::correct
