template <class T>
[[gnu::always_inline]] inline bool any_below(Vec<T> v, T bound) {
#if LIMPID_VECTOR_BYTES == 64
    if constexpr (std::is_same_v<T, float>) return _mm512_cmp_ps_mask(v, splat(bound), _CMP_LT_OQ) != 0;
#elif LIMPID_VECTOR_BYTES == 32
    if constexpr (std::is_same_v<T, float>) return _mm256_movemask_ps(_mm256_cmp_ps(v, splat(bound), _CMP_LT_OQ)) != 0;
#endif
    T all[lanes<T>];
    store<T>(all, v);
    bool any = false;
    for (const T lane : all) any |= lane < bound;
    return any;
}

/// Offers each point of one panel to `detail::query_group` queries. A score is |p|^2 / 2 - p.q, which orders points as
/// their distance from q does. Scores stay in registers; only the few that beat a query's k-th best are looked at.
template <class T>
void scan_panel(const T* panel, std::size_t dims, std::uint32_t first_point, const T* queries, T* scores,
                std::uint32_t* found, std::size_t k) {
    using detail::panel_points, detail::query_group;
    constexpr std::size_t vectors = lanes<T> == 16 ? 2 : 1;  // as many as there are registers for
    for (std::size_t at = 0; at < panel_points; at += vectors * lanes<T>) {
        Vec<T> sums[query_group][vectors];
#pragma GCC unroll 16
        for (std::size_t i = 0; i < query_group * vectors; ++i) {
            sums[i / vectors][i % vectors] = load(panel + dims * panel_points + at + i % vectors * lanes<T>);
        }
        for (std::size_t d = 0; d < dims; ++d) {
#pragma GCC unroll 16
            for (std::size_t i = 0; i < query_group * vectors; ++i) {
                sums[i / vectors][i % vectors] -=
                    queries[i / vectors * dims + d] * load(panel + d * panel_points + at + i % vectors * lanes<T>);
            }
        }
#pragma GCC unroll 16
        for (std::size_t i = 0; i < query_group * vectors; ++i) {
            const std::size_t q = i / vectors;
            if (!any_below<T>(sums[q][i % vectors], scores[q * k + k - 1])) continue;
            T offered[lanes<T>];
            store<T>(offered, sums[q][i % vectors]);
            detail::keep_best(offered, lanes<T>, first_point + at + i % vectors * lanes<T>, scores + q * k,
                              found + q * k, k);
        }
    }
}
