#pragma once

// A sketch: a sample of a large study that keeps its rare types and its small batches.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/first_pass.hpp>

namespace limpid {

/// What one pass over the counts tells of the cells' depth and the genes' spread.
struct Survey {
    std::vector<double> totals;                  ///< molecules of each cell
    std::vector<std::uint32_t> detected;         ///< genes of each cell
    std::vector<std::uint32_t> cells_with_any;   ///< of each gene
    std::vector<std::uint32_t> cells_with_many;  ///< of each gene: those with a count of 2 or more
};

/// Checks every entry. Only the genes that are `counted` (1, not 0) add to the survey.
template <SparseCounts Counts>
Survey survey(const Counts& counts, std::span<const std::uint8_t> counted) {
    detail::require(counted.size() == counts.n_genes(), "a survey needs one flag for each gene");
    Survey found{.detected = std::vector<std::uint32_t>(counts.n_cells())};
    // A gene's two tallies lie side by side, so that an entry touches one cache line.
    const auto count = [&](std::uint32_t* tallies, std::size_t cell, const auto& genes, const auto& values) {
        const std::uint8_t* is_counted = counted.data();
        double total = 0;
        std::uint32_t detected = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const float x = static_cast<float>(values[j]) * static_cast<float>(is_counted[genes[j]]);
            total += x;
            detected += x > 0;
            tallies[2 * genes[j]] += x > 0;
            tallies[2 * genes[j] + 1] += x >= 2;
        }
        found.detected[cell] = detected;
        return total;
    };
    auto pass = first_pass<std::uint32_t>(counts, 2 * counts.n_genes(), count);
    found.totals = std::move(pass.totals);
    for (std::size_t g = 0; g < counts.n_genes(); ++g) {
        found.cells_with_any.push_back(pass.tallies[2 * g]);
        found.cells_with_many.push_back(pass.tallies[2 * g + 1]);
    }
    return found;
}

namespace detail {

/// The rarity of a type that needs no help to be in a sketch: one cell in a hundred.
inline constexpr float common_rarity = 100;

/// For a marker, one over the share of cells that have it; 0 for other genes. A rare type's markers are in few cells
/// and yet plentiful there, which a faint gene never is.
inline std::vector<float> marker_rarities(const Survey& surveyed) {
    constexpr double fewest_cells = 10;  // fewer may be chance
    // A faint gene that is in a share p of the cells has a second count in about p^2 / 2. This is eight times as many.
    constexpr double least_excess = 4;
    const auto n = static_cast<double>(surveyed.totals.size());
    std::vector<float> rarities(surveyed.cells_with_any.size());
    for (std::size_t g = 0; g < rarities.size(); ++g) {
        const double any = surveyed.cells_with_any[g];
        const double many = surveyed.cells_with_many[g];
        if (many >= fewest_cells && many > least_excess * any * any / n) rarities[g] = static_cast<float>(n / many);
    }
    return rarities;
}

/// The rarity of the cell's fourth rarest marker, or common_rarity if that is more.
template <class Genes, class Values>
float rarity_of_cell(const Genes& genes, const Values& values, const float* of_marker) {
    constexpr std::size_t markers_needed = 4;  // so that a few stray counts do not make a cell rare
    // A steep ramp between the counts 1 and 2 drops single counts without a branch.
    constexpr float ramp_foot = 1.5F;
    constexpr float ramp_slope = 1e10F;
    std::array<float, markers_needed> rarest{};  // descending
    rarest.fill(common_rarity);
    for (std::size_t j = 0; j < genes.size(); ++j) {
        float rarity = std::min(of_marker[genes[j]], (static_cast<float>(values[j]) - ramp_foot) * ramp_slope);
        if (rarity <= rarest.back()) continue;
        for (float& kept : rarest) {
            if (rarity > kept) std::swap(rarity, kept);
        }
    }
    return rarest.back();
}

}  // namespace detail

/// For each cell, about one over the share of cells that are like it, and at least 100.
template <SparseCounts Counts>
std::vector<float> cell_rarities(const Counts& counts, const Survey& surveyed) {
    const std::vector<float> of_marker = detail::marker_rarities(surveyed);
    std::vector<float> rarities(counts.n_cells());
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        rarities[cell] = detail::rarity_of_cell(genes, values, of_marker.data());
    });
    return rarities;
}

/// What a sketch's cells are chosen by. Both lists are of all cells, and are borrowed.
struct SketchPriorities {
    std::span<const float> rarities;            ///< from `cell_rarities`
    std::span<const std::uint32_t> batch = {};  ///< empty for a single batch
};

namespace detail {

/// How many times likelier than a common cell each of `cells` is to be drawn.
inline std::vector<double> sketch_weights(std::span<const std::uint32_t> cells, std::size_t size,
                                          const SketchPriorities& priorities) {
    // These two trade the rare and the small against a sketch that is like the study.
    constexpr double common_per_rare_place = 3;  // rare cells get up to a quarter of the places
    constexpr double most_thinning = 4;          // no batch falls below a quarter of an equal share
    const auto n = static_cast<double>(cells.size());
    const double sure_of_a_place = n / static_cast<double>(size);
    const auto boost_of = [&](std::uint32_t cell) {
        return std::clamp(priorities.rarities[cell] / common_rarity - 1.0, 0.0, sure_of_a_place);
    };
    const auto batch_of = [&](std::uint32_t cell) { return priorities.batch.empty() ? 0 : priorities.batch[cell]; };

    std::vector<double> batch_sizes(count_labels(priorities.batch));
    double all_boosts = 0;
    for (const auto cell : cells) {
        ++batch_sizes[batch_of(cell)];
        all_boosts += boost_of(cell);
    }
    const double granted = std::min(1.0, n / common_per_rare_place / (all_boosts + 1));
    const double least_batch = n / (most_thinning * static_cast<double>(batch_sizes.size()));
    std::vector<double> weights;
    weights.reserve(cells.size());
    for (const auto cell : cells) {
        weights.push_back(std::max(1 + granted * boost_of(cell), least_batch / batch_sizes[batch_of(cell)]));
    }
    return weights;
}

}  // namespace detail

/// `size` of the ascending `cells`, or all of them, ascending. It is a priority sample: the cells with the smallest
/// uniform draw over their weight.
inline std::vector<std::uint32_t> draw_sketch(std::vector<std::uint32_t> cells, std::size_t size,
                                              const SketchPriorities& priorities, std::uint64_t seed = default_seed) {
    if (cells.size() <= size) return cells;
    std::vector<double> keys = detail::sketch_weights(cells, size, priorities);
    for (std::size_t i = 0; i < cells.size(); ++i) keys[i] = Random(seed, cells[i]).uniform() / keys[i];
    auto order = detail::indices_below(cells.size());
    const auto comes_first = [&](auto a, auto b) { return std::pair(keys[a], a) < std::pair(keys[b], b); };
    std::nth_element(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(size), order.end(), comes_first);
    order.resize(size);
    std::sort(order.begin(), order.end());
    return detail::take(cells, order);
}

}  // namespace limpid
