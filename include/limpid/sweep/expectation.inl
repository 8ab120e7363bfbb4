/// The first three numbers of a vector's worth of the table's rows.
template <class T>
[[gnu::always_inline]] inline void gather_rows(const T* table, const std::uint32_t* genes, Vec<T>& p, Vec<T>& a,
                                               Vec<T>& m) {
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) {  // a transposition of whole rows is several times faster than gathers
        __m512 rows[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i) {
            rows[i] = _mm512_maskz_broadcast_f32x4(0x000f, _mm_load_ps(table + 4 * std::size_t{genes[i]}));
#pragma GCC unroll 3
            for (int quarter = 1; quarter < 4; ++quarter) {
                rows[i] = _mm512_mask_broadcast_f32x4(rows[i], static_cast<__mmask16>(15 << 4 * quarter),
                                                      _mm_load_ps(table + 4 * std::size_t{genes[i + 4 * quarter]}));
            }
        }
        const __m512 low01 = _mm512_maskz_unpacklo_ps(0xffff, rows[0], rows[1]),
                     low23 = _mm512_maskz_unpacklo_ps(0xffff, rows[2], rows[3]);
        p = _mm512_shuffle_ps(low01, low23, 0x44);
        a = _mm512_shuffle_ps(low01, low23, 0xee);
        m = _mm512_shuffle_ps(_mm512_maskz_unpackhi_ps(0xffff, rows[0], rows[1]),
                              _mm512_maskz_unpackhi_ps(0xffff, rows[2], rows[3]), 0x44);
        return;
    }
#elif LIMPID_VECTOR_BYTES == 32
    if constexpr (std::is_same_v<T, float>) {
        __m256 rows[4];
#pragma GCC unroll 4
        for (int i = 0; i < 4; ++i)
            rows[i] = _mm256_loadu2_m128(table + 4 * std::size_t{genes[i + 4]}, table + 4 * std::size_t{genes[i]});
        const __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]), low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
        p = _mm256_shuffle_ps(low01, low23, 0x44);
        a = _mm256_shuffle_ps(low01, low23, 0xee);
        m = _mm256_shuffle_ps(_mm256_unpackhi_ps(rows[0], rows[1]), _mm256_unpackhi_ps(rows[2], rows[3]), 0x44);
        return;
    }
#endif
    T columns[3][lanes<T>];
    for (std::size_t i = 0; i < 3 * lanes<T>; ++i) columns[i % 3][i / 3] = table[4 * std::size_t{genes[i / 3]} + i % 3];
    p = load<T>(columns[0]), a = load<T>(columns[1]), m = load<T>(columns[2]);
}

/// One cell's E-step. Each row of `table` is a gene's {p, a, beta m, sum}; with r = x / chi, `credit * r` is added to
/// the last.
template <bool Likelihood, class T>
sweep::CellSums split_cell(T* table, const std::uint32_t* genes, const T* counts, std::size_t n, T own, T ambient,
                           T credit, T* ratios) {
    Vec<T> by_own{}, by_ambient{}, by_bulk{}, likelihood{};
    std::uint32_t last_genes[lanes<T>] = {};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const std::uint32_t* these = genes + j;
        if (n - j < lanes<T>) [[unlikely]] {
            std::memcpy(last_genes, these, (n - j) * sizeof *genes);
            these = last_genes;
        }
        __builtin_prefetch(genes + j + 256);
        __builtin_prefetch(counts + j + 256);
        Vec<T> p, a, m;
        gather_rows<T>(table, these, p, a, m);
        const Vec<T> x = load(counts + j, n - j), chi = max(own * p + ambient * a + m, splat(T(1e-25))), r = x / chi;
        by_own += r * p, by_ambient += r * a, by_bulk += r * m;
        if constexpr (Likelihood) likelihood += x * log<T>(chi);
        store<T>(ratios + j, credit * r);
        // The rows of the vector before are still in the nearest cache, and its division has finished by now.
        if (j == 0) continue;
#pragma GCC unroll 16
        for (std::size_t i = j - lanes<T>; i < j; ++i) table[4 * std::size_t{genes[i]} + 3] += ratios[i];
    }
    for (std::size_t j = (max(n, std::size_t{1}) - 1) / lanes<T> * lanes<T>; j < n; ++j)
        table[4 * std::size_t{genes[j]} + 3] += ratios[j];
    return {own * sum_lanes<T>(by_own), ambient * sum_lanes<T>(by_ambient), sum_lanes<T>(by_bulk),
            sum_lanes<T>(likelihood)};
}
