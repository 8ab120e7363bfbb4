#include <limpid/core/matrix.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/mse.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

using namespace limpid;
using nn::Activation;

TEST_CASE("an MLP's gradients under MSE match finite differences, for every activation") {
    nn::Parameters<double> parameters;
    const nn::Mlp mlp(parameters, 5, {{19, Activation::relu}, {3, Activation::tanh}, {9, Activation::linear}});
    Random random(4);
    for (double& value : parameters.values) value += 0.1 * random.normal();
    auto in = support::normal_matrix<double>(7, 5, 1), d_in = in;
    const auto target = support::normal_matrix<double>(7, 9, 2);
    auto d_out = target;
    nn::MlpWorkspace<double> work;
    const auto loss = [&] { return nn::mean_squared_error(mlp.forward(parameters, in, work), target, view(d_out)); };
    loss();
    mlp.backward(parameters, in, d_out, work, d_in);
    CHECK(support::gradient_error(parameters.values, parameters.gradients, loss) < 1e-7);
    CHECK(support::gradient_error(in, d_in, loss) < 1e-7);
}

TEST_CASE("a dense layer computes activation(x W + b)") {
    nn::Parameters<float> parameters;
    const nn::Dense layer(parameters, 2, 2, Activation::relu);
    limpid::detail::copy(Matrix<float>{{1, -1}, {2, -2}}, parameters.value(layer.weights));
    limpid::detail::copy(Matrix<float>{{0.5F, 0.5F}}, parameters.value(layer.bias));
    auto out = zeros<float>(1, 2);
    layer.forward(parameters, Matrix<float>{{1, 1}}, out);
    CHECK(support::largest_difference(out, std::vector{3.5, 0.0}) == 0);
    CHECK_THROWS_AS(layer.forward(parameters, zeros<float>(1, 3), out), InputError);
}
