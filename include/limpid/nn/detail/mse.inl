// The kernel of nn/mse.hpp.

/// Returns the sum of (out - target)^2, and sets delta = slope (out - target).
template <class T>
T squared_error(const T* out, const T* target, std::size_t n, T slope, T* delta) {
    Vec<T> sum{};
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> error = load(out + j, n - j) - load(target + j, n - j);
        sum += error * error;
        store(delta + j, n - j, slope * error);
    }
    return sum_lanes<T>(sum);
}
