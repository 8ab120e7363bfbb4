#pragma once

// A cell with few genes may be an empty droplet, debris, or a whole cell of a type with little RNA, such as a platelet.
// Such a type has markers: genes that are far commoner in it than in the deep cells. A soup can have those too, but
// every deep cell holds the soup as well, and so has at least as many of them as an empty droplet has.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/sketch.hpp>

namespace limpid::cardec::detail {

/// A marker's share of the shallow cells' molecules is at least this many times its share of the deep cells'. Few genes
/// of a real soup are.
inline constexpr double marker_enrichment = 8;

/// The cells that are not held out, by whether they have enough genes to train on. Both lists ascend.
struct CellsByDepth {
    std::vector<std::uint32_t> deep;
    std::vector<std::uint32_t> shallow;
};

/// Samples of both, in which the deep cells are weighted to as many molecules of each batch as the shallow ones have.
struct DepthContrast : CellsByDepth {
    std::vector<double> weights;  ///< of each batch's deep cells
    double molecules = 0;         ///< of the shallow cells
};

/// Of the shallow cells it takes the deepest, so that a raw matrix's barcodes of a count or two do not dilute them.
inline DepthContrast contrast_of(const CellsByDepth& cells, const Survey& surveyed, const Design& design,
                                 std::uint64_t seed) {
    constexpr std::size_t most_cells = 10'000;  // of each kind; trades time against the markers of a rare type
    DepthContrast contrast{{take(cells.deep, Random(seed).sample(cells.deep.size(), most_cells)), cells.shallow}};
    std::vector<double> deep_molecules(count_labels(design.batch));
    for (const auto cell : contrast.deep) deep_molecules[design.batch_of(cell)] += surveyed.totals[cell];

    std::vector<std::uint32_t>& shallow = contrast.shallow;
    std::erase_if(shallow, [&](std::uint32_t cell) { return deep_molecules[design.batch_of(cell)] == 0; });
    std::ranges::stable_sort(shallow, std::greater<>(), [&](std::uint32_t cell) { return surveyed.detected[cell]; });
    shallow.resize(std::min({shallow.size(), cells.deep.size(), most_cells}));
    std::ranges::sort(shallow);

    contrast.weights.resize(deep_molecules.size());
    for (const auto cell : shallow) {
        contrast.weights[design.batch_of(cell)] += surveyed.totals[cell] / deep_molecules[design.batch_of(cell)];
        contrast.molecules += surveyed.totals[cell];
    }
    return contrast;
}

struct ShallowMarkers {
    std::vector<std::uint8_t> is_marker;  ///< of each gene
    double share_of_deep = 0;             ///< that all of them have of the deep cells' molecules
};

/// A gene counts once in a shallow cell, so that an abundant one, as debris's mitochondrial genes are, is no marker.
inline ShallowMarkers shallow_markers(const AnyCounts& counts, const DepthContrast& contrast, const Design& design,
                                      std::span<const std::uint8_t> counted) {
    constexpr double least_deviations = 1.5;  // low, since the markers are judged together afterwards
    const auto add_detected = [](double* cells, std::size_t, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) cells[genes[j]] += values[j] > 0;
    };
    const auto add_weighted = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        const double weight = contrast.weights[design.batch_of(cell)];
        for (std::size_t j = 0; j < genes.size(); ++j) {
            sums[2 * genes[j]] += weight * values[j];
            sums[2 * genes[j] + 1] += weight * weight * values[j];
        }
    };
    const auto seen = sum_over_chosen(counts, contrast.shallow, counts.n_genes(), add_detected);
    const auto moments = sum_over_chosen(counts, contrast.deep, 2 * counts.n_genes(), add_weighted);
    ShallowMarkers markers{.is_marker = std::vector<std::uint8_t>(counts.n_genes())};
    for (std::size_t g = 0; g < seen.size(); ++g) {
        const double excess = seen[g] - marker_enrichment * moments[2 * g];
        const double variance = seen[g] + marker_enrichment * marker_enrichment * moments[2 * g + 1];
        if (counted[g] == 0 || excess <= least_deviations * std::sqrt(variance)) continue;
        markers.is_marker[g] = 1;
        markers.share_of_deep += moments[2 * g] / contrast.molecules;
    }
    return markers;
}

