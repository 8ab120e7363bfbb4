#pragma once

// What the intact cells of one group are like, and how far from that a cell may lie.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <utility>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/quality/detail/measures.hpp>
#include <limpid/quality/results.hpp>

namespace limpid::quality::detail {

/// A group of so many cells is half believed: its margins are twice as wide as those of a large one.
inline constexpr std::size_t few_cells = 10;

/// The factor by which a margin widens for resting on only so many cells.
inline double caution(std::size_t cells) {
    return 1 + static_cast<double>(few_cells) / static_cast<double>(std::max<std::size_t>(cells, 1));
}

/// The typical level of one measure, and how far to its bad side a cell may be.
struct Range {
    double centre = 0;
    double margin = 0;
};

/// Three deviations, as is customary, but no less than `least_ratio`: cells that happen to be very alike do not make a
/// small difference a fault. `distances` are from the centre.
inline Range range_of(double centre, std::vector<double> distances, double least_ratio, std::size_t cells) {
    constexpr double deviations = 3;
    constexpr double deviation_per_median_distance = 1.4826;  // in a normal distribution
    const double deviation = deviation_per_median_distance * median(std::move(distances));
    return {.centre = centre, .margin = caution(cells) * std::max(deviations * deviation, std::log(least_ratio))};
}

using Level = double (Measures::*)() const;

inline std::vector<double> levels_of(const std::vector<Measures>& cells, Level level) {
    std::vector<double> levels(cells.size());
    std::ranges::transform(cells, levels.begin(), std::mem_fn(level));
    return levels;
}

/// The distances from the centre of those levels that lie in [low, high].
inline std::vector<double> distances_within(std::vector<double> levels, double centre, double low, double high) {
    std::erase_if(levels, [&](double level) { return level < low || level > high; });
    for (double& level : levels) level = std::abs(level - centre);
    return levels;
}

/// A dying cell has lost molecules, so the deepest cells are intact even where most are not.
inline double mito_level_of_deepest(std::vector<Measures> cells) {
    constexpr std::size_t one_in = 4;
    const auto deeper = [](const Measures& a, const Measures& b) {
        return std::pair(a.other, a.mitochondrial) > std::pair(b.other, b.mitochondrial);
    };
    const std::size_t deepest = std::min(cells.size(), std::max(cells.size() / one_in, few_cells));
    std::nth_element(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(deepest - 1), cells.end(), deeper);
    cells.resize(deepest);
    return median(levels_of(cells, &Measures::mito_level));
}

/// It starts from the side that damage does not reach, and is then fitted to the cells that it lets pass.
inline Range mito_range(const std::vector<Measures>& cells) {
    constexpr double least_ratio = 2;  // of the odds; a cell that has lost under half of its RNA is still of use
    constexpr int rounds = 3;          // the cells that pass hardly change after the first
    const std::vector<double> levels = levels_of(cells, &Measures::mito_level);
    const double start = std::min(median(levels), mito_level_of_deepest(cells));
    Range range = range_of(start, distances_within(levels, start, -INFINITY, start), least_ratio, cells.size());
    for (int round = 0; round < rounds; ++round) {
        std::vector<double> passing = levels;
        std::erase_if(passing, [&](double level) { return level > range.centre + range.margin; });
        const double centre = median(passing);
        range = range_of(centre, distances_within(passing, centre, -INFINITY, INFINITY), least_ratio, cells.size());
    }
    return range;
}

/// Of a measure that damage lowers. The spread is that of the upper half, which holds no debris.
inline Range size_range(const std::vector<Measures>& cells, Level level, double least_ratio) {
    const std::vector<double> levels = levels_of(cells, level);
    const double centre = median(levels);
    return range_of(centre, distances_within(levels, centre, centre, INFINITY), least_ratio, cells.size());
}

/// The intact cells of a group.
struct Standard {
    Range mito;
    Range depth;
    Range genes;

    bool has_high_mito(const Measures& cell) const {
        constexpr double harmless_share =
            0.05;  // the strictest of the usual fixed limits; the soup alone gives as much
        if (cell.total() == 0) return false;
        const double less_noise = (cell.mitochondrial - std::sqrt(cell.mitochondrial)) / cell.total();
        return less_noise > harmless_share && Measures::level_of_share(less_noise) > mito.centre + mito.margin;
    }

    Verdict judge(const Measures& cell) const {
        if (has_high_mito(cell)) return Verdict::high_mito;
        if (cell.other == 0 || cell.depth_level() < depth.centre - depth.margin) return Verdict::few_counts;
        if (cell.genes_level() < genes.centre - genes.margin) return Verdict::few_genes;
        return Verdict::pass;
    }
};

/// There must be at least one cell.
inline Standard standard_of(std::vector<Measures> cells) {
    constexpr double least_depth_ratio = 5;  // intact cells of one type differ several times over in size and capture
    constexpr double least_genes_ratio = 3;  // about what that ratio of depths gives
    Standard standard{.mito = mito_range(cells)};
    std::erase_if(cells, [&](const Measures& cell) { return standard.has_high_mito(cell); });
    standard.depth = size_range(cells, &Measures::depth_level, least_depth_ratio);
    standard.genes = size_range(cells, &Measures::genes_level, least_genes_ratio);
    return standard;
}

}  // namespace limpid::quality::detail
