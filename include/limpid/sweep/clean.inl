/// kept = x own / (own + foreign), but with no more than `limit * foreign + slack` taken away.
template <class T>
void keep_own_part(const T* counts, const T* own, const T* foreign, std::size_t n, T limit, T slack, float* kept) {
    for (std::size_t j = 0; j < n; ++j) {
        const T taken = counts[j] * (foreign[j] / (own[j] + foreign[j] + T(1e-30)));
        kept[j] = static_cast<float>(counts[j] - min(taken, limit * foreign[j] + slack));
    }
}

/// Rounds up with the chance of the fraction. The draw is a hash of the key and the gene.
inline void round_without_bias(float* values, const std::uint32_t* genes, std::size_t n, std::uint32_t key) {
    for (std::size_t j = 0; j < n; ++j) {
        std::uint32_t bits = genes[j] * 0x9e3779b9U + key;
        bits = (bits ^ bits >> 16) * 0x85ebca6bU;
        bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
        const float small = min(values[j], 0x1p24F);  // beyond this every float is whole
        const float fraction = small - static_cast<float>(static_cast<std::int32_t>(small));
        const float draw = static_cast<float>(static_cast<std::int32_t>((bits ^ bits >> 16) >> 8)) * 0x1p-24F;
        values[j] = values[j] - fraction + static_cast<float>(draw < fraction);
    }
}
