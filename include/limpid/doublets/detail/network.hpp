#pragma once

// A small network that tells made pairs from the real cells. The doublets among those are trained on as real, so a
// crowd of cells that looks like a blend, but outnumbers the pairs around it, is learnt to be what it is.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/doublets/detail/surroundings.hpp>
#include <limpid/nn/logistic.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/trainer.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::doublets::detail {

/// What brings each of the centred features to a like scale. Those of the point share one factor, so that components
/// of noise stay small.
inline std::vector<float> scaling_factors(In<float> centred) {
    constexpr double weight_of_point = 0.7;  // tuned: with more, single cells are learnt by heart
    constexpr double least_sd = 1e-3;        // under it, a feature is constant but for rounding
    const Matrix<float> by_feature = transposed<float>(centred);
    std::vector<double> sds(centred.cols);
    for (std::size_t f = 0; f < sds.size(); ++f) {
        const float* values = view(by_feature)[f];
        sds[f] = std::sqrt(dot(values, values, centred.rows) / static_cast<double>(centred.rows));
    }
    const std::size_t n_components = centred.cols - n_measures;
    const double sd_of_point = sum_of(sds.data(), n_components) / static_cast<double>(n_components);
    std::fill_n(sds.begin(), n_components, sd_of_point / weight_of_point);
    return vector_of<float>(1 / xt::maximum(as_array(sds), least_sd));
}

/// Gives a droplet's log odds of being a made pair, from what `features_of` says of it.
class PairNetwork {
public:
    PairNetwork(std::size_t n_components, std::uint64_t seed)
        : mlp_(parameters_, n_components + n_measures, {{hidden_units, nn::Activation::relu}, {1}}, seed) {}

    /// On a reference whose first `n_cells` are real.
    void train(Matrix<float> features, std::size_t n_cells, std::uint64_t seed) {
        // Tuned. It keeps the network from the small ways in which made pairs differ from real doublets.
        constexpr double penalty = 0.008;
        constexpr nn::Schedule schedule{.minibatch = 128, .rate = 0.01, .epochs = 20, .steps = 600, .anneal = true};
        means_ = centre_columns(view(features));
        factors_ = scaling_factors(features);
        features *= as_array(factors_);
        auto is_made = zeros<float>(n_rows(features), 1);
        fill(view(is_made).row_range(n_cells, n_rows(features)), 1);

        nn::MlpWorkspace<float> work;
        const auto step = [&](std::span<const std::uint32_t> items, nn::Adam<float>* adam) {
            const Matrix<float> in = take_rows<float>(features, items);
            auto delta = uninitialised<float>(items.size(), 1);
            const View<const float> out = mlp_.forward<float>(parameters_, in, work);
            const double loss = nn::logistic_loss<float>(out, take_rows<float>(is_made, items), delta);
            mlp_.backward<float>(parameters_, in, delta, work);
            for (const nn::Dense& layer : mlp_.layers()) {
                adam->update(parameters_, layer.weights, penalty);
                adam->update(parameters_, layer.bias);
            }
            return loss;
        };
        nn::Trainer<float> trainer(parameters_, n_rows(features), schedule, seed);
        while (!trainer.exhausted()) trainer.run_epoch(parameters_, step);
    }

    /// One droplet at a time, since BLAS rounds a row by its place among the others.
    double log_odds(std::span<const float> features) const {
        auto scaled = uninitialised<float>(1, features.size());
        for (std::size_t f = 0; f < features.size(); ++f) scaled(0, f) = (features[f] - means_[f]) * factors_[f];
        float out = 0;
        mlp_.predict<float>(parameters_, scaled, View<float>(&out, 1, 1));
        return out;
    }

private:
    static constexpr std::size_t hidden_units = 32;  // more gain nothing under the penalty

    nn::Parameters<float> parameters_;
    nn::Mlp mlp_;
    std::vector<float> means_;
    std::vector<float> factors_;
};

}  // namespace limpid::doublets::detail
