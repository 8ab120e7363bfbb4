// The kernel of nn/adam.hpp, which has the formula.

template <class T>
void adam_update(T* values, const T* gradients, T* first, T* second, std::size_t n, nn::detail::AdamStep<T> step) {
    constexpr T tiny = T(1e-30);  // the moments of a dead unit would decay into denormals, which are slow
    for (std::size_t i = 0; i < n; i += lanes<T>) {
        const std::size_t left = n - i;
        const Vec<T> w = load(values + i, left);
        const Vec<T> g = load(gradients + i, left) + step.penalty * w;
        const Vec<T> mean = step.beta1 * load(first + i, left) + (1 - step.beta1) * g;
        const Vec<T> m = max(mean, -mean) < tiny ? splat<T>(0) : mean;
        const Vec<T> v = max(splat(tiny), step.beta2 * load(second + i, left) + (1 - step.beta2) * g * g);
        store(first + i, left, m);
        store(second + i, left, v);
        store(values + i, left, w - step.rate * m / (sqrt<T>(v) + step.epsilon));
    }
}
