#pragma once

// Dense matrices. xtensor owns them, and cold code computes with its expressions; kernels take a View.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#if __has_include(<xtensor/containers/xtensor.hpp>)  // xtensor 0.26 moved its headers into folders
#include <xtensor/containers/xtensor.hpp>
#else
#include <xtensor/xtensor.hpp>
#endif

#include <limpid/core/buffer.hpp>

namespace limpid {

/// A dense row-major matrix.
template <class T>
using Matrix = xt::xtensor<T, 2, xt::layout_type::row_major, detail::UninitialisedAllocator<T>>;

/// The height of a matrix.
template <class T>
std::size_t n_rows(const Matrix<T>& matrix) {
    return matrix.shape()[0];
}

/// The width of a matrix.
template <class T>
std::size_t n_cols(const Matrix<T>& matrix) {
    return matrix.shape()[1];
}

/// A matrix whose elements are not yet written.
template <class T>
Matrix<T> uninitialised(std::size_t rows, std::size_t cols) {
    return Matrix<T>::from_shape({rows, cols});
}

/// A matrix of zeros.
template <class T>
Matrix<T> zeros(std::size_t rows, std::size_t cols) {
    auto matrix = uninitialised<T>(rows, cols);
    std::fill_n(matrix.data(), matrix.size(), T{});
    return matrix;
}

/// Borrows a rectangle of a row-major array. Kernels take these, so that one serves whole matrices, tiles and slices
/// of a parameter buffer. A Matrix converts to one.
template <class T>
struct View {
    using Value = std::remove_const_t<T>;

    T* data = nullptr;
    std::size_t rows = 0;
    std::size_t cols = 0;
    std::size_t stride = 0;  ///< elements from the start of one row to the next

    View() = default;
    View(T* first, std::size_t height, std::size_t width) : View(first, height, width, width) {}
    View(T* first, std::size_t height, std::size_t width, std::size_t step)
        : data(first), rows(height), cols(width), stride(step) {}

    template <class Allocator>
    View(xt::xtensor<Value, 2, xt::layout_type::row_major, Allocator>& matrix)
        : View(matrix.data(), matrix.shape()[0], matrix.shape()[1]) {}

    template <class Allocator>
    View(const xt::xtensor<Value, 2, xt::layout_type::row_major, Allocator>& matrix) requires std::is_const_v<T>
        : View(matrix.data(), matrix.shape()[0], matrix.shape()[1]) {}

    operator View<const Value>() const requires(!std::is_const_v<T>) {
        return View<const Value>(data, rows, cols, stride);
    }

    /// The start of a row, so that `view[i][j]` is an element.
    T* operator[](std::size_t row) const { return data + row * stride; }
    /// A row with its length.
    std::span<T> row(std::size_t i) const { return {(*this)[i], cols}; }
    /// Rows [first, last).
    View row_range(std::size_t first, std::size_t last) const {
        return View((*this)[first], last - first, cols, stride);
    }
    /// Columns [first, last).
    View col_range(std::size_t first, std::size_t last) const { return View(data + first, rows, last - first, stride); }
};

/// A read-only parameter that takes no part in deducing T, so that a Matrix or a mutable View converts to it.
template <class T>
using In = std::type_identity_t<View<const T>>;

/// The same for a parameter that is written.
template <class T>
using Out = std::type_identity_t<View<T>>;

/// The whole of a matrix, for writing.
template <class T>
View<T> view(Matrix<T>& matrix) {
    return matrix;
}

/// The whole of a matrix, for reading.
template <class T>
View<const T> view(const Matrix<T>& matrix) {
    return matrix;
}

/// Sets every element.
template <class T>
void fill(View<T> out, std::type_identity_t<T> value) {
    for (std::size_t i = 0; i < out.rows; ++i) std::fill_n(out[i], out.cols, value);
}

/// A copy of the chosen rows, in the order given.
template <class T>
Matrix<T> take_rows(In<T> in, std::span<const std::uint32_t> rows) {
    auto out = uninitialised<T>(rows.size(), in.cols);
    for (std::size_t i = 0; i < rows.size(); ++i) std::copy_n(in[rows[i]], in.cols, view(out)[i]);
    return out;
}

/// A copy with rows and columns swapped.
template <class T>
Matrix<T> transposed(In<T> in) {
    auto out = uninitialised<T>(in.cols, in.rows);
    for (std::size_t i = 0; i < in.rows; ++i) {
        for (std::size_t j = 0; j < in.cols; ++j) view(out)[j][i] = in[i][j];
    }
    return out;
}

namespace detail {

/// Copies `in` to the top left of `out`.
template <class T>
void copy(In<T> in, View<T> out) {
    for (std::size_t i = 0; i < in.rows; ++i) std::copy_n(in[i], in.cols, out[i]);
}

/// The elements of a view, as a matrix of their own.
template <class T>
Matrix<T> copy_of(In<T> in) {
    auto out = uninitialised<T>(in.rows, in.cols);
    copy(in, view(out));
    return out;
}

/// A copy in another number type.
template <class To, class From>
Matrix<To> converted(const Matrix<From>& in) {
    return xt::cast<To>(in);
}

/// Adds rows of zeros until there are at least `rows`.
template <class T>
void grow_to_rows(Matrix<T>& matrix, std::size_t rows) {
    if (rows <= n_rows(matrix)) return;
    auto grown = zeros<T>(rows, n_cols(matrix));
    copy<T>(matrix, view(grown));
    matrix = std::move(grown);
}

}  // namespace detail
}  // namespace limpid
