#pragma once

// xtensor's expressions, for numerical code outside the inner loops, and our arrays as their operands.

#include <array>
#include <cstddef>

#if __has_include(<xtensor/containers/xadapt.hpp>)  // xtensor 0.26 moved its headers into folders
#include <xtensor/containers/xadapt.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xadapt.hpp>
#include <xtensor/xview.hpp>
#endif

#include <limpid/core/matrix.hpp>

namespace limpid::detail {

/// Borrows a vector or span as a 1 x n matrix, which xtensor repeats down the rows of another.
template <class Array>
auto as_row(Array& values) {
    return xt::adapt(values.data(), values.size(), xt::no_ownership(), std::array<std::size_t, 2>{1, values.size()});
}

/// Borrows a vector or span as an n x 1 matrix, which xtensor repeats along the columns of another.
template <class Array>
auto as_column(Array& values) {
    return xt::adapt(values.data(), values.size(), xt::no_ownership(), std::array<std::size_t, 2>{values.size(), 1});
}

}  // namespace limpid::detail
