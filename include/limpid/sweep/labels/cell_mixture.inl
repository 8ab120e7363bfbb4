// The kernel of cell_mixture.hpp.

/// The slopes of a blend at those weights, over a cell's n counts.
template <class T>
sweep::detail::BlendSlopes blend_slopes(const T* counts, const T* const* parts, const double* weights, std::size_t n) {
    using sweep::detail::blend_parts;
    Vec<T> first[blend_parts] = {};
    Vec<T> second[blend_parts][blend_parts] = {};
    Vec<T> likelihood{};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> x = load(counts + j, n - j);
        Vec<T> part[blend_parts];
        Vec<T> chi{};
        for (int c = 0; c < blend_parts; ++c) {
            part[c] = load(parts[c] + j, n - j, /*pad=*/1);
            chi += T(weights[c]) * part[c];
        }
        likelihood += x * log<T>(chi);
        for (int c = 0; c < blend_parts; ++c) {
            part[c] /= chi;
            first[c] += x * part[c];
            for (int d = 0; d <= c; ++d) second[c][d] += x * part[c] * part[d];
        }
    }
    sweep::detail::BlendSlopes slopes{.log_likelihood = sum_lanes<T>(likelihood)};
    for (int c = 0; c < blend_parts; ++c) {
        slopes.first[c] = sum_lanes<T>(first[c]);
        for (int d = 0; d <= c; ++d) {
            slopes.second[c][d] = sum_lanes<T>(second[c][d]);
            slopes.second[d][c] = slopes.second[c][d];
        }
    }
    return slopes;
}
