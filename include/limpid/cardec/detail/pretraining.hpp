#pragma once

// The third stage of a fit trains the HVG branch to reconstruct its input, and to know a cell's twins.

#include <cstdint>
#include <utility>

#include <limpid/cardec/curves.hpp>
#include <limpid/cardec/detail/autoencoder_fit.hpp>
#include <limpid/cardec/detail/losses.hpp>
#include <limpid/cardec/detail/training_stage.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/nn/trainer.hpp>

namespace limpid::cardec::detail {

template <class T>
class Pretraining {
public:
    Pretraining(AutoencoderFit<T> fit, const Options& options)
        : fit_(std::move(fit)),
          twin_weights_(twin_weights(options)),
          seed_(options.seed),
          trainer_(fit_.network.parameters, fit_.cells.size(), options.pretraining, options.seed) {}

    static TrainingName name() { return {.caption = "pretraining", .curve_key = curves::pretraining}; }
    const nn::Trainer<T>& trainer() const { return trainer_; }
    bool finished() const { return trainer_.exhausted() || trainer_.stalled(); }

    void run_epoch() {
        Losses<T> losses = fit_.losses(twin_weights_);
        fit_.run_epoch(trainer_, losses, seed_);
    }

    AutoencoderFit<T> result() && { return std::move(fit_); }

private:
    AutoencoderFit<T> fit_;
    TwinWeights twin_weights_;
    std::uint64_t seed_;
    nn::Trainer<T> trainer_;
};

}  // namespace limpid::cardec::detail
