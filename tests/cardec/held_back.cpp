#include <limpid/cardec/detail/held_back.hpp>

#include "cardec/fixtures.hpp"

namespace cardec_tests {

TEST_CASE("molecules are held back binomially, from small counts and large, and never a fraction of one") {
    constexpr int draws = 4000;
    Random random(1);
    for (const float count : {5.F, 5000.F}) {
        double sum = 0;
        double squares = 0;
        for (int i = 0; i < draws; ++i) {
            const double gap = cardec::detail::drawn_molecules(count, 0.2, random) - 0.2 * count;
            sum += gap / std::sqrt(0.16 * count);
            squares += gap * gap / (0.16 * count);
        }
        CHECK(std::abs(sum / draws) < 0.06);
        CHECK(std::abs(squares / draws - 1) < 0.1);
    }
    CHECK(cardec::detail::drawn_molecules(0.9F, 0.99, random) == 0);
}

TEST_CASE("a count model stops when held-back molecules gain no more, although its own loss still falls") {
    const Study small({.cells = 200, .genes = 400, .batches = 1, .types = 2, .depth = 600});
    auto options = quick();
    options.counts.epochs = 150;
    options.weight_penalty = 0;
    const auto curve_of = [&] { return integrated(small, options).curves.at(std::string(cardec::curves::hvg_counts)); };
    const nn::Curve watched = curve_of();
    CHECK(watched.validation.size() < options.counts.epochs / 2);
    options.held_back = 0;
    options.counts.plateau.stop_patience = 0;
    const nn::Curve unwatched = curve_of();
    CHECK(unwatched.validation.empty());
    CHECK(unwatched.training.back() < unwatched.training[watched.training.size()]);
}

}  // namespace cardec_tests
