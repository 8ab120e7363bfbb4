#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/anchored/trust.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// 1,000 molecules high, with a tenth of the soup in its genes.
sweep::detail::Floor floor_with(std::size_t genes, double mass_above) {
    return {.height = 1000, .genes = limpid::detail::indices_below(genes), .mass = 0.1, .mass_above = mass_above};
}

}  // namespace

TEST_CASE("a floor is sharp if it has many genes, and little lies just above it") {
    using sweep::detail::sharpness_of;
    CHECK(sharpness_of(floor_with(50, 0.1)) == 1);
    CHECK(sharpness_of(floor_with(50, 0.2)) == doctest::Approx(0.4));
    CHECK(sharpness_of(floor_with(50, 0.4)) == 0);
    CHECK(sharpness_of(floor_with(3, 0)) == 0);
}

TEST_CASE("a floor that is not sharp is trusted as far as its height is assured, and one without genes never") {
    using sweep::detail::trust_in;
    CHECK(trust_in(floor_with(3, 0), 300) == 0);
    CHECK(trust_in(floor_with(3, 0), 500) == doctest::Approx(0.4));
    CHECK(trust_in(floor_with(3, 0), 700) == 1);
    CHECK(trust_in(floor_with(0, 0), 700) == 0);
}

TEST_CASE("the line's intercept counts only as far as it stands clear of the scatter") {
    const auto intercept_with = [](double scatter) {
        sweep::detail::DepthLine line;
        for (int depth = 1000; depth < 3000; depth += 100) {
            line.add(depth, 30 + 0.01 * depth + scatter);
            line.add(depth, 30 + 0.01 * depth - scatter);
        }
        return line.least_intercept();
    };
    CHECK(intercept_with(0) == doctest::Approx(30));
    CHECK(intercept_with(10) > 10);
    CHECK(intercept_with(10) < 20);
    CHECK(intercept_with(30) == 0);
}
