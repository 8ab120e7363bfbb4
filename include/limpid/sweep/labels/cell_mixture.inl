/// For the rates chi = sum_c weights[c] * parts[c], the sums over a cell's counts x of x part_c / chi and of
/// x part_c part_d / chi^2, and of x log chi.
template <class T>
sweep::MixtureSlopes mixture_slopes(const T* counts, const T* const* parts, const double* weights, std::size_t n) {
    Vec<T> first[3] = {}, second[3][3] = {}, likelihood{};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> x = load(counts + j, n - j);
        Vec<T> part[3], chi{};
        for (int c = 0; c < 3; ++c) chi += T(weights[c]) * (part[c] = load(parts[c] + j, n - j, 1));
        likelihood += x * log<T>(chi);
        for (int c = 0; c < 3; ++c) {
            first[c] += x * (part[c] /= chi);
            for (int d = 0; d <= c; ++d) second[c][d] += x * part[c] * part[d];
        }
    }
    sweep::MixtureSlopes slopes{.log_likelihood = sum_lanes<T>(likelihood)};
    for (int c = 0; c < 3; ++c) {
        slopes.first[c] = sum_lanes<T>(first[c]);
        for (int d = 0; d <= c; ++d) slopes.second[c][d] = slopes.second[d][c] = sum_lanes<T>(second[c][d]);
    }
    return slopes;
}
