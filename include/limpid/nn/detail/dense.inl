// The kernels of dense.hpp, other than its matrix products.

/// x = activation(x + bias), for each row.
template <class T>
void activate(T* x, std::size_t rows, std::size_t cols, std::size_t stride, const T* bias, nn::Activation activation) {
    for (T* row = x; row < x + rows * stride; row += stride) {
        for (std::size_t j = 0; j < cols; j += lanes<T>) {
            Vec<T> v = load(row + j, cols - j) + load(bias + j, cols - j);
            if (activation == nn::Activation::relu) v = max(splat<T>(0), v);  // in this order, NaN stays NaN
            if (activation == nn::Activation::tanh) v = tanh<T>(v);
            store(row + j, cols - j, v);
        }
    }
}

/// Multiplies `delta` by the slope of ReLU or tanh where it gave `out`.
template <class T>
void through_activation(T* delta, const T* out, std::size_t n, nn::Activation activation) {
    for (std::size_t j = 0; j < n; j += lanes<T>) {
        const Vec<T> y = load(out + j, n - j);
        const Vec<T> d = load(delta + j, n - j);
        if (activation == nn::Activation::tanh) {
            store(delta + j, n - j, d * (1 - y * y));
        } else {
            store(delta + j, n - j, y > 0 ? d : splat<T>(0));
        }
    }
}

template <class T>
void sum_rows(const T* x, std::size_t rows, std::size_t cols, std::size_t stride, T* sums) {
    std::fill_n(sums, cols, T{});
    for (const T* row = x; row < x + rows * stride; row += stride) {
        for (std::size_t j = 0; j < cols; j += lanes<T>) {
            store(sums + j, cols - j, load(sums + j, cols - j) + load(row + j, cols - j));
        }
    }
}
