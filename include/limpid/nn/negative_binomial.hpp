#pragma once

// The negative binomial with mean mu and dispersion theta, so that the variance is mu + mu^2 / theta:
//   -log P(x) = lgamma(theta) + lgamma(x + 1) - lgamma(x + theta) + (theta + x) log(1 + mu / theta) + x log(theta / mu)
//   d / d log(mu) = theta (mu - x) / (theta + mu)
//   d / d theta   = digamma(theta) - digamma(theta + x) + log(1 + mu / theta) - (mu - x) / (theta + mu)

#include <array>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/buffer.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>

namespace limpid::nn::detail {

/// For each byte, the places of its set bits, ascending.
inline constexpr auto set_bits = [] {
    std::array<std::array<std::uint32_t, CHAR_BIT>, UINT8_MAX + 1> table{};
    for (std::size_t byte = 0; byte < table.size(); ++byte) {
        std::size_t found = 0;
        for (std::uint32_t bit = 0; bit < CHAR_BIT; ++bit) {
            if ((byte >> bit) % 2 == 1) table[byte][found++] = bit;
        }
    }
    return table;
}();

}  // namespace limpid::nn::detail

#define LIMPID_KERNELS <limpid/nn/detail/negative_binomial.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::nn {
namespace detail {

/// Most counts are 0 or 1 and need no gamma function, so the others are queued until they fill many vectors.
template <class T>
class GammaQueue {
public:
    /// There is room for a whole row of `cols` counts until it is full.
    explicit GammaQueue(std::size_t cols)
        : counts_(cols + worthwhile), dispersions_(cols + worthwhile), gradients_(cols + worthwhile) {}

    bool full() const { return size_ >= worthwhile; }

    /// Takes some `columns` of a row. `d_dispersions` is where their gradients go.
    void add(std::span<const std::uint32_t> columns, const T* counts, const T* dispersions, T* d_dispersions) {
        for (std::size_t j = 0; j < columns.size(); ++j) {
            counts_[size_ + j] = counts[columns[j]];
            dispersions_[size_ + j] = dispersions[columns[j]];
            gradients_[size_ + j] = d_dispersions + columns[j];
        }
        size_ += columns.size();
    }

    /// Empties the queue: adds `scale` times the gradients of its terms, and returns the sum of the terms.
    double flush(T scale, [[maybe_unused]] simd::Isa isa) {
        const double loss = LIMPID_DISPATCH_TO(isa, nb_gamma_terms(counts_.data(), dispersions_.data(), size_));
        const T* slopes = counts_.data();  // the kernel leaves them there
        for (std::size_t j = 0; j < size_; ++j) *gradients_[j] += scale * slopes[j];
        size_ = 0;
        return loss;
    }

private:
    static constexpr std::size_t worthwhile = 256;  // so that a last, partial vector costs little

    Buffer<T> counts_;
    Buffer<T> dispersions_;
    Buffer<T*> gradients_;
    std::size_t size_ = 0;
};

}  // namespace detail

/// Returns -log P summed over `counts`. Sets `d_log_means`, which may be `log_means`, to the gradient of `scale` times
/// that, and adds the other gradient to `d_dispersions`. Dispersions and their gradient have the shape of the counts,
/// or one row that serves them all. Counts need not be whole.
template <class T>
double negative_binomial_loss(In<T> counts, In<T> log_means, In<T> dispersions, double scale, View<T> d_log_means,
                              Out<T> d_dispersions, [[maybe_unused]] simd::Isa isa = simd::active_isa()) {
    const std::size_t rows = counts.rows;
    const std::size_t cols = counts.cols;
    const bool shared = dispersions.rows == 1;
    const auto shaped = [&](const auto& matrix, std::size_t height) {
        return matrix.rows == height && matrix.cols == cols;
    };
    const bool means_fit = shaped(log_means, rows) && shaped(d_log_means, rows);
    const bool dispersions_fit = shaped(dispersions, shared ? 1 : rows) && shaped(d_dispersions, dispersions.rows);
    detail::require(means_fit && dispersions_fit,
                    "the counts, means, dispersions and gradients of a negative binomial differ in shape");

    constexpr std::size_t most_lanes = 16;  // the kernel stores a whole vector of columns at a time
    Buffer<std::uint32_t> others(cols + most_lanes);
    Buffer<T> work(2 * cols);
    detail::GammaQueue<T> queue(cols);
    double loss = 0;
    for (std::size_t i = 0; i < rows; ++i) {
        const T* theta = dispersions[shared ? 0 : i];
        T* d_theta = d_dispersions[shared ? 0 : i];
        std::size_t found = 0;
        loss += LIMPID_DISPATCH_TO(isa, nb_row(counts[i], log_means[i], theta, cols, T(scale), d_log_means[i], d_theta,
                                               work.data(), others.data(), found));
        queue.add(std::span(others).first(found), counts[i], theta, d_theta);
        if (queue.full() || i + 1 == rows) loss += queue.flush(T(scale), isa);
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
