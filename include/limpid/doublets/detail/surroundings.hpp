#pragma once

// What a droplet's neighbours in the reference say of it.
//
// Its relatives are left out. A made pair shares its parents' counting noise, and so lies nearer to them than a real
// doublet does to any cell: with them, a network learns to tell made from real, and not one cell from two.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/doublets/detail/reference.hpp>
#include <limpid/graph/neighbours.hpp>
#include <limpid/nn/logistic.hpp>

namespace limpid::doublets::detail {

/// The numbers of neighbours among which made pairs are counted. The fewest see a rare type, and the most are steady.
inline constexpr std::size_t reaches[] = {3, 10, 25, 50};
inline constexpr std::size_t widest_reach = reaches[std::size(reaches) - 1];

/// The `widest_reach` nearest of the reference to each of the `rows`. Their `parents` are empty if they have none.
inline Neighbours<float> unrelated_neighbours(const Reference& reference, In<float> rows,
                                              std::span<const Parents> parents) {
    const std::size_t spare = parents.empty() ? 0 : reference.most_relatives();
    Neighbours<float> near =
        nearest_neighbours<float>(points_of(reference.rows), points_of(rows), widest_reach + spare);
    for (std::size_t i = 0; i < parents.size(); ++i) {
        std::size_t kept = 0;
        for (std::size_t rank = 0; rank < n_cols(near.indices); ++rank) {
            if (parents[i].overlap(reference.parents[near.indices(i, rank)])) continue;
            near.indices(i, kept) = near.indices(i, rank);
            near.distances(i, kept) = near.distances(i, rank);
            ++kept;
        }
    }
    return near;
}

/// How far droplet i is from those most like it, which is mostly the counting noise at its depth.
inline double spacing(const Neighbours<float>& near, std::size_t i) {
    constexpr std::size_t rank = 4;  // steadier than the nearest, and still within a rare type
    constexpr double least = 1e-3;   // for identical cells
    return near.distances(i, rank) + least;
}

/// The share of made pairs among the first `reach` of the neighbours.
inline float share_made(const Reference& reference, const std::uint32_t* neighbours, std::size_t reach) {
    const auto made = std::count_if(neighbours, neighbours + reach, [&](auto j) { return reference.is_made(j); });
    return static_cast<float>(made) / static_cast<float>(reach);
}

/// One of the sizes, less the mean of the real cells among the neighbours. So a type of large cells is not suspect.
inline float excess_size(const Reference& reference, const std::uint32_t* neighbours, float size, std::size_t which) {
    const View<const float> sizes = sizes_of(reference.rows);
    double excess = 0;
    double cells = 0;
    for (std::size_t rank = 0; rank < widest_reach; ++rank) {
        if (reference.is_made(neighbours[rank])) continue;
        excess += size - sizes[neighbours[rank]][which];
        cells += 1;
    }
    return static_cast<float>(excess / std::max(cells, 1.0));
}

/// How many features a droplet has besides its point.
inline constexpr std::size_t n_measures = 2 * n_sizes + 1 + std::size(reaches);

/// What the network reads of each droplet: its row, its spacing, its excess sizes, and its shares of made neighbours.
inline Matrix<float> features_of(const Reference& reference, In<float> rows, const Neighbours<float>& near) {
    auto features = uninitialised<float>(rows.rows, points_of(rows).cols + n_measures);
    std::vector<float> own;
    for (std::size_t i = 0; i < rows.rows; ++i) {
        const std::uint32_t* neighbours = view(near.indices)[i];
        own.assign(rows[i], rows[i] + rows.cols);
        own.push_back(static_cast<float>(std::log(spacing(near, i))));
        for (std::size_t which = 0; which < n_sizes; ++which) {
            own.push_back(excess_size(reference, neighbours, sizes_of(rows)[i][which], which));
        }
        for (const std::size_t reach : reaches) own.push_back(share_made(reference, neighbours, reach));
        std::ranges::copy(own, view(features)[i]);
    }
    return features;
}

/// The gap, in spacings, from which two cells are unlike. It lies between that of cells of one kind and that of the
/// sample's distant pairs, so that it follows how sharply the counts show the types.
inline double gap_of_unlike_cells(std::vector<double> gaps) {
    constexpr double of_one_kind = 1.8;  // measured: 1.5 in pure noise, and about 2 within a real type
    constexpr double distant = 0.9;      // a quantile, which a type with a twentieth of the cells reaches
    constexpr double part_way = 0.64;    // tuned, in logs: less calls more pairs of close types, and more single cells
    constexpr double least = 2.2;        // so that a sample of one kind has few unlike cells
    constexpr double most = 4;           // so that a second species does not make all types of the first alike
    const auto at = gaps.begin() + static_cast<std::ptrdiff_t>(distant * static_cast<double>(gaps.size()));
    std::ranges::nth_element(gaps, at);
    return std::clamp(of_one_kind * std::pow(*at / of_one_kind, part_way), least, most);
}

/// For each of the reference, from 0 to 1, how surely it is a pair of unlike cells. `near` is of the reference itself.
inline std::vector<float> unlikeness_of_parents(const Reference& reference, const Neighbours<float>& near) {
    constexpr double steepness = 6;  // tuned: a quarter further apart makes it four to one
    const View<const float> points = points_of(reference.rows);
    std::vector<double> gaps;
    for (const auto [first, second] : std::span(reference.parents).subspan(reference.n_cells)) {
        const double distance = std::sqrt(squared_distance(points[first], points[second], points.cols));
        gaps.push_back(2 * distance / (spacing(near, first) + spacing(near, second)));
    }
    const double even_gap = gap_of_unlike_cells(gaps);
    std::vector<float> unlikeness(reference.n_cells);
    for (const double gap : gaps) {
        const double odds = std::pow(gap / even_gap, steepness);
        unlikeness.push_back(static_cast<float>(odds / (1 + odds)));
    }
    return unlikeness;
}

/// That unlikeness, as far as the smaller cell shows in the pair. A lopsided pair looks like its larger cell alone.
inline std::vector<float> visible_unlikeness(const Reference& reference, std::vector<float> unlikeness) {
    constexpr double half_hidden = 6;  // tuned: the ratio of molecules from which most pairs lie within the larger type
    constexpr double steepness = 5;    // a third more makes it four to one
    const View<const float> sizes = sizes_of(reference.rows);
    for (std::size_t item = reference.n_cells; item < reference.size(); ++item) {
        const auto [first, second] = reference.parents[item];
        const double log_ratio = std::abs(sizes[first][of_molecules] - sizes[second][of_molecules]);
        unlikeness[item] *= static_cast<float>(nn::logistic(steepness * (std::log(half_hidden) - log_ratio)));
    }
    return unlikeness;
}

/// The mean of either over the made pairs near a droplet; little where there are hardly any.
inline double unlikeness_around(const Reference& reference, std::span<const float> unlikeness,
                                const std::uint32_t* neighbours) {
    constexpr std::size_t reach = 25;  // wide enough to hold some pairs, and narrow enough that they are of one sort
    double sum = 0;
    for (std::size_t rank = 0; rank < reach; ++rank) sum += unlikeness[neighbours[rank]];
    return sum / (reach * share_made(reference, neighbours, reach) + 0.5);
}

}  // namespace limpid::doublets::detail
