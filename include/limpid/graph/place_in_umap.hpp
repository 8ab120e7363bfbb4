#pragma once

// Further points on a finished UMAP: each goes among those of its neighbours that are already there.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/graph/approximate_neighbours.hpp>
#include <limpid/graph/fuzzy_graph.hpp>

namespace limpid {
namespace detail {

/// A place on a layout, and how much speaks for it.
struct WeightedPlace {
    float x = 0;
    float y = 0;
    float weight = 0;
};

/// The weighted mean and the total weight of those places that lie close to `centre`, which is one of them.
inline WeightedPlace mean_place_around(const WeightedPlace& centre, std::span<const WeightedPlace> places) {
    constexpr float squared_reach = 1;  // about where the likeness of two places, 1 / (1 + a d2^b), falls to a half
    WeightedPlace sum;
    for (const WeightedPlace& place : places) {
        const float dx = centre.x - place.x;
        const float dy = centre.y - place.y;
        const float weight = dx * dx + dy * dy < squared_reach ? place.weight : 0;
        sum.x += weight * place.x;
        sum.y += weight * place.y;
        sum.weight += weight;
    }
    if (sum.weight == 0) return {};
    return {sum.x / sum.weight, sum.y / sum.weight, sum.weight};
}

/// The weighted mean of the heaviest huddle of places. A mean over two islands would lie in the sea between them.
inline WeightedPlace agreed_place(std::span<const WeightedPlace> places) {
    WeightedPlace heaviest;
    for (const WeightedPlace& centre : places) {
        const WeightedPlace huddle = mean_place_around(centre, places);
        if (huddle.weight <= heaviest.weight) continue;
        heaviest = huddle;
    }
    return heaviest;
}

}  // namespace detail

/// Where `queries` lie in the `layout` of `points`, as queries x 2.
template <class T>
Matrix<float> place_in_umap(In<T> points, In<float> layout, In<T> queries, std::uint64_t seed = default_seed) {
    constexpr std::size_t k = 8;  // more neighbours outvote a stray one better, and blur the layout more
    detail::require(points.rows > 0 && layout.rows == points.rows && layout.cols == 2,
                    "a layout has two columns, one row a point");
    auto placed = zeros<float>(queries.rows, 2);
    const auto place = [&](std::size_t query, std::span<const std::uint32_t> neighbours, std::span<const T> distances) {
        std::array<float, k> memberships;
        detail::fuzzy_memberships(distances, memberships.data());
        std::array<detail::WeightedPlace, k> places;
        for (std::size_t j = 0; j < neighbours.size(); ++j) {
            places[j] = {layout[neighbours[j]][0], layout[neighbours[j]][1], memberships[j]};
        }
        const auto agreed = detail::agreed_place(std::span(places).first(neighbours.size()));
        placed(query, 0) = agreed.x;
        placed(query, 1) = agreed.y;
    };
    for_approximate_neighbours<T>(points, queries, k, place, {.seed = seed});
    return placed;
}

}  // namespace limpid
