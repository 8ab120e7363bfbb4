#include <limpid/cardec/detail/pca_start.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("a branch that starts as a PCA embeds the weighted scores, and decodes them along the same axes") {
    constexpr std::size_t n = 5;
    constexpr std::size_t genes = 7;
    const auto axes = support::normal_matrix<double>(genes, 2, 1, 0.2);
    const auto values = support::normal_matrix<double>(n, genes, 2);
    const Matrix<double> weights{{0.9, 0.4}};
    const Matrix<double> expected = xt::tanh(multiply<double>(Product::ab, values, axes) * weights);
    for (const std::size_t b : {cardec::hvg, cardec::lvg}) {
        cardec::Autoencoder<double> net({.branches = {{{genes, 6, 6}, {genes, 6, 9}}}, .dimensions = 2});
        cardec::detail::start_as_pca<double>(net, b, {axes, {0.9, 0.4}}, 1);
        const cardec::Branch& branch = net.branches[b];
        CHECK(support::largest_difference(branch.encoder.predictions(net.parameters, values), expected) < 1e-9);

        auto embedding = support::normal_matrix<double>(n, 4, 3);  // the other branch's part is not heard
        limpid::detail::copy<double>(expected, net.encoded_by(b, view(embedding)));
        const auto units = branch.decoder.predictions(net.parameters, net.decoded_by(b, view(embedding)));
        auto out = uninitialised<double>(n, genes);
        branch.output.forward(net.parameters, {.last = genes}, units, out);
        const Matrix<double> scores = expected / weights;
        CHECK(support::largest_difference(out, multiply<double>(Product::abt, scores, axes)) < 1e-9);
    }
}

}  // namespace cardec_tests
