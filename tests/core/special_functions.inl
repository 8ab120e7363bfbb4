// Array forms of the functions that the library uses only inside other kernels.

template <class T>
void tanh_each(T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, tanh<T>(load(x + i, n - i, 1)));
}

template <class T>
void lgamma_each(T* x, std::size_t n) {
    for (std::size_t i = 0; i < n; i += lanes<T>) store(x + i, n - i, lgamma<T>(load(x + i, n - i, 1)));
}
