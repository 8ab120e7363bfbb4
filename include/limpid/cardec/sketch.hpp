#pragma once

// The cells to train on: those deep enough, and of a large study a sample that keeps rare types and small batches.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::cardec {

struct Survey {
    std::vector<std::uint8_t> shared;  ///< genes that every panel measures
    std::vector<double> totals;        ///< of each cell, over those
    std::vector<std::uint32_t> detected;
    std::vector<std::uint32_t> seen;  ///< for each gene, the cells with any count and then those with two or more
    double entries = 0;               ///< a cell's mean
};

/// Also checks every entry.
inline Survey survey(const AnyCounts& counts, const Design& design) {
    const std::size_t n = counts.n_cells(), width = counts.n_genes();
    Survey result{std::vector<std::uint8_t>(width, 1), std::vector<double>(n), std::vector<std::uint32_t>(n)};
    for (const auto& row : design.measured) {
        for (std::size_t g = 0; g < width; ++g) result.shared[g] &= static_cast<std::uint8_t>(row[g] != 0);
    }
    const std::uint8_t* shared = result.shared.data();
    result.seen = detail::sum_over_cells<std::uint32_t>(
        counts, 2 * width, [&](std::uint32_t* seen, std::size_t cell, const auto& genes, const auto& values) {
            detail::check_cell(cell, genes, values, width);
            double total = 0;
            std::uint32_t detected = 0;
            for (std::size_t j = 0; j < genes.size(); ++j) {
                const float x = values[j] * static_cast<float>(shared[genes[j]]);
                total += x, detected += x > 0;
                seen[2 * genes[j]] += x > 0, seen[2 * genes[j] + 1] += x >= 2;
            }
            result.totals[cell] = total, result.detected[cell] = detected;
        });
    result.entries = std::accumulate(result.detected.begin(), result.detected.end(), 0.0) / static_cast<double>(n);
    return result;
}

/// The cells that are deep enough, for the study or for their own batch, and are not held out. The batch's median
/// is weighted by depth, so that empty droplets, however many, do not lower it.
inline std::vector<std::uint32_t> trainable_cells(const Survey& surveyed, const Design& design,
                                                  const Options& options) {
    std::vector<std::vector<double>> detected(detail::count_labels(design.batch));
    for (std::size_t i = 0; i < surveyed.detected.size(); ++i)
        detected[design.batch_of(i)].push_back(surveyed.detected[i]);
    std::vector<double> least;
    for (auto& genes : detected) {
        const double relative = options.least_share_of_batch > 0
                                    ? options.least_share_of_batch * detail::total_of_middle_molecule(std::move(genes))
                                    : INFINITY;
        least.push_back(std::max(1.0, std::min<double>(options.least_genes, relative)));
    }
    std::vector<std::uint32_t> cells;
    for (std::uint32_t i = 0; i < surveyed.detected.size(); ++i) {
        if (surveyed.detected[i] >= least[design.batch_of(i)] && (design.held_out.empty() || design.held_out[i] == 0))
            cells.push_back(i);
    }
    return cells;
}

/// The rarity of a type that needs no help to be in a sketch.
inline constexpr float common = 100;

/// About one over the share of cells that are like each cell. A rare type's markers are in few cells and yet plentiful
/// there, which a faint gene never is; a cell is as rare as the fourth rarest of such genes that it has.
inline std::vector<float> rarity(const AnyCounts& counts, const Survey& surveyed) {
    const auto n = static_cast<double>(counts.n_cells());
    std::vector<float> of_gene(counts.n_genes()), of_cell(counts.n_cells());
    for (std::size_t g = 0; g < of_gene.size(); ++g) {
        const double any = surveyed.seen[2 * g], plentiful = surveyed.seen[2 * g + 1];
        if (plentiful >= 10 && plentiful > 4 * any * any / n) of_gene[g] = static_cast<float>(n / plentiful);
    }
    for_cells(counts, [&](std::size_t cell, const auto& genes, const auto& values) {
        std::array<float, 4> rarest{common, common, common, common};
        for (std::size_t j = 0; j < genes.size(); ++j) {
            float x = std::min(of_gene[genes[j]],
                               (values[j] - 1.5F) * 1e10F);  // a count under 2 is no sign, without a branch
            if (x <= rarest.back()) continue;
            for (float& kept : rarest) {
                if (x > kept) std::swap(x, kept);
            }
        }
        of_cell[cell] = rarest.back();
    });
    return of_cell;
}

/// `size` of the `cells`, ascending, by priority sampling. Rare cells get up to a quarter of the places, and no batch
/// is thinned below a quarter of an equal share.
inline std::vector<std::uint32_t> draw_sketch(std::vector<std::uint32_t> cells, std::size_t size,
                                              const std::vector<float>& rarities, const Design& design,
                                              std::uint64_t seed) {
    if (cells.size() <= size) return cells;
    const auto n = static_cast<double>(cells.size());
    std::vector<double> batch_sizes(detail::count_labels(design.batch));
    const auto boost = [&](std::uint32_t cell) {
        return std::clamp(rarities[cell] / common - 1.0, 0.0, n / static_cast<double>(size));
    };
    double all_boosts = 0;
    for (const auto cell : cells) ++batch_sizes[design.batch_of(cell)], all_boosts += boost(cell);
    const double allowed = std::min(1.0, n / 3 / (all_boosts + 1)),
                 least_batch = n / (4 * static_cast<double>(batch_sizes.size()));
    std::vector<std::pair<double, std::uint32_t>> keyed;
    keyed.reserve(cells.size());
    for (const auto cell : cells) {
        const double weight = std::max(1 + allowed * boost(cell), least_batch / batch_sizes[design.batch_of(cell)]);
        keyed.emplace_back(Random(seed, cell).uniform() / weight, cell);
    }
    std::nth_element(keyed.begin(), keyed.begin() + static_cast<std::ptrdiff_t>(size), keyed.end());
    cells.resize(size);
    for (std::size_t i = 0; i < size; ++i) cells[i] = keyed[i].second;
    std::sort(cells.begin(), cells.end());
    return cells;
}

}  // namespace limpid::cardec
