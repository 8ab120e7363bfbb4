// exp, log, tanh and the gamma functions on vectors. They are accurate to a few units in the last place of T.
// Arguments are finite, and positive where the function needs it.

template <class T>
inline constexpr int mantissa_bits = std::numeric_limits<T>::digits - 1;

/// Adding this leaves a small number's nearest integer in the low bits of the sum.
template <class T>
inline constexpr T integer_shift = T(1.5) * static_cast<T>(IntOf<T>{1} << mantissa_bits<T>);

// log 2 in two parts; the first has so few bits that its product with an exponent is exact.
inline constexpr double log2_high = 0.693145751953125;
inline constexpr double log2_low = 1.42860682030941723212e-6;

/// Saturates instead of overflowing or reaching zero.
template <class T>
[[gnu::always_inline]] inline Vec<T> exp(Vec<T> x) {
    using Ints = Vec<IntOf<T>>;
    constexpr T limit = is_single<T> ? 80 : 700;  // e^limit and its inverse are normal numbers of T
    constexpr T inverse_log2 = T(1.4426950408889634);
    x = clamp<T>(x, -limit, limit);
    // x = n log 2 + r with |r| <= log(2) / 2; exp(r) by its Taylor series.
    const Vec<T> shifted = x * inverse_log2 + integer_shift<T>;
    const Vec<T> n = shifted - integer_shift<T>;
    const Vec<T> r = x - n * T(log2_high) - n * T(log2_low);
    constexpr int degree = is_single<T> ? 6 : 13;
    constexpr double top = is_single<T> ? 1.0 / 720 : 1.0 / 6227020800;  // 1 / degree!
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
    constexpr T root_half = T(0.7071067811865476);
    // x = 2^n m with m in [sqrt(1/2), sqrt(2)); log m = 2 atanh(s) with s = (m - 1) / (m + 1).
    const auto bits = __builtin_bit_cast(Vec<Int>, x);
    const Vec<Int> exponent = (bits - __builtin_bit_cast(Int, root_half)) >> mantissa_bits<T>;
    const auto m = __builtin_bit_cast(Vec<T>, bits - (exponent << mantissa_bits<T>));
    const Vec<T> n =
        __builtin_bit_cast(Vec<T>, exponent + __builtin_bit_cast(Int, integer_shift<T>)) - integer_shift<T>;
    const Vec<T> s = (m - 1) / (m + 1);
    const Vec<T> s2 = s * s;
    constexpr int highest = is_single<T> ? 9 : 21;  // the last power of s that shows in T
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

/// From here up, five terms of Stirling's series are right to about 1e-12.
inline constexpr int series_start = 8;

/// lgamma(z) - ((z - 1/2) log z - z + log(2 pi) / 2), from Stirling's series, for z >= series_start.
template <class T>
[[gnu::always_inline]] inline Vec<T> stirling_tail(Vec<T> z) {
    constexpr T c1 = T(1. / 12);  // cn = |B_2n| / (2n (2n - 1)), of the Bernoulli numbers B
    constexpr T c2 = T(1. / 360);
    constexpr T c3 = T(1. / 1260);
    constexpr T c4 = T(1. / 1680);
    constexpr T c5 = T(1. / 1188);
    const Vec<T> w = 1 / (z * z);
    return (c1 - w * (c2 - w * (c3 - w * (c4 - w * c5)))) / z;
}

/// log z - digamma(z), for z >= series_start.
template <class T>
[[gnu::always_inline]] inline Vec<T> digamma_tail(Vec<T> z) {
    constexpr T c1 = T(1. / 12);  // cn = |B_2n| / 2n
    constexpr T c2 = T(1. / 120);
    constexpr T c3 = T(1. / 252);
    constexpr T c4 = T(1. / 240);
    constexpr T c5 = T(1. / 132);
    const Vec<T> w = 1 / (z * z);
    return T(0.5) / z + w * (c1 - w * (c2 - w * (c3 - w * (c4 - w * c5))));
}

/// An argument moved up to where the series hold, by Gamma(x + 1) = x Gamma(x).
template <class T>
struct Raised {
    Vec<T> z;           ///< x + series_start where x is below that, else x
    Vec<T> product;     ///< Gamma(z) / Gamma(x)
    Vec<T> derivative;  ///< of `product` with respect to x
};

template <class T>
[[gnu::always_inline]] inline Raised<T> raise(Vec<T> x) {
    const Vec<T> small = min(x, splat<T>(series_start));
    Vec<T> product = small;
    Vec<T> derivative = splat<T>(1);
#pragma GCC unroll 8
    for (int k = 1; k < series_start; ++k) {
        derivative = derivative * (small + static_cast<T>(k)) + product;
        product *= small + static_cast<T>(k);
    }
    const auto below = x < series_start;
    return {.z = below ? x + series_start : x,
            .product = below ? product : splat<T>(1),
            .derivative = below ? derivative : splat<T>(0)};
}

template <class T>
[[gnu::always_inline]] inline Vec<T> lgamma(Vec<T> x) {
    constexpr T half_log_two_pi = T(0.9189385332046727);
    const Raised<T> r = raise<T>(x);
    return (r.z - T(0.5)) * log<T>(r.z) - r.z + half_log_two_pi + stirling_tail<T>(r.z) - log<T>(r.product);
}
