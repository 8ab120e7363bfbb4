// The kernels of core/sparse_product.hpp, which each take one sparse row.

/// Asks the cache for so many vectors.
template <std::size_t Vectors, class T>
[[gnu::always_inline]] inline void prefetch(const T* first) {
    constexpr std::size_t cache_line = 64;
#pragma GCC unroll 8
    for (std::size_t k = 0; k < Vectors * lanes<T>; k += cache_line / sizeof(T)) __builtin_prefetch(first + k);
}

/// out[0, width) = sum_j values[j] * dense[indices[j]][0, width), for a width of at most `Vectors` vectors. The sums
/// stay in registers, and only the last vector may be partial.
template <std::size_t Vectors, class T, class Index>
[[gnu::always_inline]] inline void combine_strip(const Index* indices, const T* values, std::size_t n, const T* dense,
                                                 std::size_t stride, std::size_t width, T* out) {
    constexpr std::size_t last = (Vectors - 1) * lanes<T>;
    constexpr std::size_t lead = 8;  // entries, in whose time a row arrives from the last cache
    Vec<T> sums[Vectors] = {};
    for (std::size_t j = 0; j < n; ++j) {
        if (Vectors > 2 && j + lead < n) prefetch<Vectors>(dense + indices[j + lead] * stride);
        const T* row = dense + indices[j] * stride;
#pragma GCC unroll 8
        for (std::size_t v = 0; v + 1 < Vectors; ++v) sums[v] += values[j] * load(row + v * lanes<T>);
        sums[Vectors - 1] += values[j] * load(row + last, width - last);
    }
#pragma GCC unroll 8
    for (std::size_t v = 0; v + 1 < Vectors; ++v) store(out + v * lanes<T>, sums[v]);
    store(out + last, width - last, sums[Vectors - 1]);
}

// Strips come in few widths, since each is compiled apart. The widest fills half of AVX2's sixteen registers.
inline constexpr std::size_t wide_strip = 8;
inline constexpr std::size_t middle_strip = 6;
inline constexpr std::size_t narrow_strip = 3;

/// The vectors in the next strip, when `wanted` would cover the columns that are left.
inline std::size_t strip_vectors(std::size_t wanted) {
    if (wanted >= wide_strip) return wide_strip;
    if (wanted >= middle_strip) return middle_strip;
    return min(wanted, narrow_strip);
}

template <class T, class Index>
void combine_rows(const Index* indices, const T* values, std::size_t n, const T* dense, std::size_t stride,
                  std::size_t width, T* out) {
    std::size_t done = 0;
    while (done < width) {
        const std::size_t vectors = strip_vectors((width - done + lanes<T> - 1) / lanes<T>);
        const std::size_t strip = min(vectors * lanes<T>, width - done);
        const T* from = dense + done;
        T* to = out + done;
        if (vectors == wide_strip) combine_strip<wide_strip>(indices, values, n, from, stride, strip, to);
        if (vectors == middle_strip) combine_strip<middle_strip>(indices, values, n, from, stride, strip, to);
        if (vectors == narrow_strip) combine_strip<narrow_strip>(indices, values, n, from, stride, strip, to);
        if (vectors == 2) combine_strip<2>(indices, values, n, from, stride, strip, to);
        if (vectors == 1) combine_strip<1>(indices, values, n, from, stride, strip, to);
        done += strip;
    }
}

/// dense[indices[j]][0, width) += values[j] * row
template <class T>
void scatter_row(const std::uint32_t* indices, const T* values, std::size_t n, const T* row, std::size_t width,
                 T* dense, std::size_t stride) {
    const std::size_t whole = width - width % lanes<T>;
    for (std::size_t j = 0; j < n; ++j) {
        T* out = dense + indices[j] * stride;
        const T value = values[j];
#pragma GCC unroll 2
        for (std::size_t k = 0; k < whole; k += lanes<T>) store(out + k, load(out + k) + value * load(row + k));
        for (std::size_t k = whole; k < width; ++k) out[k] += value * row[k];
    }
}
