#include <cmath>
#include <vector>

#include <limpid/nn/cosines.hpp>
#include <limpid/nn/pair_losses.hpp>

#include "support/common.hpp"

namespace pair_loss_tests {

using namespace limpid;

const Matrix<double> similarities{{0.9, 0.2, -0.4}, {0.1, 0.5, 0.3}, {0.0, 0.7, 0.6}};
const std::vector<std::uint32_t> group{0, 0, 1};
const nn::Pairs<double> pairs{similarities, group, 0.5};

double score(std::size_t i, std::size_t j) { return std::exp(similarities(i, j) / 0.5); }

TEST_CASE("cosines ignore lengths") {
    const Matrix<double> a{{3, 4}, {0, -2}};
    const Matrix<double> b{{10, 0}};
    CHECK(support::largest_difference(nn::Cosines<double>(a, b).values(), std::vector{0.6, 0.0}) < 1e-6);
}

TEST_CASE("the twin loss follows its formula, in which another group's items count for less") {
    const double expected = -std::log(score(0, 0) / (score(0, 0) + score(0, 1) + 0.1 * score(0, 2))) -
                            std::log(score(1, 1) / (score(1, 0) + score(1, 1) + 0.1 * score(1, 2))) -
                            std::log(score(2, 2) / (0.1 * score(2, 0) + 0.1 * score(2, 1) + score(2, 2)));
    auto gradient = zeros<double>(3, 3);
    CHECK(nn::twin_loss<double>(pairs, 0.1, 1, gradient) == doctest::Approx(expected));
}

TEST_CASE("the mixing loss follows its formula, and never pushes another group away") {
    const double share = score(0, 2) / (score(0, 1) + score(0, 2));
    const Matrix<double> wanted{{0.5, 0.5}, {1, 0}, {1, 0}};
    const double expected = 0.5 * std::log(0.5 / share) - 0.5 + share;
    auto gradient = zeros<double>(3, 3);
    CHECK(nn::mixing_loss<double>(pairs, wanted, 1, gradient) == doctest::Approx(expected).epsilon(1e-3));
    CHECK(gradient(0, 1) > 0);
    CHECK(gradient(0, 2) < 0);
    CHECK(support::largest_difference(view(gradient).row(1), std::vector<double>(3)) < 1e-9);
}

}  // namespace pair_loss_tests
