#pragma once

// Arithmetic on arrays of n values, with the widest vectors that the processor has.

#include <cstddef>
#include <type_traits>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/core/simd.hpp>

#define LIMPID_KERNELS <limpid/core/detail/vector_math.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::detail {

/// x = exp(x)
template <class T>
void exp_each(T* x, std::size_t n) {
    LIMPID_DISPATCH(exp_each(x, n));
}

/// x = log(x)
template <class T>
void log_each(T* x, std::size_t n) {
    LIMPID_DISPATCH(log_each(x, n));
}

/// x = log(1 + x)
template <class T>
void log1p_each(T* x, std::size_t n) {
    LIMPID_DISPATCH(log1p_each(x, n));
}

/// sum a b
template <class T>
T dot(const T* a, const T* b, std::size_t n) {
    return LIMPID_DISPATCH(dot(a, b, n));
}

/// sum (a - b)^2
template <class T>
T squared_distance(const T* a, const T* b, std::size_t n) {
    return LIMPID_DISPATCH(squared_distance(a, b, n));
}

/// sum x
template <class T>
double sum_of(const T* x, std::size_t n) {
    return LIMPID_DISPATCH(sum_of(x, n));
}

/// x = softmax(x), without the terms that are under `least` times the largest.
template <class T>
void trimmed_softmax(T* x, std::size_t n, T least) {
    LIMPID_DISPATCH(trimmed_softmax(x, n, least));
}

/// y += scale * x
template <class T>
void add_scaled(T* y, std::type_identity_t<T> scale, const T* x, std::size_t n) {
    LIMPID_DISPATCH(add_scaled(y, scale, x, n));
}

}  // namespace limpid::detail
