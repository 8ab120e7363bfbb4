#pragma once

#include <cmath>
#include <cstddef>

#include <limpid/core/buffer.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>

namespace limpid::nn {

/// Where a matrix lies in a parameter buffer. Layers hold only these, so copying the buffer copies the network.
struct Slice {
    std::size_t offset = 0, rows = 0, cols = 0;

    std::size_t size() const { return rows * cols; }
    Slice row_range(std::size_t first, std::size_t last) const { return {offset + first * cols, last - first, cols}; }
};

/// All weights of a network in one array, and their gradients in another.
template <class T>
struct Parameters {
    Buffer<T> values;
    Buffer<T> gradients;  ///< empty until `allocate_gradients`

    /// A new matrix of zeros.
    Slice add(std::size_t rows, std::size_t cols) {
        const Slice slice{values.size(), rows, cols};
        values.resize((slice.offset + slice.size() + 15) / 16 * 16, T{});  // the next one starts on a cache line
        return slice;
    }

    void allocate_gradients() { gradients.resize(values.size(), T{}); }

    View<T> value(Slice slice) { return {values.data() + slice.offset, slice.rows, slice.cols}; }
    View<const T> value(Slice slice) const { return {values.data() + slice.offset, slice.rows, slice.cols}; }
    View<T> gradient(Slice slice) { return {gradients.data() + slice.offset, slice.rows, slice.cols}; }
};

/// Uniform on +-sqrt(6 / (inputs + outputs)) (Glorot and Bengio 2010).
template <class T>
void glorot_uniform(View<T> weights, Random& random) {
    const double limit = std::sqrt(6.0 / static_cast<double>(weights.rows + weights.cols));
    for (std::size_t i = 0; i < weights.rows; ++i) {
        for (T& weight : weights.row(i)) weight = static_cast<T>(limit * (2 * random.uniform() - 1));
    }
}

}  // namespace limpid::nn
