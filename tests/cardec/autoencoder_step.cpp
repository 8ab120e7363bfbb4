#include <array>

#include <limpid/cardec/detail/autoencoder_step.hpp>

#include "cardec/fixtures.hpp"
#include "support/finite_differences.hpp"
#include "support/states.hpp"

namespace cardec_tests {

/// A small autoencoder and a minibatch, which span several tiles of genes and blocks of rows.
struct AutoencoderCase {
    static constexpr std::size_t n = 35;

    double reconstruction_weight = 1.3;
    double cluster_weight = 0.7;
    cardec::detail::TwinWeights twin_weights;
    std::vector<std::uint32_t> batch = alternating();
    std::vector<std::uint32_t> families{0, 1};
    std::vector<std::vector<std::uint32_t>> factors{{1, 0}, {0, 0}};
    std::vector<double> trust{1, 1};
    std::vector<double> size_factors = std::vector<double>(n, 2);
    GeneScaling<double> scaling = gene_scaling<double>({{n}, zeros<double>(1, 131), zeros<double>(1, 131)});

    std::array<Csr<double>, 2> values{counts_of(131, 0.2), counts_of(9, 0.5)};
    std::array<Matrix<double>, 2> offsets{support::normal_matrix<double>(6, 131, 3, 0.1),
                                          support::normal_matrix<double>(6, 9, 4, 0.1)};
    Csr<double> members = support::two_states_each(n, 2, 3);
    std::vector<double> gains = std::vector<double>(n, 0.4);
    std::vector<std::uint32_t> cells = Random(1).permutation(n);
    cardec::Autoencoder<double> net = shaken_network();
    Matrix<double> target = nn::target_distribution<double>(net.memberships(support::normal_matrix<double>(n, 2, 6)));

    static std::vector<std::uint32_t> alternating() {
        std::vector<std::uint32_t> labels(n);
        for (std::size_t i = 0; i < n; ++i) labels[i] = i % 2;
        return labels;
    }

    static Csr<double> counts_of(std::size_t genes, double mean) {
        const Csr<> counts = support::poisson_counts(n, genes, genes, mean);
        return {.width = genes,
                .offsets = counts.offsets,
                .indices = counts.indices,
                .values = Buffer<double>(counts.values.begin(), counts.values.end())};
    }

    static cardec::Autoencoder<double> shaken_network() {
        cardec::Autoencoder<double> made({.branches = {{{131, 3, 3}, {9, 4, 5}}}, .dimensions = 2});
        made.set_centroids(zeros<double>(3, 2));
        made.branches[0].squash.strength = 2;
        made.clustering.kernel = {.width = 0.3, .power = 2.5, .log_priors = {0, 1, -1}};
        shake(made.parameters);
        made.parameters.allocate_gradients();
        return made;
    }

    std::vector<cardec::detail::BranchInput<double>> inputs(std::size_t branches) const {
        std::vector<cardec::detail::BranchInput<double>> all(branches);
        for (std::size_t b = 0; b < branches; ++b) {
            all[b] = {.cells = {.values = values[b].view(),
                                .scaling = &scaling,
                                .batch = batch,
                                .size_factors = size_factors},
                      .members = members.view(),
                      .offsets = offsets[b],
                      .gains = gains};
        }
        return all;
    }

    /// Trains the first `branches` by one step, and returns the whole loss before it.
    double train(std::size_t branches, nn::Adam<double>& adam, double rate) {
        cardec::detail::Losses<double> losses{.reconstruction = {.weight = reconstruction_weight}};
        losses.clustering.emplace(target, cluster_weight);
        if (twin_weights.twin + twin_weights.mixing > 0) {
            const cardec::detail::CellStates<double> states{.members = members.view(),
                                                            .batch = batch,
                                                            .families = families,
                                                            .factors = factors,
                                                            .trust = trust,
                                                            .state_sizes = {9, 17, 9}};
            losses.twins.emplace(states, twin_weights);
        }
        cardec::detail::AutoencoderStep<double> step(net, inputs(branches), losses);
        adam.begin_step(rate);
        const auto found = step.train(cells, adam);
        const auto twins = found.twins.value_or(cardec::detail::TwinLossValues());
        return cluster_weight * found.clustering + reconstruction_weight * found.reconstruction +
               twin_weights.twin * twins.twin + twin_weights.mixing * twins.mixing;
    }

    /// Sets the gradients and moves no weight.
    double loss(std::size_t branches) {
        nn::Adam<double> idle(net.parameters);
        return train(branches, idle, 0);
    }
};

TEST_CASE("the branching autoencoder's gradients match finite differences") {
    for (const std::size_t branches : {1, 2}) {
        AutoencoderCase given;
        const auto loss = [&] { return given.loss(branches); };
        loss();
        CHECK(support::gradient_error(given.net.parameters.values, given.net.parameters.gradients, loss) < 1e-6);
    }
}

TEST_CASE("on twins the gradients match finite differences, for each loss alone") {
    for (const std::size_t alone : {0, 1, 2, 3}) {
        CAPTURE(alone);
        const auto weight_of = [&](std::size_t loss) { return loss == alone ? 1.5 : 0; };
        AutoencoderCase given{.reconstruction_weight = weight_of(0),
                              .cluster_weight = weight_of(1),
                              .twin_weights = {weight_of(2) + 1e-12, weight_of(3)}};
        const auto loss = [&] { return given.loss(2); };
        CHECK(loss() > 1e-3);
        CHECK(support::gradient_error(given.net.parameters.values, given.net.parameters.gradients, loss) < 1e-5);
    }
}

TEST_CASE("the autoencoder's steps, taken tile by tile, equal Adam's on the whole gradient and lower the loss") {
    constexpr double rate = 0.01;
    AutoencoderCase fused;
    AutoencoderCase plain;
    nn::Adam<double> fused_adam(fused.net.parameters);
    nn::Adam<double> plain_adam(plain.net.parameters);
    const double first_loss = fused.loss(2);
    for (int step = 0; step < 5; ++step) {
        fused.train(2, fused_adam, rate);
        plain.loss(2);
        plain_adam.step(plain.net.parameters, rate);
    }
    CHECK(support::largest_difference(fused.net.parameters.values, plain.net.parameters.values) < 1e-12);
    CHECK(fused.loss(2) < 0.95 * first_loss);
}

TEST_CASE("evaluating the autoencoder gives the loss that training starts from, and moves no weight") {
    AutoencoderCase given;
    const Buffer<double> before = given.net.parameters.values;
    cardec::detail::Losses<double> losses;
    cardec::detail::AutoencoderStep<double> step(given.net, given.inputs(2), losses);
    const double evaluated = step.evaluate(given.cells).reconstruction;
    CHECK(given.net.parameters.values == before);
    nn::Adam<double> adam(given.net.parameters);
    adam.begin_step(0.01);
    CHECK(step.train(given.cells, adam).reconstruction == evaluated);
}

}  // namespace cardec_tests
