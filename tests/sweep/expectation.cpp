#include <limpid/sweep/expectation.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

TEST_CASE("on every instruction set, the E-step splits counts without noise into their true sources") {
    using namespace limpid;
    support::ExactSample sample;
    for (std::uint32_t i = 0; i < 90; ++i) sample.add_cell(i % 3, {.own = 720, .ambient = 180, .swapped = 100});
    sweep::Mixture<float> mixture{
        .profiles = zeros<float>(3, 300), .ambient = sample.ambient, .bulk = sample.bulk, .beta = 0.1};
    for (std::size_t k = 0; k < 3; ++k) std::copy_n(sample.profiles[k].begin(), 300, view(mixture.profiles)[k]);
    const Matrix<float> true_own = 30 * 720 * mixture.profiles;
    const std::vector<double> alpha(90, 0.2);
    double log_likelihood = 0;
    for (const double count : sample.counts.values) log_likelihood += count * std::log(count / 1000);

    for (const auto isa : support::runnable_isas()) {
        sweep::Expectation<float> step;
        step.run(sample.counts, mixture, sample.types, alpha, {.likelihood = true, .isa = isa});
        CHECK(step.cells[0].own == doctest::Approx(720).epsilon(1e-5));
        CHECK(step.cells[0].ambient == doctest::Approx(180).epsilon(1e-5));
        CHECK(step.cells[0].bulk == doctest::Approx(100).epsilon(1e-5));
        CHECK(support::largest_difference(step.own, true_own) < 1e-3);
        CHECK(step.total().log_likelihood == doctest::Approx(log_likelihood).epsilon(1e-5));
    }
}
