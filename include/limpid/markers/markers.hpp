#pragma once

// What tells groups of cells apart, and their summed counts.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/sums.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid {

/// The group of a cell that is to be left out.
inline constexpr std::uint32_t no_group = UINT32_MAX;

/// Sums over the cells of each group, groups x genes. With y = log(1 + 10,000 count / the cell's total):
struct GroupSums {
    std::vector<double> cells;  ///< in each group
    Matrix<double> counts;      ///< the pseudobulk
    Matrix<double> detected;    ///< cells with a count above zero
    Matrix<double> logs;        ///< of y
    Matrix<double> squares;     ///< of y^2

    GroupSums() = default;
    GroupSums(std::size_t groups, std::size_t genes)
        : cells(groups), counts(zeros<double>(groups, genes)), detected(counts), logs(counts), squares(counts) {}

    /// Adds the sums over other cells, such as another sample's. `genes[j]` is the place here of the other's gene j.
    void add(const GroupSums& other, std::span<const std::uint32_t> genes) {
        detail::add_elements(cells, other.cells);
        for (const auto part : {&GroupSums::counts, &GroupSums::detected, &GroupSums::logs, &GroupSums::squares}) {
            for (std::size_t k = 0; k < cells.size(); ++k) {
                for (std::size_t j = 0; j < genes.size(); ++j)
                    view(this->*part)[k][genes[j]] += view(other.*part)[k][j];
            }
        }
    }
};

template <SparseCounts Counts>
GroupSums group_sums(const Counts& counts, std::span<const std::uint32_t> groups, std::size_t n_groups) {
    detail::require(groups.size() == counts.n_cells(), "there must be one group for each cell");
    const std::size_t width = counts.n_genes();
    GroupSums result(n_groups, width);
    for (const auto group : groups) {
        detail::require(group < n_groups || group == no_group, "group ", group, " is not below ", n_groups);
        if (group != no_group) result.cells[group] += 1;
    }
    const auto add = [&](double* all, std::size_t cell, const auto& genes, const auto& values) {
        if (groups[cell] == no_group) return;
        double total = 0;
        for (std::size_t j = 0; j < values.size(); ++j) total += values[j];
        const double of_one = std::log1p(1e4 / total);  // most counts are 1
        for (std::size_t j = 0; j < genes.size(); ++j) {
            if (!(values[j] > 0)) continue;
            const double y = values[j] == 1 ? of_one : std::log1p(1e4 * values[j] / total);
            double* sums = all + 4 * (groups[cell] * width + genes[j]);
            sums[0] += values[j], sums[1] += 1, sums[2] += y, sums[3] += y * y;
        }
    };
    const auto sums = detail::sum_over_cells(counts, 4 * n_groups * width, add);
    for (std::size_t i = 0; i < n_groups * width; ++i) {
        result.counts.data()[i] = sums[4 * i];
        result.detected.data()[i] = sums[4 * i + 1];
        result.logs.data()[i] = sums[4 * i + 2];
        result.squares.data()[i] = sums[4 * i + 3];
    }
    return result;
}

struct MarkerOptions {
    std::size_t count = 50;       ///< the most for each group
    double least_detected = 0.1;  ///< share of the group's cells
    double least_log2_change = 0.5;
    double least_t = 4;  ///< Welch's statistic: keeps the chance findings of a small group out
};

/// A gene in one group against all other cells. There is no p-value: clusters were drawn from these same counts, so
/// any test between them would overstate its evidence.
struct Marker {
    std::uint32_t gene;
    double effect;       ///< Cohen's d of the logged, normalised counts
    double log2_change;  ///< of the gene's share of the molecules
    double detected_in, detected_out;
};

/// Each group's markers, best first. They are ranked by effect times the rise in the share of cells that have the gene
/// plus a tenth, so that a gene which is on here and off elsewhere comes before one that is merely higher.
inline std::vector<std::vector<Marker>> marker_genes(const GroupSums& sums, const MarkerOptions& options = {}) {
    const std::size_t n_groups = sums.cells.size(), n_genes = n_cols(sums.counts);
    const auto over_groups = [&](const Matrix<double>& part) {
        std::vector<double> total(n_genes);
        for (std::size_t i = 0; i < part.size(); ++i) total[i % n_genes] += part.data()[i];
        return total;
    };
    const auto sum = [](const auto& values) { return std::accumulate(values.begin(), values.end(), 0.0); };
    const auto counts = over_groups(sums.counts), detected = over_groups(sums.detected);
    const auto logs = over_groups(sums.logs), squares = over_groups(sums.squares);
    std::vector<std::vector<Marker>> markers(n_groups);
    detail::for_tasks(n_groups, [&](std::size_t k) {
        const double n_in = sums.cells[k], n_out = sum(sums.cells) - n_in;
        const double mass_in = sum(view(sums.counts).row(k)), mass_out = sum(counts) - mass_in;
        if (n_in < 2 || n_out < 2 || mass_in <= 0 || mass_out <= 0) return;
        const double floor = 1 / std::min(mass_in, mass_out);  // one molecule on the shallower side
        for (std::uint32_t g = 0; g < n_genes; ++g) {
            const auto own = [&](const Matrix<double>& part) { return view(part)[k][g]; };
            const double mean_in = own(sums.logs) / n_in, mean_out = (logs[g] - own(sums.logs)) / n_out;
            const double var_in = std::max(own(sums.squares) - n_in * mean_in * mean_in, 1e-9) / (n_in - 1);
            const double var_out =
                std::max(squares[g] - own(sums.squares) - n_out * mean_out * mean_out, 1e-9) / (n_out - 1);
            const Marker marker{
                g, (mean_in - mean_out) / std::sqrt((var_in + var_out) / 2),
                std::log2((own(sums.counts) / mass_in + floor) / ((counts[g] - own(sums.counts)) / mass_out + floor)),
                own(sums.detected) / n_in, (detected[g] - own(sums.detected)) / n_out};
            const double t = (mean_in - mean_out) / std::sqrt(var_in / n_in + var_out / n_out);
            if (marker.detected_in >= options.least_detected && marker.log2_change >= options.least_log2_change &&
                t >= options.least_t)
                markers[k].push_back(marker);
        }
        const auto rank = [](const Marker& m) {
            return m.effect * (std::max(m.detected_in - m.detected_out, 0.0) + 0.1);
        };
        std::stable_sort(markers[k].begin(), markers[k].end(),
                         [&](const Marker& a, const Marker& b) { return rank(a) > rank(b); });
        markers[k].resize(std::min(markers[k].size(), options.count));
    });
    return markers;
}

}  // namespace limpid
