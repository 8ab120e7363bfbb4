#pragma once

#include <cmath>
#include <cstddef>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/simd.hpp>
#include <limpid/nn/parameters.hpp>

namespace limpid::nn {
template <class T>
struct AdamStep {
    T rate, beta1, beta2, epsilon, penalty;
};
}  // namespace limpid::nn

#define LIMPID_KERNELS <limpid/nn/adam.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::nn {

struct AdamOptions {
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-7;
};

/// Kingma and Ba 2015, with the bias correction folded into the rate:
///   m = b1 m + (1 - b1) g,   v = b2 v + (1 - b2) g^2,   w -= rate sqrt(1 - b2^t) / (1 - b1^t) m / (sqrt(v) + epsilon)
template <class T>
class Adam {
public:
    explicit Adam(const Parameters<T>& parameters, const AdamOptions& options = {})
        : options_(options), first_(parameters.values.size(), T{}), second_(first_) {}

    /// One step on all the parameters.
    void step(Parameters<T>& parameters, double rate) {
        begin_step(rate);
        detail::for_blocks(parameters.values.size(), 1 << 14, [&](std::size_t first, std::size_t last) {
            update(parameters, {first, 1, last - first});
        });
    }

    /// Starts a step that is taken slice by slice, so that each is updated while its gradient is still in the cache.
    void begin_step(double rate) {
        ++steps_;
        rate_ = rate * std::sqrt(1 - std::pow(options_.beta2, steps_)) / (1 - std::pow(options_.beta1, steps_));
    }

    /// May run on several slices at once. `penalty` adds penalty w^2 / 2 to the loss.
    void update(Parameters<T>& parameters, Slice slice, double penalty = 0) {
        const std::size_t at = slice.offset;
        detail::require(at + slice.size() <= std::min(first_.size(), parameters.gradients.size()),
                        "Adam was given parameters that it was not made for, or that have no gradients");
        const AdamStep<T> step{T(rate_), T(options_.beta1), T(options_.beta2), T(options_.epsilon), T(penalty)};
        LIMPID_DISPATCH(adam_update(parameters.values.data() + at, parameters.gradients.data() + at, first_.data() + at,
                                    second_.data() + at, slice.size(), step));
    }

private:
    AdamOptions options_;
    Buffer<T> first_, second_;
    double steps_ = 0, rate_ = 0;
};

}  // namespace limpid::nn
