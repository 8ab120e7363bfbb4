// Fits y = sin(3 x) with a small MLP, explicit backprop and Adam.

#include <cmath>
#include <iostream>

#include <limpid/nn/adam.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/mse.hpp>

int main() {
    using namespace limpid;
    constexpr std::size_t n = 64;
    auto x = zeros<float>(n, 1);
    auto y = zeros<float>(n, 1);
    for (std::size_t i = 0; i < n; ++i) {
        x(i, 0) = 2.F * static_cast<float>(i) / n - 1;
        y(i, 0) = std::sin(3 * x(i, 0));
    }

    nn::Parameters<float> parameters;
    const nn::Mlp mlp(parameters, 1, {{32, nn::Activation::tanh}, {1, nn::Activation::linear}});
    nn::Adam adam(parameters);
    nn::MlpWorkspace<float> work;
    auto d_out = zeros<float>(n, 1);
    double loss = 0;
    for (int step = 0; step <= 1000; ++step) {
        loss = nn::mean_squared_error(mlp.forward(parameters, x, work), y, view(d_out));
        mlp.backward(parameters, x, d_out, work);
        adam.step(parameters, 0.02);
        if (step % 250 == 0) std::cout << "step " << step << ": mean squared error " << loss << '\n';
    }
    return loss < 0.01 ? 0 : 1;
}
