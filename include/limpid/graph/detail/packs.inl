// The kernel of the exact search for neighbours; packs.hpp describes its data.

/// Whether any lane is under `bound`.
template <class T>
[[gnu::always_inline]] inline bool any_below(Vec<T> v, T bound) {
#if LIMPID_VECTOR_BYTES >= 32
    if constexpr (std::is_same_v<T, float>) {
        constexpr int less_than = _CMP_LT_OQ;
#if LIMPID_VECTOR_BYTES == 64
        return _mm512_cmp_ps_mask(v, splat(bound), less_than) != 0;
#else
        return _mm256_movemask_ps(_mm256_cmp_ps(v, splat(bound), less_than)) != 0;
#endif
    }
#endif
    T all[lanes<T>];
    store<T>(all, v);
    bool any = false;
    for (const T lane : all) any |= lane < bound;
    return any;
}

/// Scores `Vectors` vectors of a pack's points, from the one at `columns`, for a group of queries. The loops over
/// queries and vectors are unrolled so that the scores stay in registers; only those that enter a list leave them.
template <std::size_t Vectors, class T>
[[gnu::always_inline]] inline void scan_columns(const T* columns, std::size_t first_point, const T* queries,
                                                std::size_t dims, const detail::Shortlists<T>& lists) {
    constexpr std::size_t stride = detail::points_per_pack;
    const T* half_norms = columns + dims * stride;
    Vec<T> scores[detail::queries_per_group][Vectors];
#pragma GCC unroll 8
    for (std::size_t q = 0; q < detail::queries_per_group; ++q) {
#pragma GCC unroll 2
        for (std::size_t v = 0; v < Vectors; ++v) scores[q][v] = load(half_norms + v * lanes<T>);
    }
    for (std::size_t d = 0; d < dims; ++d) {
#pragma GCC unroll 8
        for (std::size_t q = 0; q < detail::queries_per_group; ++q) {
#pragma GCC unroll 2
            for (std::size_t v = 0; v < Vectors; ++v) {
                scores[q][v] -= queries[q * dims + d] * load(columns + d * stride + v * lanes<T>);
            }
        }
    }
#pragma GCC unroll 8
    for (std::size_t q = 0; q < detail::queries_per_group; ++q) {
#pragma GCC unroll 2
        for (std::size_t v = 0; v < Vectors; ++v) {
            if (!any_below<T>(scores[q][v], lists.worst_score(q))) continue;
            T offered[lanes<T>];
            store<T>(offered, scores[q][v]);
            detail::offer_points(offered, lanes<T>, first_point + v * lanes<T>, lists.from(q));
        }
    }
}

/// Offers each point of a pack to a group of queries, which lie one after another with `dims` coordinates each.
template <class T>
void scan_pack(const T* pack, std::size_t first_point, const T* queries, std::size_t dims,
               const detail::Shortlists<T>& lists) {
    constexpr std::size_t vectors = lanes<T> == 16 ? 2 : 1;  // AVX-512 has the registers for two scores a query
    for (std::size_t column = 0; column < detail::points_per_pack; column += vectors * lanes<T>) {
        scan_columns<vectors>(pack + column, first_point + column, queries, dims, lists);
    }
}
