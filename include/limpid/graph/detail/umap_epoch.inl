// One step of UMAP's descent, for many points at once.

/// Moves each of n points towards or away from another, down the gradient of UMAP's cross-entropy. Points at squared
/// distance d2 are alike with weight 1 / (1 + a d2^b), so a point moves by the difference of the two places times
///     pull  -2 a b d2^(b - 1) / (1 + a d2^b)        push  2 b / ((softening + d2) (1 + a d2^b))
template <detail::UmapForce force>
void umap_step(detail::UmapPlaces& own, const detail::UmapPlaces& other, std::size_t n, float rate) {
    constexpr float a = 0.9922F;  // UMAP's a and b for a least distance of 0.3 and a spread of 1
    constexpr float b = 1.1122F;
    constexpr float softening = 0.001F;  // as in the original: it bounds the push between close points
    constexpr float longest_move = 4;    // as in the original, in each coordinate
    constexpr float least_d2 = 1e-12F;   // keeps the logarithm finite where the two coincide
    for (std::size_t i = 0; i < n; i += lanes<float>) {
        const std::size_t left = n - i;
        const Vec<float> x = load(own.x + i, left);
        const Vec<float> y = load(own.y + i, left);
        const Vec<float> dx = x - load(other.x + i, left);
        const Vec<float> dy = y - load(other.y + i, left);
        const Vec<float> d2 = dx * dx + dy * dy + least_d2;
        const Vec<float> power = a * exp<float>(b * log<float>(d2));
        Vec<float> slope;
        if constexpr (force == detail::UmapForce::pull) {
            slope = -2 * b * power / (d2 * (1 + power));
        } else {
            slope = 2 * b / ((softening + d2) * (1 + power));
        }
        store(own.x + i, left, x + rate * clamp<float>(slope * dx, -longest_move, longest_move));
        store(own.y + i, left, y + rate * clamp<float>(slope * dy, -longest_move, longest_move));
    }
}
