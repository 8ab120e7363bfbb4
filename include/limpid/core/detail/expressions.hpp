#pragma once

// xtensor's expressions, for numerical code outside the inner loops, and our arrays as their operands.

#include <array>
#include <cstddef>
#include <vector>

#if __has_include(<xtensor/containers/xadapt.hpp>)  // xtensor 0.26 moved its headers into folders
#include <xtensor/containers/xadapt.hpp>
#else
#include <xtensor/xadapt.hpp>
#endif

#include <limpid/core/matrix.hpp>

namespace limpid::detail {

/// Borrows a vector or span as an operand of one dimension. Against a matrix, it is repeated down the rows.
template <class Array>
auto as_array(Array&& values) {
    return xt::adapt(values.data(), values.size(), xt::no_ownership(), std::array<std::size_t, 1>{values.size()});
}

/// Borrows a vector or span as an n x 1 matrix, which is repeated along the columns of another.
template <class Array>
auto as_column(Array& values) {
    return xt::adapt(values.data(), values.size(), xt::no_ownership(), std::array<std::size_t, 2>{values.size(), 1});
}

/// Borrows one row of a matrix as an operand of one dimension.
template <class T>
auto row_of(const Matrix<T>& matrix, std::size_t row) {
    return as_array(view(matrix).row(row));
}

/// Borrows a view of whole rows, which have no gaps between them, as an operand.
template <class T>
auto as_matrix(View<T> rows) {
    return xt::adapt(rows.data, rows.rows * rows.cols, xt::no_ownership(), std::array{rows.rows, rows.cols});
}

/// The values of an expression of one dimension.
template <class T = double, class Expression>
std::vector<T> vector_of(const Expression& expression) {
    const xt::xtensor<T, 1> values = xt::cast<T>(expression);
    return {values.data(), values.data() + values.size()};
}

}  // namespace limpid::detail
