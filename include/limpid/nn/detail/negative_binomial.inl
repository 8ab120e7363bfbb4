// The kernels of nn/negative_binomial.hpp, which has the formulas.

/// Writes to `out` the columns of the vector that starts at `first` whose count is above zero, and returns how many.
template <class T>
[[gnu::always_inline]] inline std::size_t list_nonzero(const T* counts, std::size_t first, std::size_t left,
                                                       std::uint32_t* out) {
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) {
        const __mmask16 above = _mm512_cmp_ps_mask(load(counts + first, left), splat<T>(0), _CMP_GT_OQ);
        const Vec<std::int32_t> columns = load(lane_numbers) + static_cast<std::int32_t>(first);
        _mm512_storeu_si512(out, _mm512_maskz_compress_epi32(above, __builtin_bit_cast(__m512i, columns)));
        return __builtin_popcount(above);
    }
#endif
    // Without a branch: write every column, and advance only past those kept.
    std::size_t found = 0;
    for (std::size_t column = first; column < first + min(left, lanes<T>); ++column) {
        out[found] = static_cast<std::uint32_t>(column);
        found += counts[column] > 0;
    }
    return found;
}

/// The terms that every count has. It also lists the columns of the counts above zero in `nonzero`.
template <class T>
T nb_row(const T* counts, const T* log_means, const T* dispersions, std::size_t n, T scale, T* d_log_means,
         T* d_dispersions, std::uint32_t* nonzero, std::size_t& n_nonzero) {
    constexpr T largest_log_mean = 40;  // beyond any count, and far from overflowing a float
    Vec<T> loss{};
    std::size_t found = 0;
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const std::size_t left = n - j;
        const Vec<T> x = load(counts + j, left);
        const Vec<T> theta = load(dispersions + j, left, 1);
        const Vec<T> unbounded = load(log_means + j, left);
        const Vec<T> log_mean = clamp<T>(unbounded, -largest_log_mean, largest_log_mean);
        const Vec<T> mean = exp<T>(log_mean);
        const Vec<T> log_ratio = log1p<T>(mean / theta);
        const Vec<T> pull = (mean - x) / (theta + mean);
        // The last term carries a NaN, which the clamp drops, into the loss.
        loss += first_lanes<T>((theta + x) * log_ratio - x * log_mean + unbounded * 0, left);
        store(d_log_means + j, left, scale * theta * pull);
        store(d_dispersions + j, left, load(d_dispersions + j, left) + scale * (log_ratio - pull));
        found += list_nonzero(counts, j, left, nonzero + found);
    }
    n_nonzero = found;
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
