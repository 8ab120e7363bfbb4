#pragma once

// Random streams that are the same on every platform and at every thread count.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>

namespace limpid {

/// The seed of every method unless another is given.
inline constexpr std::uint64_t default_seed = 1;

namespace detail {

/// The finaliser of SplitMix64 (Steele et al. 2014): each bit of the result depends on every bit of x.
constexpr std::uint64_t scramble(std::uint64_t x) {
    constexpr std::uint64_t multipliers[] = {0xbf58476d1ce4e5b9ULL, 0x94d049bb133111ebULL};
    constexpr int shifts[] = {30, 27, 31};
    x = (x ^ (x >> shifts[0])) * multipliers[0];
    x = (x ^ (x >> shifts[1])) * multipliers[1];
    return x ^ (x >> shifts[2]);
}

}  // namespace detail

/// A random stream named by a seed and any number of keys (a cell, a gene, an epoch), so that a draw does not depend
/// on which thread makes it. The distributions are our own because the standard library's differ between platforms.
class Random {
public:
    template <class... Keys>
    constexpr explicit Random(std::uint64_t seed, Keys... keys) : state_(detail::scramble(seed + increment)) {
        (mix_in(static_cast<std::uint64_t>(keys)), ...);
    }

    /// 64 random bits.
    constexpr std::uint64_t bits() {
        state_ += increment;
        return detail::scramble(state_);
    }

    /// In [0, 1).
    constexpr double uniform() {
        constexpr int spare_bits = 64 - std::numeric_limits<double>::digits;
        constexpr double last_place = 0x1p-53;
        return static_cast<double>(bits() >> spare_bits) * last_place;
    }

    /// In [0, n).
    constexpr std::size_t below(std::size_t n) { return static_cast<std::size_t>(uniform() * static_cast<double>(n)); }

    /// Standard normal (Box and Muller 1958).
    double normal() {
        const double radius = std::sqrt(-2 * std::log(1 - uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

    /// Gamma with scale 1 (Marsaglia and Tsang 2000, whose letters these are).
    double gamma(double shape) {
        if (shape < 1) {
            const double larger = gamma(shape + 1);
            return larger * std::pow(1 - uniform(), 1 / shape);
        }
        const double d = shape - 1.0 / 3;       // formula
        const double c = 1 / std::sqrt(9 * d);  // formula
        while (true) {
            const double x = normal();
            const double root = 1 + c * x;
            const double v = root * root * root;
            if (v > 0 && std::log(1 - uniform()) < x * x / 2 + d - d * v + d * std::log(v)) return d * v;
        }
    }

    /// Poisson, by inversion.
    std::uint64_t poisson(double mean) {
        constexpr double largest_inverted = 100;  // inversion takes as many steps as the mean
        constexpr double safe_deviations = 8;     // an overshoot is then rarer than rounding can show
        std::uint64_t count = 0;
        // The n-th arrival of a unit-rate process comes at a Gamma(n) time, so a large mean is spent in few jumps.
        while (mean > largest_inverted) {
            const double arrivals = std::floor(mean - safe_deviations * std::sqrt(mean));
            mean -= gamma(arrivals);
            count += static_cast<std::uint64_t>(arrivals);
        }
        double term = std::exp(-mean);
        double left = uniform() - term;
        for (double k = 1; left > 0 && term > 0; ++k) {
            term *= mean / k;
            left -= term;
            ++count;
        }
        return count;
    }

    /// Puts the items in random order.
    template <class Range>
    void shuffle(Range& items) {
        for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
    }

    /// The numbers below n, in random order.
    std::vector<std::uint32_t> permutation(std::size_t n) {
        auto order = detail::indices_below(n);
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
    static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15ULL;  // SplitMix64's: 2^64 over the golden ratio

    constexpr void mix_in(std::uint64_t key) { state_ = detail::scramble(state_ + increment * (key + 1)); }

    std::uint64_t state_;
};

}  // namespace limpid
