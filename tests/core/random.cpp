#include <limpid/core/random.hpp>

#include "support/common.hpp"

namespace {

template <class Draw>
void check_moments(double mean, double variance, const Draw& draw) {
    constexpr int n = 40000;
    limpid::Random random(7);
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < n; ++i) {
        const double deviation = static_cast<double>(draw(random)) - mean;
        sum += deviation;
        squares += deviation * deviation;
    }
    CHECK(std::abs(sum / n) < 4 * std::sqrt(variance / n));
    CHECK(std::abs(squares / n / variance - 1) < 0.08);
}

}  // namespace

TEST_CASE("distributions have their moments") {
    check_moments(0.5, 1. / 12, [](auto& r) { return r.uniform(); });
    check_moments(0, 1, [](auto& r) { return r.normal(); });
    for (const double x : {0.3, 4.0, 90.0, 5000.0}) {
        check_moments(x, x, [x](auto& r) { return r.gamma(x); });
        check_moments(x, x, [x](auto& r) { return r.poisson(x); });
    }
}

TEST_CASE("a stream depends on its keys and their order") {
    using limpid::Random;
    CHECK(Random(1, 2, 3).bits() == Random(1, 2, 3).bits());
    CHECK(Random(1, 2, 3).bits() != Random(1, 3, 2).bits());
    CHECK(Random(1, 2).bits() != Random(2, 1).bits());
}
