/// Moves each of n points towards or away from another, down the gradient of UMAP's cross-entropy:
///     pull  -2 a b d2^(b - 1) / (1 + a d2^b)        push  2 b / ((0.001 + d2) (1 + a d2^b))
/// times the difference of the two places, clipped to 4 in each coordinate.
template <bool pull>
void umap_step(float* x, float* y, const float* other_x, const float* other_y, std::size_t n, float rate) {
    constexpr float a = limpid::detail::umap_a, b = limpid::detail::umap_b;
    for (std::size_t i = 0; i < n; i += lanes<float>) {
        const Vec<float> own_x = load(x + i, n - i), own_y = load(y + i, n - i);
        const Vec<float> dx = own_x - load(other_x + i, n - i), dy = own_y - load(other_y + i, n - i);
        const Vec<float> d2 = dx * dx + dy * dy + 1e-12F, power = a * exp<float>(b * log<float>(d2));
        const Vec<float> slope = pull ? -2 * b * power / (d2 * (1 + power)) : 2 * b / ((0.001F + d2) * (1 + power));
        store(x + i, n - i, own_x + rate * clamp<float>(slope * dx, -4, 4));
        store(y + i, n - i, own_y + rate * clamp<float>(slope * dy, -4, 4));
    }
}
