#pragma once

// The wide layers are trained by tiles of genes: one task takes a tile through its products, its loss and its Adam
// step while it is in the cache. Tiles depend on the number of genes alone, so results do not depend on the threads.

#include <algorithm>
#include <cstddef>
#include <vector>

#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/adam.hpp>
#include <limpid/nn/dense.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::cardec {

/// Rows of a minibatch that one task takes through the narrow layers.
inline constexpr std::size_t row_block = 32;

struct Tiles {
    std::size_t genes = 0;

    std::size_t width() const { return 128 * detail::ceil_div(genes + 1, 128 * 64); }
    std::size_t size() const { return detail::ceil_div(genes, width()); }
    std::size_t first(std::size_t tile) const { return tile * width(); }
    std::size_t last(std::size_t tile) const { return std::min(genes, (tile + 1) * width()); }
};

/// One product of rows x width for each tile, to be added up.
template <class T>
class Partials {
public:
    void resize(std::size_t tiles, std::size_t rows, std::size_t width) {
        tiles_ = tiles, rows_ = rows, width_ = width;
        values_.resize(tiles * rows * width);
    }
    View<T> operator[](std::size_t tile) { return {values_.data() + tile * rows_ * width_, rows_, width_}; }

    /// `out` has no gaps between its rows.
    void add_up(std::size_t first_row, View<T> out) {
        fill(out, 0);
        for (std::size_t tile = 0; tile < tiles_; ++tile)
            detail::add_scaled(out.data, 1, (*this)[tile][first_row], out.rows * width_);
    }

private:
    Buffer<T> values_;
    std::size_t tiles_ = 0, rows_ = 0, width_ = 0;
};

/// A linear layer from hidden units to genes, whose weights lie gene by gene.
struct GeneLayer {
    nn::Slice weights, bias;

    GeneLayer() = default;
    template <class T>
    GeneLayer(nn::Parameters<T>& parameters, std::size_t hidden, std::size_t genes)
        : weights(parameters.add(genes, hidden)), bias(parameters.add(1, genes)) {}

    /// The outputs for the genes from `first` on.
    template <class T>
    void forward(const nn::Parameters<T>& parameters, In<T> hidden, std::size_t first, View<T> out) const {
        for (std::size_t i = 0; i < out.rows; ++i) std::copy_n(parameters.value(bias).data + first, out.cols, out[i]);
        detail::gemm(Product::abt, hidden, parameters.value(weights.row_range(first, first + out.cols)), out, 1);
    }

    /// Sets those genes' gradients, and `d_hidden` to their share of it plus `keep` times itself. Given an optimiser,
    /// updates them.
    template <class T>
    void backward(nn::Parameters<T>& parameters, In<T> hidden, std::size_t first, In<T> delta, View<T> d_hidden, T keep,
                  nn::Adam<T>* adam, double penalty = 0) const {
        const nn::Slice tile = weights.row_range(first, first + delta.cols),
                        tile_bias{bias.offset + first, 1, delta.cols};
        detail::gemm(Product::ab, delta, parameters.value(tile), d_hidden, keep);
        detail::gemm(Product::atb, delta, hidden, parameters.gradient(tile));
        nn::sum_rows(delta, parameters.gradient(tile_bias).data);
        if (adam == nullptr) return;
        adam->update(parameters, tile, penalty);
        adam->update(parameters, tile_bias);
    }
};

template <class T>
void update(nn::Parameters<T>& parameters, const nn::Dense& layer, nn::Adam<T>* adam) {
    if (adam != nullptr) adam->update(parameters, layer.weights), adam->update(parameters, layer.bias);
}

/// Least squares of targets on `hidden` and a constant, with `ridge` on the weights. `cross(H)` returns targets' H for
/// the centred hidden units, so the targets need never be dense; `means` are theirs.
template <class T, class Cross>
void fit_least_squares(nn::Parameters<T>& parameters, const GeneLayer& layer, Matrix<T> hidden, const Cross& cross,
                       const std::vector<T>& means, double ridge) {
    const std::vector<T> hidden_means = centre_columns(view(hidden));
    const Matrix<T> weights = multiply<T>(Product::ab, cross(hidden),
                                          detail::ridge_inverse(multiply<T>(Product::atb, hidden, hidden), ridge));
    detail::copy<T>(weights, parameters.value(layer.weights));
    for (std::size_t g = 0; g < means.size(); ++g)
        parameters.value(layer.bias).data[g] =
            means[g] - detail::dot(view(weights)[g], hidden_means.data(), hidden_means.size());
}

}  // namespace limpid::cardec
