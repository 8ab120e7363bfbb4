// The kernel of expectation.hpp. It reads a table with one row for each gene, laid out as sweep::detail::GeneRow says.

using sweep::detail::GeneRow;

/// A vector's worth of genes: their shares of the type's profile and of the soup, and beta times that of the bulk.
template <class T>
struct GeneShares {
    Vec<T> p;
    Vec<T> a;
    Vec<T> beta_m;
};

// A row of floats fills 128 bits. So the rows are loaded whole, one into each 128 bits of four vectors, and each such
// 4 x 4 square is transposed. That is several times faster than gathering the columns.
#if LIMPID_VECTOR_BYTES >= 32
inline constexpr int square_side = GeneRow::width;
inline constexpr int first_halves = 0x44;   // shuffles (w, x, _, _) and (y, z, _, _) into (w, x, y, z)
inline constexpr int second_halves = 0xee;  // shuffles (_, _, w, x) and (_, _, y, z) into (w, x, y, z)

[[gnu::always_inline]] inline const float* gene_row(const float* table, std::size_t gene) {
    return table + GeneRow::start(gene);
}
#endif

#if LIMPID_VECTOR_BYTES == 64
[[gnu::always_inline]] inline GeneShares<float> transposed_rows(const float* table, const std::uint32_t* genes) {
    constexpr int squares = lanes<float> / square_side;
    constexpr __mmask16 first_square = 0x000f;
    constexpr __mmask16 all = 0xffff;
    __m512 rows[square_side];
#pragma GCC unroll square_side
    for (int i = 0; i < square_side; ++i) {
        rows[i] = _mm512_maskz_broadcast_f32x4(first_square, _mm_load_ps(gene_row(table, genes[i])));
#pragma GCC unroll square_side
        for (int square = 1; square < squares; ++square) {
            const int lane = square_side * square;
            const auto mask = static_cast<__mmask16>(first_square << lane);
            rows[i] = _mm512_mask_broadcast_f32x4(rows[i], mask, _mm_load_ps(gene_row(table, genes[lane + i])));
        }
    }
    const auto& [r0, r1, r2, r3] = rows;
    const __m512 low01 = _mm512_maskz_unpacklo_ps(all, r0, r1);
    const __m512 low23 = _mm512_maskz_unpacklo_ps(all, r2, r3);
    const __m512 high01 = _mm512_maskz_unpackhi_ps(all, r0, r1);
    const __m512 high23 = _mm512_maskz_unpackhi_ps(all, r2, r3);
    return {.p = _mm512_shuffle_ps(low01, low23, first_halves),
            .a = _mm512_shuffle_ps(low01, low23, second_halves),
            .beta_m = _mm512_shuffle_ps(high01, high23, first_halves)};
}
#elif LIMPID_VECTOR_BYTES == 32
[[gnu::always_inline]] inline GeneShares<float> transposed_rows(const float* table, const std::uint32_t* genes) {
    __m256 rows[square_side];
#pragma GCC unroll square_side
    for (int i = 0; i < square_side; ++i) {
        rows[i] = _mm256_loadu2_m128(gene_row(table, genes[square_side + i]), gene_row(table, genes[i]));
    }
    const auto& [r0, r1, r2, r3] = rows;
    const __m256 low01 = _mm256_unpacklo_ps(r0, r1);
    const __m256 low23 = _mm256_unpacklo_ps(r2, r3);
    const __m256 high01 = _mm256_unpackhi_ps(r0, r1);
    const __m256 high23 = _mm256_unpackhi_ps(r2, r3);
    return {.p = _mm256_shuffle_ps(low01, low23, first_halves),
            .a = _mm256_shuffle_ps(low01, low23, second_halves),
            .beta_m = _mm256_shuffle_ps(high01, high23, first_halves)};
}
#endif

/// The shares of a whole vector of `genes`.
template <class T>
[[gnu::always_inline]] inline GeneShares<T> gather_shares(const T* table, const std::uint32_t* genes) {
#if LIMPID_VECTOR_BYTES >= 32
    if constexpr (std::is_same_v<T, float>) return transposed_rows(table, genes);
#endif
    T p[lanes<T>];
    T a[lanes<T>];
    T beta_m[lanes<T>];
    for (std::size_t i = 0; i < lanes<T>; ++i) {
        const T* row = table + GeneRow::start(genes[i]);
        p[i] = row[GeneRow::p];
        a[i] = row[GeneRow::a];
        beta_m[i] = row[GeneRow::beta_m];
    }
    return {load<T>(p), load<T>(a), load<T>(beta_m)};
}

/// One cell's E-step. With r = x / chi, a count's own part is `weights.own * p * r`, and likewise the other two. Adds
/// `weights.credit * r` to each gene's sum in the table. `ratios` is scratch memory, a vector longer than the cell.
template <bool Likelihood, class T>
sweep::CellSums split_cell(T* table, CellArrays<T> cell, sweep::detail::CellWeights<T> weights, T* ratios) {
    constexpr std::size_t read_ahead = 256;  // entries, to hide the wait for memory
    constexpr T least_chi = T(1e-25);        // keeps r within a float's range
    const auto [genes, counts, n] = cell;
    Vec<T> by_own{};
    Vec<T> by_ambient{};
    Vec<T> by_bulk{};
    Vec<T> likelihood{};
    std::uint32_t padded_genes[lanes<T>] = {};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const std::uint32_t* these = genes + j;
        if (n - j < lanes<T>) [[unlikely]] {
            std::memcpy(padded_genes, these, (n - j) * sizeof *genes);
            these = padded_genes;
        }
        __builtin_prefetch(genes + j + read_ahead);
        __builtin_prefetch(counts + j + read_ahead);
        const GeneShares<T> shares = gather_shares<T>(table, these);
        const Vec<T> x = load(counts + j, n - j);
        const Vec<T> chi = max(weights.own * shares.p + weights.ambient * shares.a + shares.beta_m, splat(least_chi));
        const Vec<T> r = x / chi;
        by_own += r * shares.p;
        by_ambient += r * shares.a;
        by_bulk += r * shares.beta_m;
        if constexpr (Likelihood) likelihood += x * log<T>(chi);
        store<T>(ratios + j, weights.credit * r);
        // The sums lag by a vector: its rows are still in the nearest cache, and its division has finished by now.
        if (j == 0) continue;
#pragma GCC unroll 16
        for (std::size_t i = j - lanes<T>; i < j; ++i) table[GeneRow::start(genes[i]) + GeneRow::sum] += ratios[i];
    }
    const std::size_t last_vector = n == 0 ? 0 : (n - 1) / lanes<T> * lanes<T>;
    for (std::size_t i = last_vector; i < n; ++i) table[GeneRow::start(genes[i]) + GeneRow::sum] += ratios[i];
    return {.own = weights.own * sum_lanes<T>(by_own),
            .ambient = weights.ambient * sum_lanes<T>(by_ambient),
            .bulk = sum_lanes<T>(by_bulk),
            .log_likelihood = sum_lanes<T>(likelihood)};
}
