#pragma once

// Factorisations of small symmetric matrices, always in double.

#include <cstddef>
#include <vector>

#include <limpid/core/blas.hpp>

#include <xflens/cxxlapack/netlib/netlib.h>

namespace limpid {

template <class To, class From>
Matrix<To> converted(const Matrix<From>& in) {
    auto out = uninitialised<To>(n_rows(in), n_cols(in));
    for (std::size_t i = 0; i < in.size(); ++i) out.data()[i] = static_cast<To>(in.data()[i]);
    return out;
}

template <class T>
struct SymmetricEigen {
    std::vector<double> values;  ///< descending
    Matrix<T> vectors;           ///< one a row
};

template <class T>
SymmetricEigen<T> symmetric_eigen(const Matrix<T>& symmetric) {
    const std::size_t n = n_rows(symmetric);
    SymmetricEigen<T> result{std::vector<double>(n), uninitialised<T>(n, n)};
    if (n == 0) return result;
    auto vectors = converted<double>(symmetric);
    std::vector<double> work(64 * n);
    const int order = static_cast<int>(n), work_size = static_cast<int>(work.size());
    int failure = 0;
    const SerialBlas serial;
    cxxlapack::dsyev_("V", "L", &order, vectors.data(), &order, result.values.data(), work.data(), &work_size,
                      &failure);
    if (failure != 0) throw NumericalError("an eigendecomposition did not converge");
    std::reverse(result.values.begin(), result.values.end());
    for (std::size_t i = 0; i < n; ++i) std::copy_n(view(vectors)[n - 1 - i], n, view(result.vectors)[i]);
    return result;
}

/// The inverse of `symmetric + ridge * I`, leaving out directions in which that is singular to working precision.
template <class T>
Matrix<T> ridge_inverse(const Matrix<T>& symmetric, double ridge) {
    const auto eigen = symmetric_eigen(symmetric);
    auto scaled = eigen.vectors;
    for (std::size_t i = 0; i < eigen.values.size(); ++i) {
        const double value = eigen.values[i] + ridge;
        const bool usable = value > 8 * std::numeric_limits<T>::epsilon() * eigen.values[0];
        for (T& x : view(scaled).row(i)) x *= usable ? static_cast<T>(1 / value) : 0;
    }
    return multiply<T>(Product::atb, eigen.vectors, scaled);
}

}  // namespace limpid
