#pragma once

// Negative binomial counts from an embedding: one hidden layer, then
//   mean = size factor * exp(linear),   dispersion = softplus(linear), or exp(one number a gene).
// detail/count_step.hpp trains it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/negative_binomial.hpp>
#include <limpid/nn/wide_layers.hpp>

namespace limpid::cardec {

/// The widths of a count model's layers.
struct CountShape {
    std::size_t inputs = 0;
    std::size_t units = 0;
    std::size_t genes = 0;
    bool cell_dispersions = false;  ///< a dispersion for each cell and gene, not one a gene
};

/// The count model of one branch's genes. Stored models hold its layers' weights in this order.
template <class T>
struct CountModel {
    nn::Parameters<T> parameters;
    nn::Mlp hidden;             ///< the embedding to hidden units
    nn::WideOutput mean;        ///< those units to log means
    nn::WideOutput dispersion;  ///< with one dispersion a gene, it has a bias and no weights

    /// All weights are 0.
    explicit CountModel(const CountShape& shape)
        : hidden(nn::Mlp::zeroed(parameters, shape.inputs, {{shape.units, nn::Activation::relu}})),
          mean(parameters, shape.units, shape.genes),
          dispersion(parameters, shape.cell_dispersions ? shape.units : 0, shape.genes) {}

    /// The model of some of another's genes.
    CountModel(const CountModel& whole, std::span<const std::uint32_t> chosen)
        : hidden(whole.hidden.copied(whole.parameters, parameters)),
          mean(whole.mean.copied(whole.parameters, parameters, chosen)),
          dispersion(whole.dispersion.copied(whole.parameters, parameters, chosen)) {}

    std::size_t genes() const { return mean.outputs(); }
    bool has_cell_dispersions() const { return dispersion.inputs() > 0; }

    /// A random start.
    void draw_weights(std::uint64_t seed) {
        Random random(seed);
        hidden.draw_weights(parameters, random);
        nn::glorot_uniform(parameters.value(mean.weights), random);
        nn::glorot_uniform(parameters.value(dispersion.weights), random);
    }

    /// Sets them for a tile of genes, from the hidden `units` of some cells.
    void log_means(nn::Tile tile, In<T> units, const double* size_factors, View<T> out) const {
        constexpr double least = 1e-5;  // the bounds of the authors' package, which apply before the size factor
        constexpr double most = 1e6;
        mean.forward(parameters, tile, units, out);
        for (std::size_t i = 0; i < out.rows; ++i) {
            nn::clamp_each(out[i], out.cols, T(std::log(least)), T(std::log(most)), T(std::log(size_factors[i])));
        }
    }

    /// Likewise; `slopes` gets their derivatives by the linear term. With one dispersion a gene every row is the same,
    /// so one row will do.
    void dispersions(nn::Tile tile, In<T> units, View<T> out, View<T> slopes) const {
        constexpr double least = 1e-4;  // the bounds of the authors' package
        constexpr double most = 1e4;
        dispersion.forward(parameters, tile, units, out);
        for (std::size_t i = 0; i < out.rows; ++i) {
            if (has_cell_dispersions()) {
                nn::softplus_each(out[i], slopes[i], out.cols, T(least), T(most));
            } else {
                nn::clamp_each(out[i], out.cols, T(std::log(least)), T(std::log(most)));
                detail::exp_each(out[i], out.cols);
                std::copy_n(out[i], out.cols, slopes[i]);
            }
        }
    }
};

}  // namespace limpid::cardec
