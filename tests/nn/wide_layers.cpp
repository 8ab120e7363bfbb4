#include <limpid/nn/wide_layers.hpp>

#include "support/common.hpp"

namespace wide_layers_tests {

using namespace limpid;

constexpr std::size_t n = 40;
constexpr std::size_t wide = 300;
constexpr std::size_t narrow = 3;

TEST_CASE("tiles cover the columns once, and those of a wide layer are nearly 64") {
    for (const std::size_t columns : {0, 1, 128, 129, 8191, 8192, 8193, 17'000, 60'000}) {
        const nn::Tiles tiles(columns);
        CHECK(tiles.size() <= 64);
        CHECK((columns < 8000 || tiles.size() >= 57));
        std::size_t covered = 0;
        for (std::size_t t = 0; t < tiles.size(); ++t) {
            REQUIRE(tiles[t].first == covered);
            REQUIRE(tiles[t].width() > 0);
            covered = tiles[t].last;
        }
        CHECK(covered == columns);
    }
}

TEST_CASE("the tiles of a wide input add up to the MLP's first product") {
    nn::Parameters<double> parameters;
    const nn::WideInput input(nn::Mlp(parameters, wide, {{narrow}}));
    const auto in = support::normal_matrix<double>(n, wide, 1);
    nn::TileSum<double> sum;
    sum.resize(input.tiles().size(), n, narrow);
    for (std::size_t t = 0; t < input.tiles().size(); ++t) {
        const nn::Tile tile = input.tiles()[t];
        input.forward(parameters, tile, view(in).col_range(tile.first, tile.last), sum.term(tile));
    }
    auto product = uninitialised<double>(n, narrow);
    nn::for_row_blocks(n, [&](nn::Rows rows) { sum.add_up(rows, product); });
    CHECK(support::largest_difference(product, multiply<double>(Product::ab, in, parameters.value(input.weights))) <
          1e-12);
}

TEST_CASE("the tiles of a wide output, and a copy of some of its outputs, compute hidden W' + b") {
    nn::Parameters<double> parameters;
    const nn::WideOutput output(parameters, narrow, wide);
    const auto weights = support::normal_matrix<double>(wide, narrow, 1);
    const auto bias = support::normal_matrix<double>(1, wide, 2);
    const auto hidden = support::normal_matrix<double>(n, narrow, 3);
    limpid::detail::copy<double>(weights, parameters.value(output.weights));
    limpid::detail::copy<double>(bias, parameters.value(output.bias));
    const Matrix<double> expected = multiply<double>(Product::abt, hidden, weights) + bias;

    auto out = uninitialised<double>(n, wide);
    for (std::size_t t = 0; t < output.tiles().size(); ++t) {
        const nn::Tile tile = output.tiles()[t];
        output.forward(parameters, tile, hidden, view(out).col_range(tile.first, tile.last));
    }
    CHECK(support::largest_difference(out, expected) < 1e-12);

    nn::Parameters<double> others;
    const nn::WideOutput part = output.copied(parameters, others, std::vector{299U, 7U});
    auto two = uninitialised<double>(n, 2);
    part.forward(others, part.tiles()[0], hidden, two);
    CHECK(two(5, 0) == doctest::Approx(expected(5, 299)));
    CHECK(two(5, 1) == doctest::Approx(expected(5, 7)));
}

}  // namespace wide_layers_tests
