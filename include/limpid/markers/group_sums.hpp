#pragma once

// Each gene's sums over groups of cells: the pseudobulk, and all that it takes to find markers.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid {

/// The group of a cell that is to be left out.
inline constexpr std::uint32_t no_group = detail::no_label;

/// Sums over the cells of each group, groups x genes. With y = log(1 + 10,000 count / the cell's total):
struct GroupSums {
    std::vector<double> cells;  ///< in each group
    Matrix<double> counts;      ///< the pseudobulk
    Matrix<double> detected;    ///< cells with a count above zero
    Matrix<double> logs;        ///< of y
    Matrix<double> squares;     ///< of y^2

    GroupSums() = default;

    /// The sums over no cells.
    GroupSums(std::size_t groups, std::size_t genes)
        : cells(groups), counts(zeros<double>(groups, genes)), detected(counts), logs(counts), squares(counts) {}
};

namespace detail {

/// During the pass a gene's sums lie side by side, at these offsets, so that a count touches one place in memory.
struct GeneSlots {
    enum : std::size_t { counts, detected, logs, squares, size };
};

/// Adds a cell to its group's sums, which are genes x GeneSlots::size.
template <class Genes, class Values>
void add_to_group_sums(double* sums, const Genes& genes, const Values& values) {
    constexpr double normalised_total = 1e4;  // the customary one, so that effects can be compared with other tools'
    double total = 0;
    for (std::size_t j = 0; j < values.size(); ++j) total += values[j];
    const auto y_of = [&](double count) { return std::log1p(normalised_total * count / total); };
    constexpr std::size_t usual_counts = 16;  // nearly all counts are whole and below it, so their y is found once
    std::array<double, usual_counts> y_of_usual{};
    for (std::size_t count = 1; count < usual_counts; ++count) y_of_usual[count] = y_of(static_cast<double>(count));
    for (std::size_t j = 0; j < genes.size(); ++j) {
        const bool detected = values[j] > 0;
        if (!detected) continue;
        const auto usual = static_cast<std::uint32_t>(std::min<double>(values[j], usual_counts - 1));
        const double y = static_cast<double>(values[j]) == usual ? y_of_usual[usual] : y_of(values[j]);
        double* own = sums + genes[j] * GeneSlots::size;
        own[GeneSlots::counts] += values[j];
        own[GeneSlots::detected] += 1;
        own[GeneSlots::logs] += y;
        own[GeneSlots::squares] += y * y;
    }
}

}  // namespace detail

/// The sums of each of `n_groups` groups, given each cell's group. It reads the counts once, so they may be on disk.
template <SparseCounts Counts>
GroupSums group_sums(const Counts& counts, std::span<const std::uint32_t> groups, std::size_t n_groups) {
    using detail::GeneSlots;
    detail::require(groups.size() == counts.n_cells(), "there must be one group for each cell");
    for (const auto group : groups) {
        detail::require(group < n_groups || group == no_group, "group ", group, " is not below ", n_groups);
    }
    const std::size_t n_genes = counts.n_genes();
    const std::size_t slots_per_group = n_genes * GeneSlots::size;
    const auto add_cell = [&](double* slots, std::size_t cell, const auto& genes, const auto& values) {
        if (groups[cell] != no_group) detail::add_to_group_sums(slots + groups[cell] * slots_per_group, genes, values);
    };
    const auto slots = detail::sum_over_cells(counts, n_groups * slots_per_group, add_cell);

    const auto sizes = detail::label_sizes(groups, n_groups);
    GroupSums sums(n_groups, n_genes);
    for (std::size_t group = 0; group < n_groups; ++group) {
        sums.cells[group] = static_cast<double>(sizes[group]);
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            const double* own = &slots[group * slots_per_group + gene * GeneSlots::size];
            sums.counts(group, gene) = own[GeneSlots::counts];
            sums.detected(group, gene) = own[GeneSlots::detected];
            sums.logs(group, gene) = own[GeneSlots::logs];
            sums.squares(group, gene) = own[GeneSlots::squares];
        }
    }
    return sums;
}

}  // namespace limpid
