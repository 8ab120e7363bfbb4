#include <limpid/cardec/autoencoder_step.hpp>
#include <limpid/cardec/count_model.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/offsets.hpp>

#include "support/common.hpp"
#include "support/finite_differences.hpp"

namespace {

using namespace limpid;
using namespace limpid::cardec;

Csr<double> in_doubles(const Csr<>& counts) {
    return {counts.width, counts.offsets, counts.indices, {counts.values.begin(), counts.values.end()}};
}

/// Each cell is in two states of its batch.
Csr<double> two_states_each(std::size_t cells, std::size_t batches, std::size_t states) {
    Csr<double> members{.width = batches * states};
    Random random(5);
    for (std::size_t i = 0; i < cells; ++i, members.end_cell()) {
        const std::size_t first = i % batches * states + random.below(states - 1);
        const double share = random.uniform();
        members.push(first, share), members.push(first + 1, 1 - share);
    }
    return members;
}

void shake(nn::Parameters<double>& parameters) {
    Random random(9);
    for (double& value : parameters.values) value = 0.3 * random.normal();
}

}  // namespace

TEST_CASE("the branching autoencoder's gradients match finite differences, over several tiles and row blocks") {
    constexpr std::size_t n = 35;
    const Csr<double> values[] = {in_doubles(support::poisson_counts(n, 131, 1, 0.2)),
                                  in_doubles(support::poisson_counts(n, 9, 2))},
                      members = two_states_each(n, 2, 3);
    const Matrix<double> offsets[] = {support::normal_matrix<double>(6, 131, 3, 0.1),
                                      support::normal_matrix<double>(6, 9, 4, 0.1)};
    const std::vector<double> gains(n, 0.4);
    Autoencoder<double> net({{131, 9}, {3, 4}, {3, 5}, 2});
    net.add_centroids(zeros<double>(3, 2));
    shake(net.parameters);
    const Matrix<double> target =
        nn::target_distribution<double>(net.memberships(support::normal_matrix<double>(n, 2, 6)));
    const auto cells = Random(1).permutation(n);
    for (const std::size_t branches : {1, 2}) {
        AutoencoderStep<double> step;
        for (std::size_t b = 0; b < branches; ++b) step.inputs.push_back({&values[b], &members, offsets[b], gains});
        step.target = target, step.cluster_weight = 0.7;
        const auto loss = [&] {
            const StepLoss parts = step(net, cells, AutoencoderStep<double>::Mode::gradients);
            return 0.7 * parts.divergence + 1.3 * parts.reconstruction;
        };
        loss();
        CHECK(support::gradient_error(net.parameters.values, net.parameters.gradients, loss) < 1e-6);
    }
}

TEST_CASE("the count models' gradients match finite differences, with either kind of dispersion") {
    constexpr std::size_t n = 34, genes = 130;
    const auto embedding = support::normal_matrix<double>(n, 2, 1);
    const std::vector<double> size_factors(n, 1.5);
    const auto cells = Random(1).permutation(n);
    std::vector<std::uint32_t> columns(genes + 1, no_column), groups(n);
    std::iota(columns.begin() + 1, columns.end(), 0U);
    groups[3] = 1;
    const CountData<double> data{
        AnyCounts(support::poisson_counts(n, genes + 1, 2)), columns, embedding, size_factors, groups,
        support::normal_matrix<double>(2, genes, 3, 0.3)};
    for (const bool cell_dispersions : {false, true}) {
        CountModel<double> model(2, 2, genes, cell_dispersions);
        shake(model.parameters);
        CountStep<double> step;
        const auto loss = [&] { return step(model, data, cells, true); };
        loss();
        CHECK(support::gradient_error(model.parameters.values, model.parameters.gradients, loss) < 1e-5);
    }
}

TEST_CASE("offsets match alternating least squares, and their transpose is one") {
    constexpr std::size_t n = 200, batches = 3, states = 4;
    constexpr double ridge = 10;
    const Csr<double> members = two_states_each(n, batches, states);
    const Offsets<double> offsets(members, states, ridge, {1, 1, 1});
    const auto x = support::normal_matrix<double>(n, 1, 1), y = support::normal_matrix<double>(n, 1, 2);
    double mass[batches][states] = {}, sums[batches][states] = {}, shifts[batches] = {}, centres[states] = {};
    for (std::size_t j = 0; j < members.n_stored(); ++j) {
        const std::size_t b = members.indices[j] / states, k = members.indices[j] % states;
        mass[b][k] += members.values[j], sums[b][k] += members.values[j] * x.data()[j / 2];
    }
    for (std::size_t update = 0; update < 3000 * (states + batches); ++update) {
        const std::size_t which = update % (states + batches);
        double top = 0, bottom = which < states ? 0 : shift_ridge;
        for (std::size_t other = 0; other < (which < states ? batches : states); ++other) {
            const std::size_t b = which < states ? other : which - states, k = which < states ? which : other;
            const double weight = ridge / (mass[b][k] + ridge);
            top += weight * (sums[b][k] - mass[b][k] * (which < states ? shifts[b] : centres[k])),
                bottom += weight * mass[b][k];
        }
        (which < states ? centres[which] : shifts[which - states]) = top / bottom;
    }
    const Matrix<double> found = offsets.of(x);
    for (std::size_t pair = 0; pair < batches * states; ++pair) {
        const std::size_t b = pair / states, k = pair % states;
        CHECK(found.data()[pair] ==
              doctest::Approx(shifts[b] + (sums[b][k] - mass[b][k] * (centres[k] + shifts[b])) / (mass[b][k] + ridge))
                  .epsilon(1e-6));
    }
    CHECK(limpid::detail::dot(offsets.corrected(x).data(), y.data(), n) ==
          doctest::Approx(limpid::detail::dot(x.data(), offsets.corrected_transposed(y).data(), n)).epsilon(1e-9));
}
