// The kernels of nn/negative_binomial.hpp, which has the formulas.

/// Writes to `out` the columns of the vector that starts at `first` whose `values` are above zero, and returns how
/// many.
template <class T>
[[gnu::always_inline]] inline std::size_t list_positive(Vec<T> values, std::size_t first, std::uint32_t* out) {
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) {
        const __mmask16 above = _mm512_cmp_ps_mask(values, splat<T>(0), _CMP_GT_OQ);
        const Vec<std::int32_t> columns = load(lane_numbers) + static_cast<std::int32_t>(first);
        _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(above, __builtin_bit_cast(__m512i, columns)));
        return __builtin_popcount(above);
    }
#elif LIMPID_VECTOR_BYTES == 32
    if constexpr (std::is_same_v<T, float>) {
        const unsigned above = _mm256_movemask_ps(_mm256_cmp_ps(values, splat<T>(0), _CMP_GT_OQ));
        store(out, load(nn::detail::set_bits[above].data()) + static_cast<std::uint32_t>(first));
        return __builtin_popcount(above);
    }
#endif
    T all[lanes<T>];
    store<T>(all, values);
    // Without a branch: write every column, and advance only past those kept.
    std::size_t found = 0;
    for (std::size_t lane = 0; lane < lanes<T>; ++lane) {
        out[found] = static_cast<std::uint32_t>(first + lane);
        found += all[lane] > 0;
    }
    return found;
}

/// The terms that every count has, and all those of a count of 1, whose gamma functions leave only -1 / theta in the
/// gradient. It lists the columns of the other counts above zero in `others`. `work` has room for 2 n values.
/// As one loop, its chain of dependent steps would be too long for the processor to overlap.
template <class T>
T nb_row(const T* counts, const T* log_means, const T* dispersions, std::size_t n, T scale, T* d_log_means,
         T* d_dispersions, T* work, std::uint32_t* others, std::size_t& n_others) {
    constexpr T largest_log_mean = 40;  // beyond any count, and far from overflowing a float
    T* odds = work;                     // mu / theta
    T* log_ratios = work + n;
    Vec<T> loss{};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const std::size_t left = n - j;
        const Vec<T> unbounded = load(log_means + j, left);
        const Vec<T> log_mean = clamp<T>(unbounded, -largest_log_mean, largest_log_mean);
        // The first term carries a NaN, which the clamp drops, into the loss.
        loss += unbounded * 0 - load(counts + j, left) * log_mean;
        store(odds + j, left, exp<T>(log_mean) / load(dispersions + j, left, 1));
    }
    for (std::size_t j = 0; j < n; j += lanes<T>) store(log_ratios + j, n - j, log1p<T>(load(odds + j, n - j)));
    std::size_t found = 0;
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const std::size_t left = n - j;
        const Vec<T> x = load(counts + j, left);
        const Vec<T> theta = load(dispersions + j, left, 1);
        const Vec<T> mean = theta * load(odds + j, left);
        const Vec<T> log_ratio = load(log_ratios + j, left);
        const Vec<T> pull = (mean - x) / (theta + mean);
        const Vec<T> of_one = x == 1 ? 1 / theta : splat<T>(0);
        loss += (theta + x) * log_ratio;
        store(d_log_means + j, left, scale * theta * pull);
        store(d_dispersions + j, left, load(d_dispersions + j, left) + scale * (log_ratio - pull - of_one));
        found += list_positive<T>(x == 1 ? splat<T>(0) : x, j, others + found);
    }
    n_others = found;
    return sum_lanes<T>(loss);
}

/// The terms that vanish at x = 0: lgamma(x + 1) + x log(theta) - [lgamma(theta + x) - lgamma(theta)]. Overwrites each
/// count with digamma(theta) - digamma(theta + x). Both differences are formed inside Stirling's series, since at a
/// large theta subtracting the finished values would leave only rounding error.
template <class T>
double nb_gamma_terms(T* counts, const T* dispersions, std::size_t n) {
    double loss = 0;
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> x = load(counts + j, n - j);
        const Vec<T> theta = load(dispersions + j, n - j, 1);
        const Raised<T> low = raise<T>(theta);
        const Raised<T> high = raise<T>(theta + x);
        const auto only_low_raised = (theta < series_start) & (theta + x >= series_start);
        const Vec<T> gap = only_low_raised ? x - series_start : x;  // high.z - low.z
        const Vec<T> log_ratio = log1p<T>(gap / low.z);
        // lgamma(theta + x) - lgamma(theta)
        const Vec<T> rising = (low.z - T(0.5)) * log_ratio + gap * (log<T>(high.z) - 1) + stirling_tail<T>(high.z) -
                              stirling_tail<T>(low.z) - log<T>(high.product / low.product);
        loss += sum_lanes<T>(first_lanes<T>(lgamma<T>(x + 1) + x * log<T>(theta) - rising, n - j));
        store(counts + j, n - j,
              digamma_tail<T>(high.z) - digamma_tail<T>(low.z) - log_ratio + high.derivative / high.product -
                  low.derivative / low.product);
    }
    return loss;
}

template <class T>
void softplus_each(T* x, T* slopes, std::size_t n, T low, T high) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> v = load(x + j, n - j);
        const Vec<T> small = exp<T>(min(v, -v));  // exp(-|v|) cannot overflow
        store(x + j, n - j, clamp<T>(max(v, splat<T>(0)) + log1p<T>(small), low, high));
        store(slopes + j, n - j, (v > 0 ? splat<T>(1) : small) / (1 + small));
    }
}

template <class T>
void clamp_each(T* x, std::size_t n, T low, T high, T shift) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        store(x + j, n - j, min(splat(high), max(splat(low), load(x + j, n - j))) + shift);  // NaN stays NaN
    }
}
