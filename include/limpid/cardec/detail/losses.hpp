#pragma once

// What the autoencoder is trained to lower:
//   w KL(p, q) + (2 - w) * the mean over the branches of their squared error + the weighted losses of twin_losses.hpp,
// where w is Options::cluster_weight, the paper's alpha. Pretraining has no clustering loss, and its w is 1. With
// twins, a minibatch has two rows for each cell, and the first is to reconstruct the second.
//
// To add a loss on the embedding:
// 1. Here: a class like ClusteringLoss, a field in Losses and in LossValues, and a term in LossValues::watched.
// 2. A line in AutoencoderStep::add_embedding_losses. The loss sees one random minibatch, and by default only the HVGs'
//    columns.
// 3. AutoencoderFit::losses builds the Losses for each epoch, and sets that field.
// 4. Its weight is a field of Options, with a line in `for_each_field` and in `check` (options.hpp). The program's flag
//    and the stored record follow from those.
// 5. tests/cardec/autoencoder_step.cpp checks the gradient by finite differences. Check the new loss alone too, since
//    the error is measured against the largest gradient.
// A loss with weights of its own keeps them in its own nn::Parameters and nn::Adam: the autoencoder's are laid out as
// the model format has them.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/cardec/detail/twin_losses.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/nn/adam.hpp>
#include <limpid/nn/mse.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// The squared error of the decoded genes, a tile at a time.
struct ReconstructionLoss {
    double weight = 1;
    /// Whether the cells have a gain. A cell's length is then the same however many genes it has, and so its error is
    /// their sum and not their mean.
    bool has_gain = false;

    /// Returns the tile's part of a mean over `n_rows` rows of `n_genes`, and overwrites `out` with the gradient of the
    /// weighted loss.
    template <class T>
    double backward(View<T> out, In<T> target, std::size_t n_rows, std::size_t n_genes) const {
        const double scale = 1 / static_cast<double>(has_gain ? n_rows : n_rows * n_genes);
        return scale * nn::squared_error<T>(out, target, scale * weight, out);
    }
};

/// A minibatch at the embedding, which is what a loss there sees.
template <class T>
struct EmbeddedMinibatch {
    std::span<const std::uint32_t> cells;  ///< of each row, among the training cells
    Matrix<T> embedding;                   ///< a row for each, with the trained branches side by side
    Matrix<T> d_embedding;                 ///< the gradient there, to which each loss adds its own
};

/// KL(p, q) for the HVG embedding (nn/clustering_layer.hpp). It draws each cell to the centroid that it is surest of.
template <class T>
class ClusteringLoss {
public:
    /// `target` is p for every training cell.
    ClusteringLoss(Matrix<T> target, double weight) : target_(std::move(target)), weight_(weight) {}

    /// Returns the mean over the cells, and adds the gradient of the weighted loss to `minibatch.d_embedding`.
    double backward(const Autoencoder<T>& net, EmbeddedMinibatch<T>& minibatch) {
        const std::size_t n = minibatch.cells.size();
        const double scale = weight_ / static_cast<double>(n);
        pull_.resize({n, n_cols(target_)});
        const auto divergence_of = [&](std::size_t first, std::size_t last) {
            const nn::Rows rows{first, last};
            const Matrix<T> p = take_rows<T>(target_, minibatch.cells.subspan(first, last - first));
            const View<T> z = net.encoded_by(hvg, rows.of(minibatch.embedding));
            const View<T> d_z = net.encoded_by(hvg, rows.of(minibatch.d_embedding));
            return net.clustering.backward(net.parameters, z, p, scale, rows.of(pull_), d_z);
        };
        return sum_blocks(n, nn::rows_per_block, divergence_of) / static_cast<double>(n);
    }

    /// After `backward`, takes the optimiser's step on the loss's own weights, which are the centroids.
    void update(Autoencoder<T>& net, const EmbeddedMinibatch<T>& minibatch, nn::Adam<T>& adam) const {
        net.clustering.gradients(net.parameters, net.encoded_by(hvg, view(minibatch.embedding)), pull_);
        adam.update(net.parameters, net.clustering.centroids);
    }

private:
    Matrix<T> target_;
    double weight_;
    Matrix<T> pull_;  // cells x clusters, from `backward` to `update`
};

/// The losses of one stage, whose weighted sum a step lowers.
template <class T>
struct Losses {
    ReconstructionLoss reconstruction = {};
    std::optional<ClusteringLoss<T>> clustering = {};
    std::optional<TwinLosses<T>> twins = {};
};

/// Their values on a minibatch, without their weights.
struct LossValues {
    double reconstruction = 0;
    double clustering = 0;
    std::optional<TwinLossValues> twins = {};

    /// What plateaus are judged on: the twin loss, or without twins the reconstruction. The target of the clustering
    /// loss moves, so that would not do. It is NaN unless every loss is finite, so that the trainer notices.
    double watched() const {
        if (!std::isfinite(reconstruction + clustering + twins.value_or(TwinLossValues()).mixing)) return NAN;
        return twins ? twins->twin : reconstruction;
    }
};

}  // namespace limpid::cardec::detail