/// How many of the markers each of the `cells` has.
inline std::vector<double> markers_held(const AnyCounts& counts, const std::vector<std::uint32_t>& cells,
                                        const ShallowMarkers& markers) {
    std::vector<double> held(cells.size());
    for_cells(select_cells(counts, cells), [&](std::size_t i, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) held[i] += values[j] > 0 ? markers.is_marker[genes[j]] : 0;
    });
    return held;
}

/// The shallow cells as a mixture of members, which hold a Poisson number of markers, and others, which hold none.
struct Members {
    double markers = 0;  ///< in a member
    double share = 0;    ///< of the shallow cells

    /// By the moments of what they hold: the markers beside any one marker do not depend on how many cells have none.
    explicit Members(const std::vector<double>& held) {
        double all = 0;
        double pairs = 0;
        for (const double k : held) {
            all += k;
            pairs += k * (k - 1);
        }
        if (pairs == 0) return;
        markers = pairs / all;
        share = std::min(all / markers / static_cast<double>(held.size()), 1.0);
    }

    /// Whether a cell that holds so many is more likely one of them than a cell that would hold `by_chance`.
    bool includes(double held, double by_chance) const {
        const double others = std::min(by_chance, markers);
        const double ratio_of_others = std::pow(others / markers, held) * std::exp(markers - others);
        return held > by_chance && share > (1 - share) * ratio_of_others;
    }
};

/// Whether the members hold too many markers to be soup or debris. Empty droplets come in great numbers and would sway
/// a fit, so the more the members are, the more they need: from a quarter of the deep cells on, more than a soup can.
inline bool are_cells(const Members& members, const CellsByDepth& cells, double held_by_deep) {
    const double crowding =
        members.share * static_cast<double>(cells.shallow.size()) / static_cast<double>(cells.deep.size());
    return members.markers > (0.5 + 2 * crowding) * held_by_deep;
}

/// Those of the shallow cells that are of a type with little RNA, ascending. Only `counted` genes are markers.
inline std::vector<std::uint32_t> cells_of_small_types(const AnyCounts& counts, const CellsByDepth& cells,
                                                       const Survey& surveyed, const Design& design,
                                                       std::span<const std::uint8_t> counted, std::uint64_t seed) {
    constexpr std::size_t fewest_cells = 10;  // fewer could show no marker, and would get no cluster
    if (cells.shallow.size() < fewest_cells) return {};
    const DepthContrast contrast = contrast_of(cells, surveyed, design, seed);
    if (contrast.molecules == 0) return {};
    const ShallowMarkers markers = shallow_markers(counts, contrast, design, counted);
    if (std::ranges::count(markers.is_marker, 1) < 2) return {};

    const std::vector<double> in_deep = markers_held(counts, contrast.deep, markers);
    double held_by_deep = 0;
    double weight = 0;
    for (std::size_t i = 0; i < in_deep.size(); ++i) {
        const double own = contrast.weights[design.batch_of(contrast.deep[i])];
        held_by_deep += own * in_deep[i];
        weight += own;
    }
    const std::vector<double> held = markers_held(counts, cells.shallow, markers);
    const Members members(held);
    if (!are_cells(members, cells, held_by_deep / weight)) return {};
    const auto is_member = [&](std::size_t i) {
        return members.includes(held[i], marker_enrichment * markers.share_of_deep * surveyed.totals[cells.shallow[i]]);
    };
    return take(cells.shallow, indices_where(held.size(), is_member));
}

}  // namespace limpid::cardec::detail
