#include <limpid/cardec/detail/count_scale.hpp>
#include <limpid/cardec/detail/pca_start.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("a count model trains on the same input at any scale of each branch, and then reads the embedding as it is") {
    constexpr std::size_t dimensions = 3;
    Random random(1);
    auto embedding = uninitialised<double>(50, 2 * dimensions);
    for (double& x : embedding) x = random.normal();
    Matrix<double> squashed = embedding;
    cardec::detail::scale_all(view(squashed).col_range(0, dimensions), 0.2);

    Matrix<double> input = embedding;
    const std::vector<double> factors = cardec::detail::set_spreads(view(input), dimensions);
    cardec::detail::set_spreads(view(squashed), dimensions);
    for (std::size_t j = 0; j < input.size(); ++j) CHECK(std::abs(input.data()[j] - squashed.data()[j]) < 0.01);

    cardec::CountModel<double> model({.inputs = 2 * dimensions, .units = 8, .genes = 4, .cell_dispersions = false});
    model.draw_weights(1);
    const Matrix<double> trained = model.hidden.predictions(model.parameters, view(input));
    cardec::detail::absorb_factors(model, factors);
    const Matrix<double> stored = model.hidden.predictions(model.parameters, view(embedding));
    for (std::size_t j = 0; j < stored.size(); ++j) CHECK(std::abs(stored.data()[j] - trained.data()[j]) < 1e-9);
}

}  // namespace cardec_tests
