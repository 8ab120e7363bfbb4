#pragma once

// The fourth stage of a fit finds centroids, and trains them and the autoencoder together under the clustering loss.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cardec/curves.hpp>
#include <limpid/cardec/detail/autoencoder_fit.hpp>
#include <limpid/cardec/detail/centroids.hpp>
#include <limpid/cardec/detail/losses.hpp>
#include <limpid/cardec/detail/training_stage.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/nn/clustering_layer.hpp>
#include <limpid/nn/trainer.hpp>

namespace limpid::cardec::detail {

/// An autoencoder that has centroids, and where it puts the training cells.
template <class T>
struct Clustered {
    AutoencoderFit<T> fit;
    Matrix<T> embedding;                           ///< only the HVGs' columns are set
    std::vector<std::uint32_t> graph_labels = {};  ///< as in FirstClusters
};

/// Adds the first centroids to a pretrained autoencoder, and the LVG branch if that is to be trained.
template <class T>
Clustered<T> start_clusters(AutoencoderFit<T> fit, const Options& options) {
    auto embedding = zeros<T>(fit.cells.size(), fit.network.embedding_width());
    fit.embed(hvg, fit.trained[hvg].data, embedding);
    FirstClusters<T> first =
        first_clusters<T>(fit.network.encoded_by(hvg, view(embedding)), fit.correction.scores, options);
    fit.network.clustering.kernel = first.kernel;
    fit.network.set_centroids(first.centroids);
    if (trains_lvg(options) && fit.network.n_branches() > 1) {
        fit.trained.emplace_back(start_lvg_branch(fit, options), fit.correction.offsets);
    }
    return {std::move(fit), std::move(embedding), std::move(first.graph_labels)};
}

inline double share_changed(const std::vector<std::uint32_t>& before, const std::vector<std::uint32_t>& after) {
    std::size_t changed = 0;
    for (std::size_t i = 0; i < before.size(); ++i) changed += before[i] != after[i];
    return static_cast<double>(changed) / static_cast<double>(before.size());
}

template <class T>
class Refinement {
public:
    Refinement(Clustered<T> start, const Options& options)
        : fit_(std::move(start.fit)),
          embedding_(std::move(start.embedding)),
          graph_labels_(std::move(start.graph_labels)),
          memberships_(fit_.network.memberships(embedding_)),
          cluster_weight_(options.cluster_weight),
          label_tolerance_(options.label_tolerance),
          twin_weights_(twin_weights(options)),
          seed_(Random(options.seed).bits()),
          trainer_(fit_.network.parameters, fit_.cells.size(), options.refinement, options.seed) {}

    static TrainingName name() { return {.caption = "refining clusters", .curve_key = curves::refinement}; }
    const nn::Trainer<T>& trainer() const { return trainer_; }
    bool finished() const { return trainer_.exhausted() || (trainer_.stalled() && share_moved_ < label_tolerance_); }

    /// The target p is held for an epoch, and then follows the new memberships.
    void run_epoch() {
        const std::vector<std::uint32_t> labels_before = nn::hard_labels<T>(memberships_);
        Losses<T> losses = fit_.losses(twin_weights_);
        losses.reconstruction.weight = 2 - cluster_weight_;
        losses.clustering.emplace(target(), cluster_weight_);
        fit_.run_epoch(trainer_, losses, seed_);
        fit_.embed(hvg, fit_.trained[hvg].data, embedding_);
        memberships_ = fit_.network.memberships(embedding_);
        share_moved_ = share_changed(labels_before, nn::hard_labels<T>(memberships_));
    }

    /// The largest cluster comes first, and those that lost all their cells are dropped.
    Clustered<T> result() && {
        const std::vector<std::uint32_t> labels = nn::hard_labels<T>(memberships_);
        const Partition by_size = numbered_by_size(labels);
        std::vector<std::uint32_t> old_numbers(by_size.count);
        for (std::size_t i = 0; i < labels.size(); ++i) old_numbers[by_size.labels[i]] = labels[i];
        Autoencoder<T>& net = fit_.network;
        net.set_centroids(take_rows<T>(net.parameters.value(net.clustering.centroids), old_numbers));
        std::vector<double>& log_priors = net.clustering.kernel.log_priors;
        if (!log_priors.empty()) log_priors = take(log_priors, old_numbers);
        net.parameters.free_gradients();
        return {std::move(fit_), std::move(embedding_)};
    }

private:
    /// The paper's p, and where the graph gave a cell a cluster, mostly that. Clusters in a graph may have any shape,
    /// and the loss then rounds them so that their centroids tell them apart.
    Matrix<T> target() const {
        constexpr double share_of_graph = 0.8;  // the rest lets the network overrule it
        Matrix<T> p = nn::target_distribution<T>(memberships_);
        for (std::size_t i = 0; i < graph_labels_.size(); ++i) {
            if (graph_labels_[i] == no_label) continue;
            for (T& share : view(p).row(i)) share *= static_cast<T>(1 - share_of_graph);
            p(i, graph_labels_[i]) += static_cast<T>(share_of_graph);
        }
        return p;
    }

    AutoencoderFit<T> fit_;
    Matrix<T> embedding_;
    std::vector<std::uint32_t> graph_labels_;
    Matrix<T> memberships_;  // q
    double cluster_weight_;
    double label_tolerance_;
    TwinWeights twin_weights_;
    std::uint64_t seed_;      // of the twins, which are not those of pretraining
    double share_moved_ = 1;  // of the cells, to another cluster in the last epoch
    nn::Trainer<T> trainer_;
};

}  // namespace limpid::cardec::detail
