template <class T>
void adam_update(T* values, const T* gradients, T* first, T* second, std::size_t n, nn::AdamStep<T> step) {
    constexpr T tiny = T(1e-30);  // the moments of a dead unit would decay into denormals, which are slow
    for (std::size_t i = 0; i < n; i += lanes<T>) {
        const Vec<T> w = load(values + i, n - i), g = load(gradients + i, n - i) + step.penalty * w;
        Vec<T> m = step.beta1 * load(first + i, n - i) + (1 - step.beta1) * g;
        m = max(m, -m) < tiny ? splat<T>(0) : m;
        const Vec<T> v = max(splat(tiny), step.beta2 * load(second + i, n - i) + (1 - step.beta2) * g * g);
        store(first + i, n - i, m);
        store(second + i, n - i, v);
        store(values + i, n - i, w - step.rate * m / (sqrt<T>(v) + step.epsilon));
    }
}
