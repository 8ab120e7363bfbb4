#define LIMPID_ELEMENTWISE(function)                                                                           \
    template <class T>                                                                                         \
    void function##_each(T* x, std::size_t n) {                                                                \
        for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, function<T>(load(x + i, n - i, 1))); \
    }
LIMPID_ELEMENTWISE(exp)
LIMPID_ELEMENTWISE(log)
LIMPID_ELEMENTWISE(log1p)
LIMPID_ELEMENTWISE(tanh)
LIMPID_ELEMENTWISE(lgamma)
LIMPID_ELEMENTWISE(digamma)
#undef LIMPID_ELEMENTWISE

template <class T>
T dot(const T* a, const T* b, std::size_t n) {
    Vec<T> sum{};
    for (std::size_t i = 0; i < n; i += lanes<T>) sum += load(a + i, n - i) * load(b + i, n - i);
    return sum_lanes<T>(sum);
}

template <class T>
T squared_distance(const T* a, const T* b, std::size_t n) {
    Vec<T> sum{};
    for (std::size_t i = 0; i < n; i += lanes<T>) {
        const Vec<T> difference = load(a + i, n - i) - load(b + i, n - i);
        sum += difference * difference;
    }
    return sum_lanes<T>(sum);
}

template <class T>
void add_scaled(T* y, T scale, const T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(y + i, n - i, load(y + i, n - i) + scale * load(x + i, n - i));
}

template <class T>
double sum_of(const T* x, std::size_t n) {
    constexpr std::size_t run = 64 * lanes<T>;  // short enough that single precision loses little
    double total = 0;
    for (std::size_t first = 0; first < n; first += run) {
        Vec<T> sum{};
        for (std::size_t i = first; i < min(n, first + run); i += lanes<T>) sum += load(x + i, n - i);
        total += sum_lanes<T>(sum);
    }
    return total;
}
