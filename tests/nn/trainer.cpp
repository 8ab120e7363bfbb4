#include <limpid/nn/trainer.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("Adam follows the paper's recurrence") {
    nn::Parameters<double> parameters;
    parameters.add(3, 11);
    parameters.allocate_gradients();
    nn::Adam adam(parameters, {.epsilon = 1e-14});
    const std::size_t n = parameters.values.size();
    std::vector<double> w(n);
    std::vector<double> m(n);
    std::vector<double> v(n);
    Random random(1);
    for (int t = 1; t <= 20; ++t) {
        for (std::size_t i = 0; i < n; ++i) {
            const double g = random.normal();
            parameters.gradients[i] = g;
            m[i] = 0.9 * m[i] + 0.1 * g;
            v[i] = 0.999 * v[i] + 0.001 * g * g;
            w[i] -= 0.01 * m[i] / (1 - std::pow(0.9, t)) / std::sqrt(v[i] / (1 - std::pow(0.999, t)));
        }
        adam.step(parameters, 0.01);
    }
    CHECK(support::largest_difference(parameters.values, w) < 1e-10);
}

TEST_CASE("a plateau lowers the rate, then stalls, and an improvement clears the count") {
    nn::Plateau plateau({.least_improvement = 0.1, .decay_patience = 2, .stop_patience = 3, .decay = 0.5});
    for (const double loss : {1.0, 0.95, 0.92}) plateau.observe(loss);
    CHECK(plateau.rate_factor() == 0.5);
    for (const double loss : {0.8, 0.8, 0.8}) plateau.observe(loss);
    CHECK_FALSE(plateau.stalled());
    plateau.observe(0.8);
    CHECK(plateau.stalled());
    CHECK(plateau.rate_factor() == 0.25);
}

TEST_CASE("the trainer") {
    nn::Parameters<double> parameters;
    const nn::Slice w = parameters.add(1, 1);
    std::vector<int> trained(100);
    std::vector<int> validated(100);
    // (w - 1)^2, which is not a number beyond 5.
    const auto step = [&](std::span<const std::uint32_t> items, nn::Adam<double>* adam) {
        std::vector<int>& seen = adam != nullptr ? trained : validated;
        for (const auto item : items) ++seen[item];
        const double error = parameters.values[0] - 1;
        parameters.gradients[0] = 2 * error;
        if (adam != nullptr) adam->update(parameters, w);
        return std::abs(error) > 4 ? NAN : error * error;
    };
    SUBCASE("sees each item once an epoch, for training or for validation") {
        nn::Trainer trainer(parameters, 100, {.minibatch = 16, .validation = 0.1});
        trainer.run_epoch(parameters, step);
        for (std::size_t i = 0; i < 100; ++i) CHECK(trained[i] + validated[i] == 1);
        CHECK(std::count(validated.begin(), validated.end(), 1) == 10);
    }
    SUBCASE("keeps to a budget of steps") {
        nn::Trainer trainer(parameters, 100, {.minibatch = 10, .steps = 25});
        while (!trainer.exhausted()) trainer.run_epoch(parameters, step);
        CHECK(std::accumulate(trained.begin(), trained.end(), 0) == 250);
    }
    SUBCASE("recovers from a rate that diverges") {
        nn::Trainer trainer(parameters, 100, {.minibatch = 10, .rate = 100, .epochs = 30, .anneal = true});
        while (!trainer.exhausted()) trainer.run_epoch(parameters, step);
        CHECK(trainer.curve().recoveries == 2);
        CHECK(parameters.values[0] == doctest::Approx(1).epsilon(1e-3));
    }
    SUBCASE("says so when it cannot") {
        parameters.values[0] = 50;
        nn::Trainer trainer(parameters, 100, {});
        CHECK_THROWS_AS(trainer.run_epoch(parameters, step), NumericalError);
        CHECK(parameters.values[0] == 50);
    }
}

TEST_CASE("a stall of the caller's own loss ends the steady steps, and the annealing follows in proportion") {
    nn::Parameters<double> parameters;
    const nn::Slice w = parameters.add(1, 1);
    const nn::Schedule schedule{
        .minibatch = 1, .rate = 1, .epochs = 100, .anneal = true, .plateau = {0, 0, 2}, .steady = 0.5};
    nn::Trainer<double> trainer(parameters, 1, schedule);
    const auto step = [&](std::span<const std::uint32_t>, nn::Adam<double>* adam) {
        parameters.gradient(w)[0][0] = -1;  // so that Adam moves the weight by its rate
        adam->update(parameters, w);
        return 0.0;
    };
    const auto watch = [&] { return std::abs(parameters.value(w)[0][0] - 2); };
    while (!trainer.exhausted() && !trainer.stalled()) trainer.run_epoch(parameters, step, watch);
    CHECK(trainer.curve().validation.size() == 8);
    CHECK(parameters.value(w)[0][0] == doctest::Approx(4 + 1 + 0.75 + 0.5 + 0.25));
}
