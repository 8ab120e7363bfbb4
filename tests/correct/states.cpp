#include <limpid/correct/states.hpp>

#include "support/common.hpp"

namespace states_tests {

using namespace limpid;
using correct::States;

constexpr std::size_t n = 600;

/// Points on the sphere about its first three axes. Point i is near axis i % 3; batches alternate, and lie `gap` apart
/// along the fourth axis.
struct Points {
    Matrix<double> places = support::normal_matrix<double>(n, 4, 1, 0.05);
    std::vector<std::uint32_t> batch = std::vector<std::uint32_t>(n);

    explicit Points(double gap) {
        for (std::size_t i = 0; i < n; ++i) {
            batch[i] = i % 2;
            places(i, i % 3) += 1;
            places(i, 3) += gap * (batch[i] - 0.5);
        }
        correct::to_sphere<double>(places);
    }

    States<double> states(std::size_t count, double diversity, double trust = 1) const {
        return correct::fit_states<double>(places, batch, std::vector{trust, trust},
                                           {.states = count, .diversity = diversity}, 1);
    }
};

Matrix<double> memberships(const States<double>& states, const Matrix<double>& places,
                           const std::vector<std::uint32_t>& batch) {
    auto r = uninitialised<double>(n_rows(places), states.size());
    states.assign(places, batch, r);
    return r;
}

/// The share of the cells that have a partner from the other batch in their state.
double share_mixed(const Points& points, const States<double>& states) {
    const auto r = memberships(states, points.places, points.batch);
    auto mass = zeros<double>(2, states.size());
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t k = 0; k < states.size(); ++k) mass(points.batch[i], k) += r(i, k);
    }
    double paired = 0;
    for (std::size_t k = 0; k < states.size(); ++k) paired += 2 * std::min(mass(0, k), mass(1, k));
    return paired / n;
}

TEST_CASE("memberships follow their formula, and a faint one becomes 0") {
    const States<double> states{
        .centres = {{1, 0}, {0, 1}, {-1, 0}}, .log_bonuses = {{0, 0, 0}, {std::log(3.0), 0, 0}}, .softness = 0.5};
    const auto r = memberships(states, {{0.6, 0.8}, {0.6, 0.8}}, {0, 1});
    for (const std::size_t batch : {0, 1}) {
        const double first = (batch == 0 ? 1 : 3) * std::exp(2 * (0.6 - 1) / 0.5);
        const double second = std::exp(2 * (0.8 - 1) / 0.5);
        CHECK(r(batch, 0) == doctest::Approx(first / (first + second)));
        CHECK(r(batch, 1) == doctest::Approx(second / (first + second)));
        CHECK(r(batch, 2) == 0);
    }
}

TEST_CASE("three states find three groups") {
    const Points points(0);
    const auto states = points.states(3, 2);
    const auto r = memberships(states, points.places, points.batch);
    for (std::size_t i = 0; i < n; ++i) {
        const std::size_t state = std::max_element(view(r)[i], view(r)[i] + 3) - view(r)[i];
        REQUIRE(r(i, state) == doctest::Approx(1));
        REQUIRE(states.centres(state, i % 3) > 0.999);
    }
}

TEST_CASE("diversity draws states that would each hold one batch into holding both") {
    const Points points(0.5);
    CHECK(share_mixed(points, points.states(6, 0)) < 0.6);
    CHECK(share_mixed(points, points.states(6, 4)) > 0.75);
    CHECK(share_mixed(points, points.states(6, 4, /*trust=*/0)) < 0.6);
}

}  // namespace states_tests
