#include <limpid/core/vector_math.hpp>

#include "support/common.hpp"

#define LIMPID_KERNELS "core/special_functions.inl"
#include <limpid/core/simd/for_each_isa.inl>

namespace {

/// The worst error over 1,001 points spaced evenly in log, relative to max(|truth|, floor).
template <class T, class Kernel, class Oracle>
double worst_error(double low, double high, double floor, const Kernel& kernel, const Oracle& oracle) {
    std::vector<T> x;
    for (int i = 0; i <= 1000; ++i) x.push_back(static_cast<T>(low * std::pow(high / low, (i * 37 % 1001) / 1000.0)));
    auto y = x;
    kernel(y.data(), y.size());
    double worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        const auto truth = static_cast<double>(oracle(static_cast<long double>(x[i])));
        const double error = std::abs(y[i] - truth) / std::max(std::abs(truth), floor);
        worst = std::isnan(error) ? INFINITY : std::max(worst, error);
    }
    return worst;
}

}  // namespace

TEST_CASE_TEMPLATE("special functions match the standard library on every instruction set", T, float, double) {
    const double tight = sizeof(T) == 4 ? 5e-7 : 2e-15;
    const double loose = sizeof(T) == 4 ? 1e-5 : 1e-10;
    for (const auto isa : support::runnable_isas()) {
#define KERNEL(name) [isa](T* x, std::size_t n) { LIMPID_DISPATCH_TO(isa, name(x, n)); }
        CHECK(worst_error<T>(1e-6, 79, 0, KERNEL(exp_each), [](auto x) { return std::exp(x); }) < tight);
        CHECK(worst_error<T>(-1e-6, -79, 0, KERNEL(exp_each), [](auto x) { return std::exp(x); }) < tight);
        CHECK(worst_error<T>(1e-30, 1e30, 1e-30, KERNEL(log_each), [](auto x) { return std::log(x); }) < tight);
        CHECK(worst_error<T>(1e-20, 1e20, 0, KERNEL(log1p_each), [](auto x) { return std::log1p(x); }) < tight);
        CHECK(worst_error<T>(-1e-6, -1e3, 1, KERNEL(tanh_each), [](auto x) { return std::tanh(x); }) < tight);
        CHECK(worst_error<T>(1e-6, 1e12, 1, KERNEL(lgamma_each), [](auto x) { return std::lgamma(x); }) < loose);
#undef KERNEL
    }
}

TEST_CASE("array kernels handle every length and touch nothing past it") {
    const auto a = support::normal_matrix<float>(1, 40, 1);
    const auto b = support::normal_matrix<float>(1, 40, 2);
    for (const auto isa : support::runnable_isas()) {
        for (std::size_t n = 0; n < 40; ++n) {
            auto y = a;
            auto expected = a;
            double product = 0;
            double distance = 0;
            for (std::size_t i = 0; i < n; ++i) {
                product += a(0, i) * b(0, i);
                distance += std::pow(a(0, i) - b(0, i), 2);
                expected(0, i) += 3 * b(0, i);
            }
            LIMPID_DISPATCH_TO(isa, add_scaled(y.data(), 3.F, b.data(), n));
            CHECK(support::largest_difference(y, expected) < 1e-5);
            CHECK(LIMPID_DISPATCH_TO(isa, dot(a.data(), b.data(), n)) == doctest::Approx(product));
            CHECK(LIMPID_DISPATCH_TO(isa, squared_distance(a.data(), b.data(), n)) == doctest::Approx(distance));
        }
    }
}

TEST_CASE("the trimmed softmax drops faint terms and shares their weight among the rest") {
    std::vector<double> scores{1000 + std::log(6), 1000 + std::log(0.5), 1000 + std::log(2), -1000};
    limpid::detail::trimmed_softmax(scores.data(), scores.size(), 0.1);
    CHECK(support::largest_difference(scores, std::vector{0.75, 0.0, 0.25, 0.0}) < 1e-12);
}
