/// own = x own / (own + foreign), but with no more than `limit * foreign + slack` taken away.
template <class T>
void keep_own_part(const T* counts, T* own, const T* foreign, std::size_t n, T limit, T slack) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> x = load(counts + j, n - j), other = load(foreign + j, n - j);
        const Vec<T> taken = x * (other / (load(own + j, n - j) + other + T(1e-30)));
        store(own + j, n - j, x - min(taken, limit * other + slack));
    }
}

/// Rounds up with the chance of the fraction. The draw is a hash of the key and the gene.
template <class T>
void round_without_bias(T* values, const std::uint32_t* genes, std::size_t n, std::uint32_t key) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        Vec<std::uint32_t> bits = load(genes + j, n - j) * 0x9e3779b9U + key;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        const Vec<T> draw = __builtin_bit_cast(Vec<T>, (bits ^ bits >> 16) >> 9 | 0x3f800000U) - 1;
        const Vec<T> x = load(values + j, n - j), nearest = x + 0x1p23F - 0x1p23F,
                     below = nearest > x ? nearest - 1 : nearest;
        store(values + j, n - j, x >= 0x1p23F ? x : draw < x - below ? below + 1 : below);  // a larger float is whole
    }
}
