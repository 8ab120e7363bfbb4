/// out[0, width) = sum_j values[j] * dense[indices[j]][0, width), for a width of at most `Vectors` vectors. The sums
/// stay in registers, and only the last vector may be partial.
template <std::size_t Vectors, class T, class Index>
[[gnu::always_inline]] inline void combine_strip(const Index* indices, const T* values, std::size_t n, const T* dense,
                                                 std::size_t stride, std::size_t width, T* out) {
    constexpr std::size_t last = (Vectors - 1) * lanes<T>;
    Vec<T> sums[Vectors] = {};
    for (std::size_t j = 0; j < n; ++j) {
        const T* row = dense + indices[j] * stride;
#pragma GCC unroll 8
        for (std::size_t v = 0; v + 1 < Vectors; ++v) sums[v] += values[j] * load(row + v * lanes<T>);
        sums[Vectors - 1] += values[j] * load(row + last, width - last);
    }
#pragma GCC unroll 8
    for (std::size_t v = 0; v + 1 < Vectors; ++v) store(out + v * lanes<T>, sums[v]);
    store(out + last, width - last, sums[Vectors - 1]);
}

template <class T, class Index>
void combine_rows(const Index* indices, const T* values, std::size_t n, const T* dense, std::size_t stride,
                  std::size_t width, T* out) {
    for (std::size_t done = 0; done < width;) {
        const std::size_t wanted = (width - done + lanes<T> - 1) / lanes<T>;
        const std::size_t vectors = wanted >= 8 ? 8 : wanted >= 6 ? 6 : min(wanted, std::size_t{3});
        const std::size_t strip = min(vectors * lanes<T>, width - done);
        if (vectors == 8) combine_strip<8>(indices, values, n, dense + done, stride, strip, out + done);
        if (vectors == 6) combine_strip<6>(indices, values, n, dense + done, stride, strip, out + done);
        if (vectors == 3) combine_strip<3>(indices, values, n, dense + done, stride, strip, out + done);
        if (vectors == 2) combine_strip<2>(indices, values, n, dense + done, stride, strip, out + done);
        if (vectors == 1) combine_strip<1>(indices, values, n, dense + done, stride, strip, out + done);
        done += strip;
    }
}
