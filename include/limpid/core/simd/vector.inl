// The operations that kernels are written against.
// Vec<T> is the compiler's vector type, or plain T in scalar code. Arithmetic, comparisons and ?: work on both.

template <class T>
struct VectorOf {
#if LIMPID_VECTOR_BYTES
    using type [[gnu::vector_size(LIMPID_VECTOR_BYTES)]] = T;
#else
    using type = T;
#endif
};

template <class T>
using Vec = typename VectorOf<T>::type;

/// Whether T is single precision, which needs fewer terms of each series.
template <class T>
inline constexpr bool is_single = sizeof(T) == sizeof(float);

/// The signed integer as wide as T.
template <class T>
using IntOf = std::conditional_t<is_single<T>, std::int32_t, std::int64_t>;

/// Values in a vector.
template <class T>
inline constexpr std::size_t lanes = LIMPID_VECTOR_BYTES == 0 ? 1 : LIMPID_VECTOR_BYTES / sizeof(T);

inline constexpr std::int32_t lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/// x in every lane.
template <class T>
[[gnu::always_inline]] inline Vec<T> splat(T x) {
    return x - Vec<T>{};
}

template <class T>
[[gnu::always_inline]] inline Vec<T> load(const T* from) {
    Vec<T> v;
    std::memcpy(&v, from, sizeof v);
    return v;
}

template <class T>
[[gnu::always_inline]] inline void store(T* to, Vec<T> v) {
    std::memcpy(to, &v, sizeof v);
}

/// Loads the `left` values that remain, or a whole vector if there are more; other lanes hold `pad`.
template <class T>
[[gnu::always_inline]] inline Vec<T> load(const T* from, std::size_t left, std::type_identity_t<T> pad = 0) {
    if (left >= lanes<T>) [[likely]] {
        return load(from);
    }
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) {
        return _mm512_mask_loadu_ps(splat(pad), static_cast<__mmask16>((1U << left) - 1), from);
    }
#elif LIMPID_VECTOR_BYTES == 32
    if constexpr (std::is_same_v<T, float>) {
        const Vec<std::int32_t> wanted = load(lane_numbers) < static_cast<std::int32_t>(left);
        return wanted ? _mm256_maskload_ps(from, __builtin_bit_cast(__m256i, wanted)) : splat(pad);
    }
#endif
    T padded[lanes<T>];
    for (std::size_t i = 0; i < lanes<T>; ++i) padded[i] = i < left ? from[i] : pad;
    return load<T>(padded);
}

/// Stores at most `left` lanes.
template <class T>
[[gnu::always_inline]] inline void store(T* to, std::size_t left, Vec<T> v) {
    if (left >= lanes<T>) [[likely]] {
        store(to, v);
        return;
    }
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) {
        _mm512_mask_storeu_ps(to, static_cast<__mmask16>((1U << left) - 1), v);
        return;
    }
#endif
    T all[lanes<T>];
    store<T>(all, v);
    for (std::size_t i = 0; i < lanes<T>; ++i) {
        if (i < left) to[i] = all[i];
    }
}

/// `v` with the lanes from `left` onwards set to 0.
template <class T>
[[gnu::always_inline]] inline Vec<T> first_lanes(Vec<T> v, std::size_t left) {
    if (left >= lanes<T>) [[likely]] {
        return v;
    }
    T all[lanes<T>];
    store<T>(all, v);
    return load<T>(all, left);
}

template <class T>
[[gnu::always_inline]] inline T sum_lanes(Vec<T> v) {
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) return _mm512_reduce_add_ps(v);
#endif
    T all[lanes<T>];
    store<T>(all, v);
    for (std::size_t half = lanes<T> / 2; half > 0; half /= 2) {
        for (std::size_t i = 0; i < half; ++i) all[i] += all[i + half];
    }
    return all[0];
}

/// Like `max`, it gives b if either is NaN.
template <class V>
[[gnu::always_inline]] inline V min(V a, V b) {
    return a < b ? a : b;
}

template <class V>
[[gnu::always_inline]] inline V max(V a, V b) {
    return a > b ? a : b;
}

template <class T>
[[gnu::always_inline]] inline Vec<T> clamp(Vec<T> x, T low, T high) {
    return min(max(x, splat(low)), splat(high));
}

template <class T>
[[gnu::always_inline]] inline Vec<T> sqrt(Vec<T> x) {
#if LIMPID_VECTOR_BYTES == 64
    constexpr __mmask16 all_lanes = 0xffff;
    if constexpr (std::is_same_v<T, float>) return _mm512_maskz_sqrt_ps(all_lanes, x);
#elif LIMPID_VECTOR_BYTES == 32
    if constexpr (std::is_same_v<T, float>) return _mm256_sqrt_ps(x);
#endif
    T all[lanes<T>];
    store<T>(all, x);
    for (T& lane : all) lane = std::sqrt(lane);
    return load<T>(all);
}
