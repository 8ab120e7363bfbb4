#pragma once

// CarDEC's branching autoencoder. Each branch is genes -> hidden (ReLU) -> embedding (tanh) -> hidden (ReLU) -> genes.
// The second branch's decoder reads both embeddings, and the clustering layer only the first.

#include <array>
#include <cstddef>
#include <cstdint>

#include <limpid/cardec/gene_layer.hpp>
#include <limpid/nn/clustering_layer.hpp>

namespace limpid::cardec {

inline constexpr std::size_t hvg = 0, lvg = 1;

struct Branch {
    nn::Dense encode, embed, decode;
    GeneLayer output;

    std::size_t genes() const { return encode.inputs(); }
};

struct AutoencoderShape {
    std::array<std::size_t, 2> genes{};  ///< no LVGs make a single branch
    std::array<std::size_t, 2> encoder_hidden{}, decoder_hidden{};
    std::size_t dimensions = 0;
};

template <class T>
struct Autoencoder {
    AutoencoderShape shape;
    nn::Parameters<T> parameters;
    std::array<Branch, 2> branches;
    nn::ClusteringLayer clustering;

    Autoencoder() = default;
    /// All weights are 0.
    explicit Autoencoder(const AutoencoderShape& given) : shape(given) {
        using nn::Activation;
        for (std::size_t b = 0; b < n_branches(); ++b) {
            branches[b] = {{parameters, shape.genes[b], shape.encoder_hidden[b], Activation::relu},
                           {parameters, shape.encoder_hidden[b], shape.dimensions, Activation::tanh},
                           {parameters, (b + 1) * shape.dimensions, shape.decoder_hidden[b], Activation::relu},
                           {parameters, shape.decoder_hidden[b], shape.genes[b]}};
        }
    }

    std::size_t n_branches() const { return shape.genes[lvg] > 0 ? 2 : 1; }
    std::size_t embedding_width() const { return n_branches() * shape.dimensions; }

    void draw_weights(std::size_t branch, std::uint64_t seed) {
        Random random(seed, branch);
        const Branch& b = branches[branch];
        for (const nn::Slice slice : {b.encode.weights, b.embed.weights, b.decode.weights, b.output.weights})
            nn::glorot_uniform(parameters.value(slice), random);
    }

    void add_centroids(In<T> centroids) {
        clustering = {parameters, centroids.rows, shape.dimensions};
        detail::copy(centroids, parameters.value(clustering.centroids));
    }

    /// From the first layer's product, which it overwrites, to the branch's columns of `embedding`.
    void embed(std::size_t branch, View<T> product, View<T> embedding) const {
        branches[branch].encode.activate(parameters, product);
        branches[branch].embed.forward(parameters, product,
                                       embedding.col_range(branch * shape.dimensions, (branch + 1) * shape.dimensions));
    }

    /// q, cells x clusters.
    Matrix<T> memberships(In<T> embedding) const {
        auto q = uninitialised<T>(embedding.rows, clustering.clusters());
        detail::for_blocks(embedding.rows, 512, [&](std::size_t first, std::size_t last) {
            clustering.forward(parameters, embedding.row_range(first, last).col_range(0, shape.dimensions),
                               view(q).row_range(first, last));
        });
        return q;
    }

    /// The branch starts as the linear map onto `axes` (genes x dimensions) and back, since relu(v) - relu(-v) = v.
    /// Each component is multiplied by its weight on the way in. Further hidden units are heard once training needs
    /// them.
    void start_as_pca(std::size_t branch, In<T> axes, const std::vector<T>& weights, std::uint64_t seed) {
        draw_weights(branch, seed);
        const Branch& b = branches[branch];
        const std::size_t dims = shape.dimensions, inputs = b.decode.inputs();
        const View<T> encode = parameters.value(b.encode.weights), embed = parameters.value(b.embed.weights);
        const View<T> decode = parameters.value(b.decode.weights), output = parameters.value(b.output.weights);
        fill(embed, 0), fill(output, 0), fill(decode.col_range(0, 2 * inputs), 0);
        for (std::size_t d = 0; d < inputs; ++d) decode[d][2 * d] = 1, decode[d][2 * d + 1] = -1;
        for (std::size_t d = 0; d < dims; ++d) {
            const std::size_t unit = 2 * (branch * dims + d);
            embed[2 * d][d] = weights[d], embed[2 * d + 1][d] = -weights[d];
            for (std::size_t g = 0; g < axes.rows && weights[d] > 0; ++g)
                output[g][unit + 1] = -(output[g][unit] = axes[g][d] / weights[d]);
            for (std::size_t g = 0; g < axes.rows; ++g) encode[g][2 * d + 1] = -(encode[g][2 * d] = axes[g][d]);
        }
    }
};

}  // namespace limpid::cardec
