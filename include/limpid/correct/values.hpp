#pragma once

// What is corrected: sparse values of cells in batches. Less their offsets they are a sparse matrix plus one of low
// rank, which is never formed and is known by its products.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::correct {

namespace detail {

/// Adds `row` to each row of `matrix`.
template <class T>
void add_to_rows(Matrix<T>& matrix, const std::vector<T>& row) {
    constexpr std::size_t rows_per_task = 64;  // a row is one vector sum
    for_blocks(n_rows(matrix), rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) add_scaled(view(matrix)[i], 1, row.data(), row.size());
    });
}

}  // namespace detail

/// What is known of the cells. It borrows both lists.
struct BatchedCells {
    std::span<const std::uint32_t> batch;  ///< of each cell, below `n_batches`
    std::size_t n_batches = 1;
    /// Factors x batches: each batch's level, from 0, in such as the donor, the chemistry or a treatment.
    std::span<const std::vector<std::uint32_t>> factors = {};
};

/// Scaled values.
template <class T>
struct Values {
    Csr<T> by_cell;  ///< cells x genes, with each cell's genes ascending

    explicit Values(Csr<T> values) : by_cell(std::move(values)) {
        if (!genes_ascend()) by_cell = transposed(transposed(by_cell));
    }

    std::size_t n_cells() const { return by_cell.n_cells(); }
    std::size_t n_genes() const { return by_cell.n_genes(); }

private:
    bool genes_ascend() const {
        for (std::size_t i = 0; i < n_cells(); ++i) {
            if (!std::is_sorted(by_cell.genes(i).begin(), by_cell.genes(i).end())) return false;
        }
        return true;
    }
};

/// Y, the values less their offsets. It borrows both.
template <class T>
class CorrectedValues {
public:
    CorrectedValues(const Values<T>& values, const Offsets<T>& offsets) : values_(values), offsets_(offsets) {}

    /// Y V
    Matrix<T> times(In<T> v) const { return offsets_.corrected(multiply(values_.by_cell, v)); }

    /// Y' U
    Matrix<T> transposed_times(Matrix<T> u) const {
        return multiply_transposed(values_.by_cell, offsets_.corrected_transposed(std::move(u)));
    }

    /// Its principal components, from the `start` that an earlier Pca left as its subspace, if there is one.
    Pca<T> pca(const PcaOptions& options, Matrix<T> start = {}) const {
        const auto forward = [&](const Matrix<T>& v) { return times(v); };
        const auto back = [&](const Matrix<T>& u) { return transposed_times(u); };
        return truncated_pca<T>(values_.n_genes(), forward, back, options, std::move(start));
    }

    /// Pairs x genes: the offsets plus Y's column means. A cell's values less its blend of these are its row of Y,
    /// centred.
    Matrix<T> centring_offsets() const {
        auto equal_weights = uninitialised<T>(values_.n_cells(), 1);
        equal_weights.fill(1 / static_cast<T>(values_.n_cells()));
        const Matrix<T> means = transposed_times(std::move(equal_weights));
        Matrix<T> offsets = offsets_.of(values_.by_cell);
        detail::add_to_rows(offsets, std::vector<T>(means.begin(), means.end()));
        return offsets;
    }

private:
    const Values<T>& values_;
    const Offsets<T>& offsets_;
};

namespace detail {

template <class T>
struct CentringOffsets {
    Matrix<T> offsets;      ///< pairs x columns, with the centre added to each
    std::vector<T> centre;  ///< the mean of the corrected values
};

/// Corrects dense values and centres them, in place, and returns the offsets that do both at once.
template <class T>
CentringOffsets<T> correct_and_centre(const Offsets<T>& offsets, View<T> values) {
    Matrix<T> own = offsets.of(values);
    offsets.subtract(own, values);
    std::vector<T> centre = centre_columns(values);
    add_to_rows(own, centre);
    return {std::move(own), std::move(centre)};
}

}  // namespace detail
}  // namespace limpid::correct
