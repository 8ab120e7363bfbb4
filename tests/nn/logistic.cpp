#include <cmath>

#include <limpid/nn/logistic.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

TEST_CASE("the logistic loss has the right gradient, and stays finite at any log odds") {
    using namespace limpid;
    Matrix<double> log_odds{{0.0}, {2.0}, {-1.5}, {0.3}};
    const Matrix<double> target{{1.0}, {0.0}, {0.0}, {0.7}};
    auto delta = zeros<double>(4, 1);
    const auto loss = [&] { return nn::logistic_loss<double>(log_odds, target, delta); };
    loss();
    CHECK(support::gradient_error(log_odds, delta, loss) < 1e-6);

    log_odds = Matrix<double>{{1000.0}, {1000.0}, {-1000.0}, {0.0}};
    CHECK(loss() == doctest::Approx((1000 + std::log(2.0)) / 4));
    CHECK_THROWS_AS(nn::logistic_loss<double>(log_odds, zeros<double>(3, 1), delta), InputError);
}
