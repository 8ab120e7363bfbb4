#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace limpid {

inline constexpr std::uint64_t default_seed = 1;

/// The SplitMix64 finaliser: each bit of the result depends on every bit of x.
constexpr std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

/// A random stream named by a seed and any number of keys (a cell, a gene, an epoch), so that a draw does not depend
/// on which thread makes it. The distributions are our own because the standard library's differ between platforms.
class Random {
public:
    template <class... Keys>
    constexpr explicit Random(std::uint64_t seed, Keys... keys) : state_(scramble(seed + increment)) {
        ((state_ = scramble(state_ + increment * (static_cast<std::uint64_t>(keys) + 1))), ...);
    }

    constexpr std::uint64_t bits() { return scramble(state_ += increment); }

    /// In [0, 1).
    constexpr double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

    /// In [0, n).
    constexpr std::size_t below(std::size_t n) { return static_cast<std::size_t>(uniform() * static_cast<double>(n)); }

    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    /// Gamma with scale 1 (Marsaglia and Tsang 2000).
    double gamma(double shape) {
        if (shape < 1) {
            const double larger = gamma(shape + 1);
            return larger * std::pow(1 - uniform(), 1 / shape);
        }
        const double d = shape - 1.0 / 3, c = 1 / std::sqrt(9 * d);
        for (;;) {
            const double x = normal(), root = 1 + c * x, v = root * root * root;
            if (v > 0 && std::log(1 - uniform()) < x * x / 2 + d - d * v + d * std::log(v)) return d * v;
        }
    }

    std::uint64_t poisson(double mean) {
        std::uint64_t count = 0;
        // The n-th arrival of a unit-rate process comes at a Gamma(n) time, so a large mean is spent in few jumps.
        // Stopping eight deviations short makes an overshoot rarer than rounding can show.
        while (mean > 100) {
            const double arrivals = std::floor(mean - 8 * std::sqrt(mean));
            mean -= gamma(arrivals);
            count += static_cast<std::uint64_t>(arrivals);
        }
        double term = std::exp(-mean), left = uniform() - term;
        for (double k = 1; left > 0 && term > 0; ++k, ++count) {
            term *= mean / k;
            left -= term;
        }
        return count;
    }

    template <class Range>
    void shuffle(Range& items) {
        for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
    }

    std::vector<std::uint32_t> permutation(std::size_t n) {
        std::vector<std::uint32_t> order(n);
        std::iota(order.begin(), order.end(), 0U);
        shuffle(order);
        return order;
    }

    /// `most` of the numbers below n, or all of them, ascending.
    std::vector<std::uint32_t> sample(std::size_t n, std::size_t most) {
        std::vector<std::uint32_t> chosen;
        for (std::uint32_t i = 0; i < n && chosen.size() < most; ++i) {
            if (below(n - i) < most - chosen.size()) chosen.push_back(i);
        }
        return chosen;
    }

private:
    static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15ULL;
    std::uint64_t state_;
};

}  // namespace limpid
