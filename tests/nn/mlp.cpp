#include <limpid/core/matrix.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/mse.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

namespace mlp_tests {

using namespace limpid;
using nn::Activation;

/// Three layers, one of each activation, with biases that are not 0.
nn::Mlp shaken_mlp(nn::Parameters<double>& parameters) {
    nn::Mlp mlp(parameters, 5, {{19, Activation::relu}, {3, Activation::tanh}, {9, Activation::linear}});
    Random random(4);
    for (double& value : parameters.values) value += 0.1 * random.normal();
    return mlp;
}

TEST_CASE("an MLP's gradients under MSE match finite differences, for every activation") {
    nn::Parameters<double> parameters;
    const nn::Mlp mlp = shaken_mlp(parameters);
    auto in = support::normal_matrix<double>(7, 5, 1);
    const auto target = support::normal_matrix<double>(7, 9, 2);
    auto d_in = zeros<double>(7, 5);
    auto d_out = zeros<double>(7, 9);
    nn::MlpWorkspace<double> work;
    CHECK_THROWS_AS(mlp.backward(parameters, in, d_out, work), InputError);
    const auto loss = [&] { return nn::mean_squared_error(mlp.forward(parameters, in, work), target, view(d_out)); };
    loss();
    mlp.backward(parameters, in, d_out, work, d_in);
    CHECK(support::gradient_error(parameters.values, parameters.gradients, loss) < 1e-7);
    CHECK(support::gradient_error(in, d_in, loss) < 1e-7);
}

TEST_CASE("an MLP predicts what its forward pass gives, also from the first product and as a copy") {
    nn::Parameters<double> parameters;
    const nn::Mlp mlp = shaken_mlp(parameters);
    const auto in = support::normal_matrix<double>(300, 5, 1);
    nn::MlpWorkspace<double> work;
    mlp.forward(parameters, in, work);
    CHECK(support::largest_difference(mlp.predictions(parameters, in), work.output()) < 1e-12);

    auto product = multiply<double>(Product::ab, in, parameters.value(mlp.layers().front().weights));
    auto out = zeros<double>(300, 9);
    mlp.predict_after_product(parameters, product, out);
    CHECK(support::largest_difference(out, work.output()) < 1e-12);

    nn::Parameters<double> others;
    others.add(3, 3);
    const nn::Mlp copy = mlp.copied(parameters, others);
    CHECK(support::largest_difference(copy.predictions(others, in), work.output()) < 1e-12);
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

}  // namespace mlp_tests
