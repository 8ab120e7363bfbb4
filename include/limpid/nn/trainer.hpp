#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <limpid/nn/adam.hpp>
#include <limpid/nn/plateau.hpp>

namespace limpid::nn {

struct Schedule {
    std::size_t minibatch = 64;
    double rate = 1e-3;
    std::size_t epochs = 100;  ///< at most
    std::size_t steps = 0;     ///< at most, however many items there are; 0 for no limit
    bool anneal = false;       ///< let the rate fall to zero, in a line, over the steps allowed
    double validation = 0;     ///< share of the items held out to watch; with none, the training loss is watched
    PlateauOptions plateau = {};
};

inline void check(const Schedule& schedule) {
    detail::require(schedule.minibatch >= 1 && schedule.minibatch <= 65'536, "a minibatch holds 1 to 65,536 items");
    detail::require(schedule.epochs <= 1'000'000, "at most a million epochs are allowed");
    detail::require(schedule.rate > 0 && std::isfinite(schedule.rate), "a learning rate must be positive");
    detail::require(schedule.validation >= 0 && schedule.validation < 1, "the validation share must lie in [0, 1)");
    detail::require(schedule.plateau.decay > 0 && schedule.plateau.decay <= 1, "the rate's decay must lie in (0, 1]");
}

/// Each epoch's mean loss.
struct Curve {
    std::vector<double> training, validation;
    std::size_t recoveries = 0;  ///< epochs that diverged and were run again at a lower rate
};

/// Runs minibatch epochs. It holds all that the next epoch depends on, so training may pause between any two.
template <class T>
class Trainer {
public:
    /// Returns the mean loss of the items. Given an optimiser, whose step has begun, it also updates the parameters.
    using Step = std::function<double(std::span<const std::uint32_t> items, Adam<T>* adam)>;

    Trainer(Parameters<T>& parameters, std::size_t n_items, const Schedule& schedule, std::uint64_t seed = default_seed)
        : schedule_(schedule), adam_(parameters), plateau_(schedule.plateau), random_(seed) {
        check(schedule);
        detail::require(n_items > 0, "there is nothing to train on");
        parameters.allocate_gradients();
        training_ = random_.permutation(n_items);
        const auto held_out = static_cast<std::size_t>(schedule.validation * static_cast<double>(n_items));
        validation_.assign(training_.end() - static_cast<std::ptrdiff_t>(held_out), training_.end());
        training_.resize(n_items - held_out);
        budget_ = schedule.epochs * steps_per_epoch();
        if (schedule.steps > 0) budget_ = std::min(budget_, schedule.steps);
    }

    bool exhausted() const { return steps_ >= budget_; }
    bool stalled() const { return plateau_.stalled(); }
    std::size_t most_epochs() const { return detail::ceil_div(budget_, steps_per_epoch()); }
    const Curve& curve() const { return curve_; }

    /// An epoch that leaves the finite numbers is undone and run again at a tenth of the rate.
    void run_epoch(Parameters<T>& parameters, const Step& step) {
        constexpr std::size_t most_recoveries = 6;
        if (exhausted()) return;
        const std::size_t steps = std::min(steps_per_epoch(), budget_ - steps_);
        const Buffer<T> before = parameters.values;
        random_.shuffle(training_);
        for (;;) {
            const double training = train(step, steps), watched = validation_.empty() ? training : validate(step);
            if (std::isfinite(training + watched) && in_range(parameters.values)) {
                curve_.training.push_back(training);
                if (!validation_.empty()) curve_.validation.push_back(watched);
                plateau_.observe(watched);
                steps_ += steps;
                return;
            }
            parameters.values = before;
            adam_ = Adam<T>(parameters);
            if (++curve_.recoveries > most_recoveries) {
                throw NumericalError(concat("training diverged in epoch ", curve_.training.size() + 1,
                                            " even at a learning rate of ", schedule_.rate, "; try a lower one"));
            }
            schedule_.rate /= 10;
        }
    }

private:
    std::size_t steps_per_epoch() const { return detail::ceil_div(training_.size(), schedule_.minibatch); }

    /// Weights beyond this overflow a float within a few layers.
    static bool in_range(const Buffer<T>& values) {
        return detail::sum_blocks(values.size(), 1 << 16, [&](std::size_t first, std::size_t last) {
                   return std::count_if(&values[first], values.data() + last, [](T w) { return !(std::abs(w) < 1e6); });
               }) == 0;
    }

    double train(const Step& step, std::size_t steps) {
        double sum = 0;
        for (std::size_t s = 0; s < steps && std::isfinite(sum); ++s) {
            // Minibatches differ by at most one item: a last one of a few would take a full step on noise.
            const std::size_t first = training_.size() * s / steps_per_epoch();
            const std::size_t last = training_.size() * (s + 1) / steps_per_epoch();
            const double left = schedule_.anneal ? 1 - static_cast<double>(steps_ + s) / budget_ : 1;
            adam_.begin_step(schedule_.rate * plateau_.rate_factor() * left);
            sum += step({&training_[first], last - first}, &adam_);
        }
        return sum / static_cast<double>(steps);
    }

    double validate(const Step& step) const {
        double sum = 0;
        for (std::size_t first = 0; first < validation_.size(); first += schedule_.minibatch) {
            const std::size_t size = std::min(schedule_.minibatch, validation_.size() - first);
            sum += static_cast<double>(size) * step({&validation_[first], size}, nullptr);
        }
        return sum / static_cast<double>(validation_.size());
    }

    Schedule schedule_;
    Adam<T> adam_;
    Plateau plateau_;
    Random random_;
    std::vector<std::uint32_t> training_, validation_;
    std::size_t steps_ = 0, budget_ = 0;
    Curve curve_;
};

}  // namespace limpid::nn
