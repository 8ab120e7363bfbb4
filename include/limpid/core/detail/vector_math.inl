// The kernels of core/vector_math.hpp, which says what each does.

template <class T>
void exp_each(T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, exp<T>(load(x + i, n - i, 1)));
}

template <class T>
void log_each(T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, log<T>(load(x + i, n - i, 1)));
}

template <class T>
void log1p_each(T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, log1p<T>(load(x + i, n - i, 1)));
}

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

/// Lower than any score, and still finite when the largest score is taken from it.
template <class T>
inline constexpr T lowest_score = std::numeric_limits<T>::lowest() / 2;

template <class T>
[[gnu::always_inline]] inline T largest_of(const T* x, std::size_t n) {
    Vec<T> tops = splat(lowest_score<T>);
    for (std::size_t i = 0; i < n; i += lanes<T>) tops = max(tops, load(x + i, n - i, lowest_score<T>));
    T each[lanes<T>];
    store<T>(each, tops);
    T top = lowest_score<T>;
    for (const T lane : each) top = max(top, lane);
    return top;
}

template <class T>
void trimmed_softmax(T* x, std::size_t n, T least) {
    constexpr T lowest_exponent = -80;  // its exp is still a normal float
    const T top = largest_of(x, n);
    Vec<T> sum{};
    for (std::size_t i = 0; i < n; i += lanes<T>) {
        const Vec<T> power = exp<T>(max(load(x + i, n - i, lowest_score<T>) - top, splat(lowest_exponent)));
        const Vec<T> kept = power < least ? splat<T>(0) : power;
        store(x + i, n - i, kept);
        sum += kept;
    }
    const T scale = 1 / sum_lanes<T>(sum);
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, scale * load(x + i, n - i));
}
