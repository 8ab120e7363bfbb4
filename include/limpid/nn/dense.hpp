#pragma once

// A fully connected layer, with its gradients written out.

#include <cstddef>
#include <type_traits>

#include <limpid/core/blas.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>
#include <limpid/nn/parameters.hpp>

namespace limpid::nn {

/// What a layer applies to each of its outputs.
enum class Activation { linear, relu, tanh };

}  // namespace limpid::nn

#define LIMPID_KERNELS <limpid/nn/detail/dense.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::nn {

/// Sets `sums` to the sum of the rows of x.
template <class T>
void sum_rows(In<T> x, T* sums) {
    LIMPID_DISPATCH(sum_rows(x.data, x.rows, x.cols, x.stride, sums));
}

/// out = activation(in W + b), one item a row. `forward` and `backward` treat rows independently, so several threads
/// may each take some; the gradients sum over them all.
struct Dense {
    Slice weights;  ///< W, inputs x outputs
    Slice bias;     ///< b, one row
    Activation activation;

    /// Adds weights of zeros to `parameters`.
    template <class T>
    Dense(Parameters<T>& parameters, std::size_t inputs, std::size_t outputs, Activation function)
        : weights(parameters.add(inputs, outputs)), bias(parameters.add(1, outputs)), activation(function) {}

    std::size_t inputs() const { return weights.rows; }
    std::size_t outputs() const { return weights.cols; }

    /// Turns the product `in W`, however the caller came by it, into the output.
    template <class T>
    void activate(const Parameters<T>& parameters, Out<T> x) const {
        LIMPID_DISPATCH(activate(x.data, x.rows, x.cols, x.stride, parameters.value(bias).data, activation));
    }

    /// Sets `out`.
    template <class T>
    void forward(const Parameters<T>& parameters, In<T> in, Out<T> out) const {
        detail::gemm(Product::ab, in, parameters.value(weights), out);
        activate(parameters, out);
    }

    /// Turns `delta` from dL/d(out) into dL/d(in W + b). Unless `d_in` is empty, sets it to dL/d(in) + keep * d_in.
    template <class T>
    void backward(const Parameters<T>& parameters, In<T> out, Out<T> delta, Out<T> d_in = {},
                  std::type_identity_t<T> keep = 0) const {
        if (activation != Activation::linear) {
            for (std::size_t i = 0; i < delta.rows; ++i) {
                LIMPID_DISPATCH(through_activation(delta[i], out[i], delta.cols, activation));
            }
        }
        if (d_in.data != nullptr) detail::gemm(Product::abt, delta, parameters.value(weights), d_in, keep);
    }

    /// Sets dL/dW from the `delta` that `backward` left.
    template <class T>
    void weight_gradient(Parameters<T>& parameters, In<T> in, In<T> delta) const {
        detail::gemm(Product::atb, in, delta, parameters.gradient(weights));
    }

    /// Sets dL/db from the same.
    template <class T>
    void bias_gradient(Parameters<T>& parameters, In<T> delta) const {
        sum_rows(delta, parameters.gradient(bias).data);
    }
};

}  // namespace limpid::nn
