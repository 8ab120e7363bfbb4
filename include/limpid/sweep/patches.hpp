#pragma once

// Patches of a tissue section, as groups of barcodes that share a load.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::sweep {
namespace detail {

/// Which of `strips` equal strips along one axis each point lies in. One without a finite place is in the first.
inline std::vector<std::uint32_t> strips_along(View<const float> coordinates, std::size_t axis, std::size_t strips) {
    float low = INFINITY;
    float high = -INFINITY;
    for (std::size_t i = 0; i < coordinates.rows; ++i) {
        low = std::fmin(low, coordinates[i][axis]);
        high = std::fmax(high, coordinates[i][axis]);
    }
    std::vector<std::uint32_t> strip(coordinates.rows);
    for (std::size_t i = 0; i < coordinates.rows; ++i) {
        const float along = (coordinates[i][axis] - low) / (high - low);
        const bool inside = along > 0 && along <= 1;  // false of NaN
        if (inside) strip[i] = std::min(strips - 1, static_cast<std::size_t>(along * static_cast<float>(strips)));
    }
    return strip;
}

}  // namespace detail

/// Square patches of about `size` points each, for `Known::load_groups`. `coordinates` is points x 2.
inline std::vector<std::uint32_t> patches(View<const float> coordinates, std::size_t size = 100) {
    constexpr double most_along_side = 200;  // each patch has a factor to learn from the sketch alone
    const double wanted = static_cast<double>(coordinates.rows) / static_cast<double>(size);
    const auto side = static_cast<std::size_t>(std::clamp(std::sqrt(wanted), 1.0, most_along_side));
    std::vector<std::uint32_t> groups(coordinates.rows);
    for (std::size_t axis = 0; axis < std::min<std::size_t>(coordinates.cols, 2); ++axis) {
        const auto strip = detail::strips_along(coordinates, axis, side);
        for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = groups[i] * side + strip[i];
    }
    return groups;
}

}  // namespace limpid::sweep
