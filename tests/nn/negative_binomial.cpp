#include <limpid/nn/negative_binomial.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

using namespace limpid;

namespace {

long double textbook_nb(long double x, long double mean, long double theta) {
    return std::lgamma(theta) + std::lgamma(x + 1) - std::lgamma(x + theta) - theta * std::log(theta / (theta + mean)) -
           x * std::log(mean / (theta + mean));
}

}  // namespace

TEST_CASE("the NB loss and its gradients match the textbook formula and finite differences") {
    constexpr std::size_t rows = 23;
    constexpr std::size_t cols = 37;
    for (const auto isa : support::runnable_isas()) {
        for (const std::size_t dispersion_rows : {rows, std::size_t{1}}) {
            auto log_means = support::normal_matrix<double>(rows, cols, 1, 1.5);
            auto counts = log_means;
            auto dispersions = support::normal_matrix<double>(dispersion_rows, cols, 2, 1.5);
            Random random(3);
            for (double& x : counts) x = static_cast<double>(random.poisson(std::exp(x))) * (x > 1 ? 0.75 : 1);
            for (double& theta : dispersions) theta = std::exp(theta);
            const auto loss = [&] {
                long double sum = 0;
                for (std::size_t i = 0; i < counts.size(); ++i) {
                    sum += textbook_nb(counts.data()[i], std::exp(log_means.data()[i]),
                                       dispersions.data()[i % dispersions.size()]);
                }
                return static_cast<double>(sum / 2);
            };
            auto d_means = log_means;
            auto d_dispersions = zeros<double>(dispersion_rows, cols);
            auto spare_means = d_means;
            auto spare_dispersions = d_dispersions;
            const auto ours = [&](Matrix<double>& a, Matrix<double>& b) {
                return nn::negative_binomial_loss(counts, log_means, dispersions, 0.5, view(a), b, isa) / 2;
            };
            CHECK(ours(d_means, d_dispersions) == doctest::Approx(loss()).epsilon(1e-11));
            if (isa != simd::widest_isa()) continue;
            const auto again = [&] { return ours(spare_means, spare_dispersions); };
            CHECK(support::gradient_error(log_means, d_means, again) < 1e-6);
            CHECK(support::gradient_error(dispersions, d_dispersions, again) < 1e-6);
        }
    }
}

TEST_CASE("the NB loss keeps its accuracy in float from the smallest dispersion to the largest") {
    for (const auto isa : support::runnable_isas()) {
        for (const float theta : {1e-4F, 0.3F, 7.5F, 8.F, 200.F, 1e4F}) {
            for (const float x : {0.F, 0.25F, 1.F, 9.F, 500.F}) {
                const Matrix<float> counts{{x}};
                const Matrix<float> log_means{{std::log(x + 0.5F)}};
                const Matrix<float> dispersions{{theta}};
                auto d_mean = counts;
                auto d_theta = zeros<float>(1, 1);
                const double loss =
                    nn::negative_binomial_loss(counts, log_means, dispersions, 1, view(d_mean), d_theta, isa);
                const long double h = 1e-4L * theta;
                const auto slope = (textbook_nb(x, x + 0.5, theta + h) - textbook_nb(x, x + 0.5, theta - h)) / (2 * h);
                CHECK(std::abs(loss - textbook_nb(x, x + 0.5, theta)) < 1e-5 + 5e-6 * x);
                CHECK(std::abs(d_theta(0, 0) - slope) * theta < 1e-5 + 1e-6 * x);
            }
        }
    }
}

TEST_CASE("softplus has the sigmoid for its slope and keeps to its bounds") {
    std::vector<double> x = {-50, -2, 0, 3, 1e5};
    std::vector<double> slopes(5);
    nn::softplus_each(x.data(), slopes.data(), 5, 1e-4, 1e4);
    const auto sigmoid = [](double v) { return 1 / (1 + std::exp(-v)); };
    const std::vector expected{1e-4, std::log1p(std::exp(-2)), std::log(2), std::log1p(std::exp(3)), 1e4};
    CHECK(support::largest_difference(x, expected) < 1e-12);
    CHECK(support::largest_difference(slopes, std::vector{0.0, sigmoid(-2), 0.5, sigmoid(3), 1.0}) < 1e-12);
}
