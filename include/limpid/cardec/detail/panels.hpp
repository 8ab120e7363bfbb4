#pragma once

// Cells whose inputs measured different genes. A gene that a cell's panel lacks is unknown there: it takes the gene's
// mean, and the cell's depth is judged against a typical cell's on the same panel.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sums.hpp>

namespace limpid::cardec::detail {

/// `measured` has a flag for each gene, or is empty if all are.
inline bool is_measured(std::span<const std::uint8_t> measured, std::size_t gene) {
    return measured.empty() || measured[gene] != 0;
}

/// Which genes some cells have. It borrows its lists.
struct Panels {
    std::vector<std::span<const std::uint8_t>> measured = {std::span<const std::uint8_t>()};  ///< of each panel
    std::span<const std::uint32_t> of_cell = {};  ///< empty if all are on the first

    /// From the fields `measured` and `panel` of a Design.
    static Panels of(const std::vector<std::vector<std::uint8_t>>& rows, std::span<const std::uint32_t> of_cell) {
        if (rows.empty()) return {};
        return {{rows.begin(), rows.end()}, of_cell};
    }

    std::uint32_t panel_of(std::size_t cell) const { return of_cell.empty() ? 0 : of_cell[cell]; }

    /// For each gene, the number of cells in which it is unknown, of `n_cells` in all.
    std::vector<std::size_t> cells_lacking(std::size_t n_cells, std::size_t n_genes) const {
        const auto sizes = of_cell.empty() ? std::vector{n_cells} : label_sizes(of_cell, measured.size());
        std::vector<std::size_t> lacking(n_genes);
        for (std::size_t p = 0; p < sizes.size(); ++p) {
            for (std::size_t g = 0; g < n_genes; ++g) lacking[g] += is_measured(measured[p], g) ? 0 : sizes[p];
        }
        return lacking;
    }
};

/// Flags the genes that count to a cell's total, and that can be variable: those measured in most of the cells.
inline std::vector<std::uint8_t> shared_genes(const Panels& panels, std::size_t n_cells, std::size_t n_genes) {
    constexpr double most_lacking = 0.25;  // trades what a gene tells of most cells against a blank in the others
    std::vector<std::uint8_t> shared;
    for (const std::size_t lacking : panels.cells_lacking(n_cells, n_genes)) {
        shared.push_back(static_cast<double>(lacking) <= most_lacking * static_cast<double>(n_cells) ? 1 : 0);
    }
    return shared;
}

/// The part of a typical cell's counted molecules that a panel measures. `gene_shares` is as in Model.
template <class T>
double share_on_panel(const std::vector<T>& gene_shares, std::span<const std::uint8_t> measured) {
    constexpr double least_share = 1e-6;  // a panel may have none of those genes
    double all = 0;
    double on_panel = 0;
    for (std::size_t g = 0; g < gene_shares.size(); ++g) {
        if (gene_shares[g] < 0) continue;
        all += gene_shares[g];
        if (is_measured(measured, g)) on_panel += gene_shares[g];
    }
    return std::max(on_panel / all, least_share);
}

/// The depths of cells, made comparable between panels.
struct Depths {
    std::vector<double> totals;       ///< of each cell: the counted molecules that it would have on a full panel
    std::vector<double> gene_shares;  ///< as in Model
};

/// From the `totals` that the cells have in the `shared` genes of their own panels. Each of the two results follows
/// from the other, so they are found in turn.
inline Depths depths_of(const AnyCounts& counts, const std::vector<double>& totals, const Panels& panels,
                        std::span<const std::uint8_t> shared) {
    constexpr int rounds_for_several = 6;  // each cuts the error to the share of the cells that lack a gene
    const auto lacking = panels.cells_lacking(counts.n_cells(), counts.n_genes());
    Depths depths{.totals = totals};
    const auto add_shares = [&](double* sums, std::size_t cell, const auto& genes, const auto& values) {
        const double scale = 1 / depths.totals[cell];
        for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += scale * values[j];
    };
    for (int round = 0; round < (panels.measured.size() > 1 ? rounds_for_several : 1); ++round) {
        depths.gene_shares = sum_over_cells(counts, counts.n_genes(), add_shares);
        for (std::size_t g = 0; g < shared.size(); ++g) {
            const double cells = std::max<double>(counts.n_cells() - lacking[g], 1);
            depths.gene_shares[g] = shared[g] != 0 ? depths.gene_shares[g] / cells : -1;
        }
        std::vector<double> on_panel;
        for (const auto measured : panels.measured) on_panel.push_back(share_on_panel(depths.gene_shares, measured));
        for (std::size_t i = 0; i < totals.size(); ++i) depths.totals[i] = totals[i] / on_panel[panels.panel_of(i)];
    }
    return depths;
}

/// Gives each cell the column's mean where its panel lacks one of the `genes`, which are the columns of `values`.
/// Columns that are `ignored` stay as they are.
template <class T>
void fill_unmeasured(Csr<T>& values, const Panels& panels, std::span<const std::uint32_t> genes,
                     std::span<const std::uint32_t> ignored) {
    const auto is_ignored = columns_of(ignored, genes.size());
    std::vector<std::vector<std::uint32_t>> blanks;
    std::vector<std::size_t> known(genes.size(), values.n_cells());
    const auto sizes = label_sizes(panels.of_cell, panels.measured.size());
    for (std::size_t p = 0; p < sizes.size(); ++p) {
        const auto is_blank = [&](auto j) {
            return is_ignored[j] == no_column && !is_measured(panels.measured[p], genes[j]);
        };
        blanks.push_back(indices_where(genes.size(), is_blank));
        for (const auto column : blanks.back()) known[column] -= sizes[p];
    }
    if (std::ranges::all_of(blanks, [](const auto& columns) { return columns.empty(); })) return;

    const std::vector<double> sums = sum_over_cells(values, genes.size(), add_counts);
    const auto fill = [&](Csr<T>& out, std::size_t cell, const auto& columns, const auto& own) {
        for (std::size_t j = 0; j < columns.size(); ++j) out.push(columns[j], own[j]);
        for (const auto column : blanks[panels.panel_of(cell)]) {
            out.push(column, static_cast<T>(sums[column] / static_cast<double>(known[column])));
        }
        out.end_cell();
    };
    values = transform_cells<T>(values, genes.size(), fill);
}

}  // namespace limpid::cardec::detail
