#pragma once

// How far apart two sets of points lie, for their spread.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::detail {

/// The distance between their means, in two measures of their spread.
struct Separation {
    double in_deviations = 0;  ///< along the line between them; high where there is a valley on the way
    double in_radii = 0;       ///< about their means; high where the difference is much of all that varies
};

/// The mean of the chosen points.
template <class T>
std::vector<T> centre_of(In<T> points, std::span<const std::uint32_t> chosen) {
    std::vector<T> centre(points.cols);
    for (const auto i : chosen) add_scaled(centre.data(), 1 / static_cast<T>(chosen.size()), points[i], points.cols);
    return centre;
}

template <class T>
Separation separation_of(In<T> points, std::span<const std::uint32_t> one, std::span<const std::uint32_t> other) {
    constexpr double tiny = 1e-30;  // the points may coincide
    const std::vector<T> one_centre = centre_of<T>(points, one);
    const std::vector<T> other_centre = centre_of<T>(points, other);
    const std::vector<T> line = vector_of<T>(as_array(one_centre) - as_array(other_centre));
    const auto along = [&](const T* point) { return static_cast<double>(dot(point, line.data(), line.size())); };
    double variance_along = tiny;
    double squared_radius = tiny;
    const auto add = [&](std::span<const std::uint32_t> chosen, const std::vector<T>& centre) {
        const double weight = 0.5 / std::max(static_cast<double>(chosen.size()) - 1, 1.0);
        const double middle = along(centre.data());
        for (const auto i : chosen) {
            variance_along += weight * std::pow(along(points[i]) - middle, 2);
            squared_radius += weight * squared_distance(points[i], centre.data(), points.cols);
        }
    };
    add(one, one_centre);
    add(other, other_centre);
    const double squared_gap = along(line.data());
    return {.in_deviations = squared_gap / std::sqrt(variance_along),
            .in_radii = std::sqrt(squared_gap / squared_radius)};
}

}  // namespace limpid::detail
