#pragma once

// Lowering the learning rate, and stopping, when a loss no longer falls.

#include <cmath>
#include <cstddef>

namespace limpid::nn {

/// The defaults are those of the CarDEC package.
struct PlateauOptions {
    double least_improvement = 1e-3;  ///< absolute
    std::size_t decay_patience = 3;   ///< epochs without improvement before the rate falls; 0 for never
    std::size_t stop_patience = 9;    ///< and before the loss counts as stalled; 0 for never
    double decay = 1.0 / 3;           ///< what the rate is then multiplied by
};

/// Watches a loss from epoch to epoch, for plateau decay and early stopping.
class Plateau {
public:
    explicit Plateau(const PlateauOptions& options = {}) : options_(options) {}

    /// Takes the loss of one more epoch.
    void observe(double loss) {
        if (best_ - loss > options_.least_improvement) {
            best_ = loss;
            waited_ = 0;
            return;
        }
        ++waited_;
        if (options_.decay_patience > 0 && waited_ % options_.decay_patience == 0) factor_ *= options_.decay;
    }

    /// What to multiply the first rate by.
    double rate_factor() const { return factor_; }

    /// Whether it is time to stop.
    bool stalled() const { return options_.stop_patience > 0 && waited_ >= options_.stop_patience; }

private:
    PlateauOptions options_;
    double best_ = INFINITY;
    double factor_ = 1;
    std::size_t waited_ = 0;  // epochs since the best
};

}  // namespace limpid::nn
