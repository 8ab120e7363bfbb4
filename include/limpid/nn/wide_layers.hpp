#pragma once

// The two ends of an Mlp whose input or output has thousands of columns, such as one for each gene. They work on one
// tile of those columns at a time, so that a task can take a tile through its products, its loss and its Adam step
// while it is in the cache. Both keep a row of weights for each wide column, so a tile's weights are one Slice.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include <limpid/core/blas.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/nn/adam.hpp>
#include <limpid/nn/dense.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/parameters.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::nn {

/// The first product of an Mlp, `in W`, as a sum over tiles of the input. Wherever a tile is named, `in` is that tile.
struct WideInput {
    Slice weights;  ///< W, inputs x hidden units

    explicit WideInput(const Mlp& mlp) : weights(mlp.layers().front().weights) {}

    Tiles tiles() const { return Tiles(weights.rows); }

    /// Sets the tile's term of the product.
    template <class T>
    void forward(const Parameters<T>& parameters, Tile tile, In<T> in, Out<T> term) const {
        detail::gemm(Product::ab, in, parameters.value(weights.row_range(tile.first, tile.last)), term);
    }

    /// Sets the gradient of the tile's weights, and takes the optimiser's step on them.
    template <class T>
    void update(Parameters<T>& parameters, Tile tile, In<T> in, In<T> d_product, Adam<T>& adam) const {
        const Slice own = weights.row_range(tile.first, tile.last);
        detail::gemm(Product::atb, in, d_product, parameters.gradient(own));
        adam.update(parameters, own);
    }
};

/// A linear layer after an Mlp: out = hidden W' + b. Wherever a tile is named, `out` and `delta` are that tile.
struct WideOutput {
    Slice weights;  ///< W, outputs x hidden units
    Slice bias;     ///< b, one row

    /// Adds weights of zeros to `parameters`. With no hidden units, the layer is only its bias.
    template <class T>
    WideOutput(Parameters<T>& parameters, std::size_t hidden, std::size_t outputs)
        : weights(parameters.add(outputs, hidden)), bias(parameters.add(1, outputs)) {}

    std::size_t inputs() const { return weights.cols; }
    std::size_t outputs() const { return weights.rows; }
    Tiles tiles() const { return Tiles(outputs()); }

    /// A layer of the `chosen` outputs alone, with their weights, added to other parameters.
    template <class T>
    WideOutput copied(const Parameters<T>& from, Parameters<T>& to, std::span<const std::uint32_t> chosen) const {
        const WideOutput part(to, inputs(), chosen.size());
        for (std::size_t j = 0; j < chosen.size(); ++j) {
            std::copy_n(from.value(weights)[chosen[j]], inputs(), to.value(part.weights)[j]);
            to.value(part.bias)[0][j] = from.value(bias)[0][chosen[j]];
        }
        return part;
    }

    /// Sets `out`.
    template <class T>
    void forward(const Parameters<T>& parameters, Tile tile, In<T> hidden, Out<T> out) const {
        for (std::size_t i = 0; i < out.rows; ++i) std::copy_n(parameters.value(bias_of(tile)).data, out.cols, out[i]);
        if (inputs() > 0) detail::gemm(Product::abt, hidden, parameters.value(weights_of(tile)), out, 1);
    }

    /// From `delta` = dL/d(out), sets `d_hidden` to the tile's term of dL/d(hidden), plus keep * d_hidden.
    template <class T>
    void backward(const Parameters<T>& parameters, Tile tile, In<T> delta, Out<T> d_hidden,
                  std::type_identity_t<T> keep = 0) const {
        detail::gemm(Product::ab, delta, parameters.value(weights_of(tile)), d_hidden, keep);
    }

    /// Sets the gradients of the tile's weights and biases, and takes the optimiser's step on them, so it comes after
    /// `backward`. `penalty` adds penalty w^2 / 2 to the loss for each weight.
    template <class T>
    void update(Parameters<T>& parameters, Tile tile, In<T> hidden, In<T> delta, Adam<T>& adam,
                double penalty = 0) const {
        if (inputs() > 0) {
            detail::gemm(Product::atb, delta, hidden, parameters.gradient(weights_of(tile)));
            adam.update(parameters, weights_of(tile), penalty);
        }
        sum_rows(delta, parameters.gradient(bias_of(tile)).data);
        adam.update(parameters, bias_of(tile));
    }

private:
    Slice weights_of(Tile tile) const { return weights.row_range(tile.first, tile.last); }
    Slice bias_of(Tile tile) const { return {bias.offset + tile.first, 1, tile.width()}; }
};

}  // namespace limpid::nn
