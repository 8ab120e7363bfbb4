#pragma once

// The warm start: a branch begins as the linear map onto principal axes and back. A ReLU layer passes a value v through
// a pair of units, since relu(v) - relu(-v) = v; value d takes units 2 d and 2 d + 1. Any further units keep their
// random input weights and get output weights of 0, so that they are heard once training needs them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec::detail {

/// Hidden units that pass so many values on unchanged.
constexpr std::size_t units_to_pass(std::size_t values) { return 2 * values; }

/// The map that a branch starts as.
template <class T>
struct WeightedAxes {
    View<const T> axes;      ///< genes x dimensions
    std::vector<T> weights;  ///< each component is multiplied by its own on the way in, and divided on the way out
};

/// In a row that has a weight for each unit, sets those of a pair.
template <class T>
void set_pair(T* row, std::size_t pair, T weight) {
    row[2 * pair] = weight;
    row[2 * pair + 1] = -weight;
}

template <class T>
void start_encoder(const nn::Mlp& encoder, const WeightedAxes<T>& start, nn::Parameters<T>& parameters) {
    const View<T> from_genes = parameters.value(encoder.layers().front().weights);
    const View<T> to_embedding = parameters.value(encoder.layers().back().weights);
    fill(to_embedding, 0);
    for (std::size_t d = 0; d < start.axes.cols; ++d) {
        for (std::size_t g = 0; g < start.axes.rows; ++g) set_pair(from_genes[g], d, start.axes[g][d]);
        to_embedding[2 * d][d] = start.weights[d];
        to_embedding[2 * d + 1][d] = -start.weights[d];
    }
}

/// The hidden units pass on all the embedding that they read. The output hears the branch's own, which comes last.
template <class T>
void start_decoder(const Branch& branch, const WeightedAxes<T>& start, nn::Parameters<T>& parameters) {
    const View<T> from_embedding = parameters.value(branch.decoder.layers().front().weights);
    const std::size_t inputs = branch.decoder.inputs();
    fill(from_embedding.col_range(0, units_to_pass(inputs)), 0);
    for (std::size_t d = 0; d < inputs; ++d) set_pair(from_embedding[d], d, T{1});

    const View<T> to_genes = parameters.value(branch.output.weights);
    const std::size_t first_own = inputs - start.axes.cols;
    fill(to_genes, 0);
    for (std::size_t d = 0; d < start.axes.cols; ++d) {
        if (start.weights[d] <= 0) continue;  // a component beyond the rank of the data
        for (std::size_t g = 0; g < start.axes.rows; ++g) {
            set_pair(to_genes[g], first_own + d, start.axes[g][d] / start.weights[d]);
        }
    }
}

template <class T>
void scale_all(View<T> weights, double factor) {
    for (std::size_t i = 0; i < weights.rows; ++i) {
        for (T& weight : weights.row(i)) weight *= static_cast<T>(factor);
    }
}

/// Adam moves every weight by about its rate, which is much for the wide layers' small weights and little for the
/// narrow layers' large ones. A ReLU between two layers lets a factor pass from one to the other, and that evens them
/// out.
template <class T>
void balance(const Branch& branch, nn::Parameters<T>& parameters) {
    constexpr double factor = 2.5;  // trades new genes heard against a new mix of the components
    scale_all(parameters.value(branch.encoder.layers().front().weights), factor);
    scale_all(parameters.value(branch.encoder.layers().back().weights), 1 / factor);
    scale_all(parameters.value(branch.decoder.layers().front().weights), 1 / factor);
    scale_all(parameters.value(branch.output.weights), factor);
}

/// The number of directions that the signal in centred principal components fills, (sum v)^2 / sum v^2, for their
/// variances v above the least.
template <class T>
double signal_dimensions(const Matrix<T>& scores) {
    const std::vector<double> squares = vector_of(xt::sum(xt::square(xt::cast<double>(scores)), {0}));
    const std::vector<double> signal = vector_of(as_array(squares) - std::ranges::min(squares));
    const double spread = dot(signal.data(), signal.data(), signal.size());
    return spread > 0 ? std::pow(sum_of(signal.data(), signal.size()), 2) / spread : 1;
}

/// Squashes the HVG embedding, in which a typical cell has the length `radius`; the decoder makes up for that. Among
/// many directions a cell's length tells mostly of its quality, but along a single one it is the signal itself. So the
/// squash grows with the directions that the `scores` fill.
template <class T>
void add_squash(Autoencoder<T>& net, double radius, const Matrix<T>& scores) {
    constexpr double strongest = 4;  // at that length, where the embedding is by then nearly a sphere
    const double strength = std::clamp(signal_dimensions(scores) - 1, 0.0, strongest);
    Branch& branch = net.branches[hvg];
    branch.squash.strength = strength / (radius * radius);
    scale_all(net.parameters.value(branch.decoder.layers().front().weights), std::sqrt(1 + strength));
}

template <class T>
void start_as_pca(Autoencoder<T>& net, std::size_t branch, const WeightedAxes<T>& start, std::uint64_t seed) {
    constexpr double spare_scale = 0.3;  // so that the further units start as faint noise
    net.draw_weights(branch, seed);
    scale_all(net.parameters.value(net.branches[branch].input().weights), spare_scale);
    start_encoder(net.branches[branch].encoder, start, net.parameters);
    start_decoder(net.branches[branch], start, net.parameters);
    balance(net.branches[branch], net.parameters);
}

}  // namespace limpid::cardec::detail
