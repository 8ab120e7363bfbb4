// Recovers the mean and dispersion of negative binomial counts by maximum likelihood.

#include <cmath>
#include <iostream>

#include <limpid/nn/adam.hpp>
#include <limpid/nn/negative_binomial.hpp>

int main() {
    using namespace limpid;
    constexpr std::size_t n = 5000;
    constexpr double true_mean = 4;
    constexpr double true_dispersion = 2;
    Random random(default_seed);
    auto counts = zeros<double>(1, n);
    for (double& x : counts) x = random.poisson(true_mean * random.gamma(true_dispersion) / true_dispersion);

    nn::Parameters<double> parameters;  // the logs of the mean and of the dispersion
    parameters.add(1, 2);
    parameters.allocate_gradients();
    nn::Adam adam(parameters);
    auto log_means = zeros<double>(1, n);
    auto dispersions = zeros<double>(1, n);
    for (int step = 0; step < 300; ++step) {
        const double dispersion = std::exp(parameters.values[1]);
        log_means.fill(parameters.values[0]);
        dispersions.fill(dispersion);
        auto d_means = zeros<double>(1, n);
        auto d_dispersions = zeros<double>(1, n);
        nn::negative_binomial_loss(counts, log_means, dispersions, 1.0 / n, view(d_means), d_dispersions);
        parameters.gradients[0] = xt::sum(d_means)();
        parameters.gradients[1] = dispersion * xt::sum(d_dispersions)();
        adam.step(parameters, 0.05);
    }
    const double mean = std::exp(parameters.values[0]);
    const double dispersion = std::exp(parameters.values[1]);
    std::cout << "mean " << mean << " (true " << true_mean << "), dispersion " << dispersion << " (true "
              << true_dispersion << ")\n";
    return std::abs(mean - true_mean) < 0.2 && std::abs(dispersion - true_dispersion) < 0.2 ? 0 : 1;
}
