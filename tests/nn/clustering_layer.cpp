#include <limpid/core/matrix.hpp>
#include <limpid/nn/clustering_layer.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

using namespace limpid;

TEST_CASE("memberships and their target follow the formulas") {
    nn::Parameters<double> parameters;
    const nn::ClusteringLayer layer(parameters, 2, 1);
    parameters.value(layer.centroids)[1][0] = 2;
    auto q = zeros<double>(2, 2);
    layer.forward(parameters, Matrix<double>{{0.0}, {1.0}}, q);
    CHECK(support::largest_difference(q, std::vector{5. / 6, 1. / 6, 0.5, 0.5}) < 1e-15);
    CHECK(support::largest_difference(nn::target_distribution<double>(q),
                                      std::vector{25. / 27, 2. / 27, 1. / 3, 2. / 3}) < 1e-15);
    CHECK(nn::hard_labels<double>(Matrix<double>{{0.2, 0.8}, {0.6, 0.4}}) == std::vector<std::uint32_t>{1, 0});
}

TEST_CASE("the KL loss's gradients match finite differences") {
    nn::Parameters<double> parameters;
    const nn::ClusteringLayer layer(parameters, 4, 3);
    parameters.allocate_gradients();
    limpid::detail::copy(support::normal_matrix<double>(4, 3, 1), parameters.value(layer.centroids));
    auto z = support::normal_matrix<double>(11, 3, 2);
    auto d_z = zeros<double>(11, 3);
    auto q = zeros<double>(11, 4);
    auto pull = zeros<double>(11, 4);
    layer.forward(parameters, z, q);
    const auto p = nn::target_distribution<double>(q);
    const auto loss = [&] {
        layer.forward(parameters, z, q);
        double sum = 0;
        for (std::size_t i = 0; i < p.size(); ++i) sum += p.data()[i] * std::log(p.data()[i] / q.data()[i]);
        return 0.3 * sum;
    };
    CHECK(0.3 * layer.backward(parameters, z, p, 0.3, pull, d_z) == doctest::Approx(loss()).epsilon(1e-12));
    layer.gradients(parameters, z, pull);
    CHECK(support::gradient_error(z, d_z, loss) < 1e-7);
    CHECK(support::gradient_error(parameters.values, parameters.gradients, loss) < 1e-7);
}
