#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/anchored/floors.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// The floor of a type with a million molecules, against a soup of 200 equal genes. The first 50 genes hold 500
/// molecules each, as they would with 100,000 foreign ones, except those that `change` sets.
template <class Change>
sweep::detail::Floor floor_after(const Change& change) {
    std::vector<double> observed(200, 6500);
    std::fill_n(observed.begin(), 50, 500);
    change(observed);
    return sweep::detail::find_floor(observed, 1e6, std::vector<double>(200, 1.0 / 200));
}

}  // namespace

TEST_CASE("the floor holds the genes that are off, and its height is the contamination") {
    const auto floor = floor_after([](auto&) {});
    CHECK(floor.height == doctest::Approx(1e5));
    CHECK(floor.genes == limpid::detail::indices_below(50));
    CHECK(floor.counts == 50 * 500);
    CHECK(floor.mass == doctest::Approx(0.25));
    CHECK(floor.mass_above == 0);
    CHECK(floor.most_height == doctest::Approx(1.4 * 200 * (500 + 3 * std::sqrt(501) + 3)));
}

TEST_CASE("two stray genes do not pull the floor down, but three make a floor of their own") {
    CHECK(floor_after([](auto& observed) { std::fill_n(observed.begin(), 2, 50); }).height == doctest::Approx(1e5));
    CHECK(floor_after([](auto& observed) { std::fill_n(observed.begin(), 3, 50); }).height == doctest::Approx(1e4));
}

TEST_CASE("faintly expressed genes lie above the floor, and do not lift it") {
    const auto floor = floor_after([](auto& observed) { std::fill_n(observed.begin() + 50, 20, 1000); });
    CHECK(floor.height == doctest::Approx(1e5));
    CHECK(floor.genes.size() == 50);
    CHECK(floor.mass_above == doctest::Approx(0.1));
}

TEST_CASE("among few counts the floor is the lowest pile, and not the weak genes above it") {
    std::vector<double> observed(200, 40);  // of 30 that are typical
    for (std::size_t g = 0; g < 12; ++g) observed[g] = static_cast<double>(g % 3);
    for (std::size_t g = 12; g < 60; ++g) observed[g] = static_cast<double>(7 + g % 5);
    const auto floor = sweep::detail::find_floor(observed, 8000, std::vector<double>(200, 1.0 / 200));
    CHECK(floor.height == doctest::Approx(200).epsilon(0.3));
}

TEST_CASE("a type that is just like the soup has no genes on its floor") {
    const auto floor = floor_after([](auto& observed) { observed.assign(200, 5000); });
    CHECK(floor.genes.empty());
    CHECK(floor.mass == 0);
}
