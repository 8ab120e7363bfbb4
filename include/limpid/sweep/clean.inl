// The kernels of clean.hpp.

/// Turns `own` from each count's own part of chi into its own molecules, x own / (own + foreign), but takes no more
/// than `limit * foreign + slack` away.
template <class T>
void keep_own_part(const T* counts, T* own, const T* foreign, std::size_t n, T limit, T slack) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> x = load(counts + j, n - j);
        const Vec<T> other = load(foreign + j, n - j);
        const Vec<T> taken = x * (other / (load(own + j, n - j) + other + T(sweep::detail::tiny_float)));
        store(own + j, n - j, x - min(taken, limit * other + slack));
    }
}

/// A number in [0, 1) for each gene that depends only on it and the key: MurmurHash3's finaliser, of a Weyl sequence.
[[gnu::always_inline]] inline Vec<float> uniform_draws(Vec<std::uint32_t> genes, std::uint32_t key) {
    constexpr std::uint32_t increment = 0x9e3779b9U;  // 2^32 over the golden ratio
    constexpr std::uint32_t multipliers[] = {0x85ebca6bU, 0xc2b2ae35U};
    constexpr int shifts[] = {16, 13, 16};
    Vec<std::uint32_t> bits = genes * increment + key;
    bits = (bits ^ (bits >> shifts[0])) * multipliers[0];
    bits = (bits ^ (bits >> shifts[1])) * multipliers[1];
    bits ^= bits >> shifts[2];
    // As the fraction of a float whose sign and exponent are those of 1, the top bits give a number in [1, 2).
    constexpr int sign_and_exponent = 9;
    constexpr std::uint32_t bits_of_one = 0x3f800000U;
    return __builtin_bit_cast(Vec<float>, (bits >> sign_and_exponent) | bits_of_one) - 1;
}

/// Rounds each value up with the chance of its fraction, and otherwise down.
template <class T>
void round_without_bias(T* values, const std::uint32_t* genes, std::size_t n, std::uint32_t key) {
    static_assert(std::is_same_v<T, float>);
    constexpr T all_whole_from = 0x1p23F;  // so adding it rounds a smaller float to a whole number
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> draw = uniform_draws(load(genes + j, n - j), key);
        const Vec<T> x = load(values + j, n - j);
        const Vec<T> nearest = x + all_whole_from - all_whole_from;
        const Vec<T> below = nearest > x ? nearest - 1 : nearest;
        const Vec<T> rounded = draw < x - below ? below + 1 : below;
        store(values + j, n - j, x >= all_whole_from ? x : rounded);
    }
}
