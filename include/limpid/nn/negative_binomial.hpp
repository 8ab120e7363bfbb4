#pragma once

// The negative binomial with mean mu and dispersion theta, so that the variance is mu + mu^2 / theta:
//   -log P(x) = lgamma(theta) + lgamma(x + 1) - lgamma(x + theta) + (theta + x) log(1 + mu / theta) + x log(theta / mu)
//   d / d log(mu) = theta (mu - x) / (theta + mu)
//   d / d theta   = digamma(theta) - digamma(theta + x) + log(1 + mu / theta) - (mu - x) / (theta + mu)

#include <cstddef>
#include <cstdint>

#include <limpid/core/buffer.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>

#define LIMPID_KERNELS <limpid/nn/negative_binomial.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::nn {

/// Returns -log P summed over `counts`. Sets `d_log_means`, which may be `log_means`, to the gradient of `scale` times
/// that, and adds the other gradient to `d_dispersions`. Dispersions and their gradient have the shape of the counts,
/// or one row that serves them all. Counts need not be whole.
template <class T>
double negative_binomial_loss(In<T> counts, In<T> log_means, In<T> dispersions, double scale, View<T> d_log_means,
                              Out<T> d_dispersions, [[maybe_unused]] simd::Isa isa = simd::active_isa()) {
    const std::size_t rows = counts.rows, cols = counts.cols;
    const auto shaped = [&](const auto& m, std::size_t height) { return m.rows == height && m.cols == cols; };
    const bool shared = dispersions.rows == 1;
    detail::require(shaped(log_means, rows) && shaped(d_log_means, rows) && shaped(dispersions, shared ? 1 : rows) &&
                        shaped(d_dispersions, dispersions.rows),
                    "the counts, means, dispersions and gradients of a negative binomial differ in shape");

    // Most counts are zero and need no gamma function, so the others are queued until they fill many vectors.
    constexpr std::size_t queue = 256;
    Buffer<std::uint32_t> columns(cols + 16);
    Buffer<T> xs(cols + queue), thetas(cols + queue);
    Buffer<T*> targets(cols + queue);
    double loss = 0;
    for (std::size_t i = 0, queued = 0, found = 0; i < rows; ++i) {
        const T* theta = dispersions[shared ? 0 : i];
        T* d_theta = d_dispersions[shared ? 0 : i];
        loss += LIMPID_DISPATCH_TO(isa, nb_row(counts[i], log_means[i], theta, cols, T(scale), d_log_means[i], d_theta,
                                               columns.data(), found));
        for (std::size_t j = 0; j < found; ++j, ++queued) {
            xs[queued] = counts[i][columns[j]];
            thetas[queued] = theta[columns[j]];
            targets[queued] = d_theta + columns[j];
        }
        if (queued < queue && i + 1 < rows) continue;
        loss += LIMPID_DISPATCH_TO(isa, nb_gamma_terms(xs.data(), thetas.data(), queued));
        for (std::size_t j = 0; j < queued; ++j) *targets[j] += T(scale) * xs[j];
        queued = 0;
    }
    return loss;
}

/// x = log(1 + exp(x)), kept within [low, high]; `slopes` gets the derivative without the bounds.
template <class T>
void softplus_each(T* x, T* slopes, std::size_t n, T low, T high) {
    LIMPID_DISPATCH(softplus_each(x, slopes, n, low, high));
}

/// x = clamp(x, low, high) + shift
template <class T>
void clamp_each(T* x, std::size_t n, T low, T high, T shift = 0) {
    LIMPID_DISPATCH(clamp_each(x, n, low, high, shift));
}

}  // namespace limpid::nn
