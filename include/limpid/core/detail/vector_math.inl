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

template <class T>
void trimmed_softmax(T* x, std::size_t n, T least) {
    constexpr T lowest = std::numeric_limits<T>::lowest() / 2;
    Vec<T> tops = splat(lowest), sum{};
    for (std::size_t i = 0; i < n; i += lanes<T>) tops = max(tops, load(x + i, n - i, lowest));
    T each[lanes<T>], top = lowest;
    store<T>(each, tops);
    for (const T lane : each) top = max(top, lane);
    for (std::size_t i = 0; i < n; i += lanes<T>) {
        const Vec<T> power = exp<T>(max(load(x + i, n - i, lowest) - top, splat(T(-80)))),
                     kept = power < least ? splat<T>(0) : power;
        store(x + i, n - i, kept);
        sum += kept;
    }
    const T scale = 1 / sum_lanes<T>(sum);
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, scale * load(x + i, n - i));
}
