// Accurate to a few units in the last place of T. Arguments are finite, and positive where the function needs it.

template <class T>
inline constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;

/// Adding this leaves a small number's nearest integer in the low bits of the sum.
template <class T>
inline constexpr T integer_shift = T(1.5) * static_cast<T>(IntOf<T>{1} << mantissa_bits<T>);

// log 2 in two parts; the first has so few bits that its product with an exponent is exact.
inline constexpr double log2_high = 0.693145751953125, log2_low = 1.42860682030941723212e-6;

/// Saturates instead of overflowing or reaching zero.
template <class T>
[[gnu::always_inline]] inline Vec<T> exp(Vec<T> x) {
    using Ints = Vec<IntOf<T>>;
    constexpr T limit = sizeof(T) == 4 ? 80 : 700;
    x = clamp<T>(x, -limit, limit);
    // x = n log 2 + r with |r| <= log(2) / 2; exp(r) by its Taylor series.
    const Vec<T> shifted = x * T(1.4426950408889634) + integer_shift<T>, n = shifted - integer_shift<T>;
    const Vec<T> r = x - n * T(log2_high) - n * T(log2_low);
    constexpr int degree = sizeof(T) == 4 ? 6 : 13;
    constexpr double top = sizeof(T) == 4 ? 1.0 / 720 : 1.0 / 6227020800;
    double coefficient = top;
    Vec<T> series = splat(T(top));
#pragma GCC unroll 16
    for (int k = degree; k > 0; --k) {
        coefficient *= k;
        series = series * r + static_cast<T>(coefficient);
    }
    const Ints exponent = __builtin_bit_cast(Ints, shifted) << mantissa_bits<T>;
    return __builtin_bit_cast(Vec<T>, __builtin_bit_cast(Ints, series) + exponent);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> log(Vec<T> x) {
    using Int = IntOf<T>;
    // x = 2^n m with m in [sqrt(1/2), sqrt(2)); log m = 2 atanh(s) with s = (m - 1) / (m + 1).
    const auto bits = __builtin_bit_cast(Vec<Int>, x);
    const Vec<Int> exponent = (bits - __builtin_bit_cast(Int, T(0.7071067811865476))) >> mantissa_bits<T>;
    const auto m = __builtin_bit_cast(Vec<T>, bits - (exponent << mantissa_bits<T>));
    const Vec<T> n =
        __builtin_bit_cast(Vec<T>, exponent + __builtin_bit_cast(Int, integer_shift<T>)) - integer_shift<T>;
    const Vec<T> s = (m - 1) / (m + 1), s2 = s * s;
    constexpr int highest = sizeof(T) == 4 ? 9 : 21;
    Vec<T> series = splat(T(2) / highest);
#pragma GCC unroll 16
    for (int k = highest - 2; k > 0; k -= 2) series = series * s2 + T(2) / static_cast<T>(k);
    return n * T(log2_high) + (s * series + n * T(log2_low));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> log1p(Vec<T> x) {
    const Vec<T> sum = x + 1;
    return log<T>(sum) + (x - (sum - 1)) / sum;  // the second term restores what the addition rounded away
}

template <class T>
[[gnu::always_inline]] inline Vec<T> tanh(Vec<T> x) {
    return 1 - 2 / (exp<T>(x + x) + 1);
}

/// lgamma(z) - ((z - 1/2) log z - z + log(2 pi) / 2), from Stirling's series, for z >= 8.
template <class T>
[[gnu::always_inline]] inline Vec<T> stirling_tail(Vec<T> z) {
    const Vec<T> w = 1 / (z * z);
    return (T(1. / 12) - w * (T(1. / 360) - w * (T(1. / 1260) - w * (T(1. / 1680) - w * T(1. / 1188))))) / z;
}

/// log z - digamma(z), for z >= 8.
template <class T>
[[gnu::always_inline]] inline Vec<T> digamma_tail(Vec<T> z) {
    const Vec<T> w = 1 / (z * z);
    return T(0.5) / z + w * (T(1. / 12) - w * (T(1. / 120) - w * (T(1. / 252) - w * (T(1. / 240) - w * T(1. / 132)))));
}

/// An argument moved up to where the series hold, by Gamma(x + 1) = x Gamma(x).
template <class T>
struct Raised {
    Vec<T> z;           ///< x + 8 where x < 8, else x
    Vec<T> product;     ///< Gamma(z) / Gamma(x)
    Vec<T> derivative;  ///< of `product` with respect to x
};

template <class T>
[[gnu::always_inline]] inline Raised<T> raise(Vec<T> x) {
    const Vec<T> small = min(x, splat<T>(8));
    Vec<T> product = small, derivative = splat<T>(1);
#pragma GCC unroll 8
    for (int k = 1; k < 8; ++k) {
        derivative = derivative * (small + static_cast<T>(k)) + product;
        product *= small + static_cast<T>(k);
    }
    return {x < 8 ? x + 8 : x, x < 8 ? product : splat<T>(1), x < 8 ? derivative : splat<T>(0)};
}

template <class T>
[[gnu::always_inline]] inline Vec<T> lgamma(Vec<T> x) {
    const Raised<T> r = raise<T>(x);
    return (r.z - T(0.5)) * log<T>(r.z) - r.z + T(0.9189385332046727) + stirling_tail<T>(r.z) - log<T>(r.product);
}

template <class T>
[[gnu::always_inline]] inline Vec<T> digamma(Vec<T> x) {
    const Raised<T> r = raise<T>(x);
    return log<T>(r.z) - digamma_tail<T>(r.z) - r.derivative / r.product;
}
