#include <numeric>

#include <limpid/cardec/detail/count_step.hpp>

#include "cardec/fixtures.hpp"
#include "support/finite_differences.hpp"

namespace cardec_tests {

/// A small count model and a minibatch, which span several tiles of genes and blocks of rows. The matrix's first gene
/// is not modelled.
struct CountCase {
    static constexpr std::size_t n = 34;
    static constexpr std::size_t genes = 130;

    AnyCounts counts{support::poisson_counts(n, genes + 1, 2)};
    std::vector<std::uint32_t> columns = std::vector<std::uint32_t>(genes + 1, no_column);
    Matrix<double> embedding = support::normal_matrix<double>(n, 2, 1);
    std::vector<double> size_factors = std::vector<double>(n, 1.5);
    std::vector<std::uint32_t> groups = std::vector<std::uint32_t>(n);
    Matrix<double> log_factors = support::normal_matrix<double>(2, genes, 3, 0.3);
    std::vector<std::uint32_t> cells = Random(1).permutation(n);
    cardec::CountModel<double> model;

    explicit CountCase(bool cell_dispersions)
        : model({.inputs = 2, .units = 2, .genes = genes, .cell_dispersions = cell_dispersions}) {
        std::iota(columns.begin() + 1, columns.end(), 0U);
        groups[3] = 1;
        shake(model.parameters);
        model.parameters.allocate_gradients();
    }

    /// Takes one step, and returns the loss before it.
    double train(nn::Adam<double>& adam, double rate, double penalty) {
        const cardec::detail::CountData<double> data{.counts = counts,
                                                     .columns = columns,
                                                     .embedding = embedding,
                                                     .size_factors = size_factors,
                                                     .groups = groups,
                                                     .log_factors = log_factors};
        adam.begin_step(rate);
        return cardec::detail::CountStep<double>(model, data, penalty).train(cells, adam);
    }

    /// Sets the gradients and moves no weight.
    double loss() {
        nn::Adam<double> idle(model.parameters);
        return train(idle, 0, 0);
    }

    /// Adds the gradient of penalty w^2 / 2 for the weights of both outputs.
    void add_penalty(double penalty) {
        for (const nn::Slice slice : {model.mean.weights, model.dispersion.weights}) {
            for (std::size_t i = slice.offset; i < slice.offset + slice.size(); ++i) {
                model.parameters.gradients[i] += penalty * model.parameters.values[i];
            }
        }
    }
};

TEST_CASE("the count models' gradients match finite differences, with either kind of dispersion") {
    for (const bool cell_dispersions : {false, true}) {
        CountCase given(cell_dispersions);
        const auto loss = [&] { return given.loss(); };
        loss();
        CHECK(support::gradient_error(given.model.parameters.values, given.model.parameters.gradients, loss) < 1e-5);
    }
}

TEST_CASE("a count model's steps, taken tile by tile, equal Adam's on the whole gradient and lower the loss") {
    constexpr double rate = 0.02;
    constexpr double penalty = 1e-3;
    for (const bool cell_dispersions : {false, true}) {
        CountCase fused(cell_dispersions);
        CountCase plain(cell_dispersions);
        nn::Adam<double> fused_adam(fused.model.parameters);
        nn::Adam<double> plain_adam(plain.model.parameters);
        const double first_loss = fused.loss();
        for (int step = 0; step < 5; ++step) {
            fused.train(fused_adam, rate, penalty);
            plain.loss();
            plain.add_penalty(penalty);
            plain_adam.step(plain.model.parameters, rate);
        }
        CHECK(support::largest_difference(fused.model.parameters.values, plain.model.parameters.values) < 1e-12);
        CHECK(fused.loss() < 0.97 * first_loss);
    }
}

}  // namespace cardec_tests
