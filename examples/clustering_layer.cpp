// Sharpens two overlapping groups of points by descending the Student-t clustering loss.

#include <iostream>

#include <limpid/nn/adam.hpp>
#include <limpid/nn/clustering_layer.hpp>

int main() {
    using namespace limpid;
    constexpr std::size_t n = 200;
    nn::Parameters<double> parameters;
    const nn::Slice points = parameters.add(n, 2);  // stands in for an encoder's output
    const nn::ClusteringLayer layer(parameters, 2, 2);
    parameters.allocate_gradients();

    Random random(default_seed);
    const View<double> z = parameters.value(points);
    for (std::size_t i = 0; i < n; ++i) {
        z[i][0] = (i % 2 == 0 ? -1 : 1) + 0.5 * random.normal();
        z[i][1] = 0.5 * random.normal();
    }
    parameters.value(layer.centroids)[0][0] = -0.5;
    parameters.value(layer.centroids)[1][0] = 0.5;

    nn::Adam adam(parameters);
    auto q = zeros<double>(n, 2);
    auto pull = zeros<double>(n, 2);
    double confidence = 0;
    for (int step = 0; step <= 200; ++step) {
        layer.forward(parameters, z, q);
        const auto p = nn::target_distribution<double>(q);
        fill(parameters.gradient(points), 0);
        layer.backward(parameters, z, p, 1.0 / n, pull, parameters.gradient(points));
        layer.gradients(parameters, z, pull);
        adam.step(parameters, 0.02);

        confidence = 0;
        for (std::size_t i = 0; i < n; ++i) confidence += std::max(q(i, 0), q(i, 1)) / n;
        if (step % 50 == 0) std::cout << "step " << step << ": mean top membership " << confidence << '\n';
    }
    return confidence > 0.95 ? 0 : 1;
}
