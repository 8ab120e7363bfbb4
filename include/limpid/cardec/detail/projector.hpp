#pragma once

// Counts to a model's projection: normalised, scaled, and multiplied by the principal axes and the encoders' first
// layers, all while sparse.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/panels.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec::detail {

/// A cell's molecules in the genes that a model counts, over those of a typical cell on the same panel.
class SizeFactor {
public:
    template <class T>
    SizeFactor(const Model<T>& model, const Panels& panels) {
        for (const T share : model.gene_shares) counted_.push_back(share < 0 ? 0 : 1);
        for (const auto measured : panels.measured) {
            typical_totals_.push_back(model.median_total * share_on_panel(model.gene_shares, measured));
        }
    }

    double operator()(const CellArrays<float>& cell, std::size_t panel = 0) const {
        constexpr double least_total = 1e-3;  // so that an empty cell can be divided by its size factor
        double total = 0;
        for (std::size_t j = 0; j < cell.size; ++j) total += cell.counts[j] * counted_[cell.genes[j]];
        return std::max(total, least_total) / typical_totals_[panel];
    }

private:
    std::vector<float> counted_;          // 1 or 0, to multiply by in place of a branch
    std::vector<double> typical_totals_;  // of each panel
};

/// Cells in a model's projection, uncorrected.
template <class T>
struct Projected {
    Matrix<T> values;
    std::vector<double> size_factors;
};

/// It borrows the model, of which it reads all but the correction and the count models. The counts that it is
/// given must have been checked (core/detail/checked_counts.hpp).
template <class T>
class Projector {
public:
    /// The `panels` are of the cells that it will be given. A gene that a cell's panel lacks counts as average.
    Projector(const Model<T>& model, Panels panels)
        : model_(model),
          panels_(std::move(panels)),
          size_factor_(model, panels_),
          axes_and_hvg_weights_(axes_and_hvg_weights(model)),
          slots_(slots_of_genes(model)) {
        for (const auto measured : panels_.measured) imputed_.push_back(projection_of_unmeasured(measured));
    }

    /// Cells [first, last), on the calling thread. `batch` starts at the first of them.
    Projected<T> block(const AnyCounts& counts, std::size_t first, std::size_t last,
                       std::span<const std::uint32_t> batch) const {
        Projected<T> projected = room_for(last - first);
        project(counts.block(first, last), first, batch, projected.values, projected.size_factors.data());
        return projected;
    }

    /// All cells, in parallel.
    Projected<T> all(const AnyCounts& counts, std::span<const std::uint32_t> batch) const {
        constexpr std::size_t cells_per_task = 128;  // few, since each is a long sparse product
        Projected<T> projected = room_for(counts.n_cells());
        for_blocks(counts.n_cells(), cells_per_task, [&](std::size_t first, std::size_t last) {
            const View<T> rows = view(projected.values).row_range(first, last);
            project(counts.block(first, last), first, batch.subspan(first), rows, &projected.size_factors[first]);
        });
        return projected;
    }

private:
    /// A cell's entries in one branch.
    struct Entries {
        Buffer<std::uint32_t> columns;
        Buffer<T> values;
    };

    static Matrix<T> axes_and_hvg_weights(const Model<T>& model) {
        const Autoencoder<T>& net = model.network;
        auto both = uninitialised<T>(model.genes[hvg].size(), model.projection_start(lvg));
        copy<T>(model.axes, view(both));
        copy<T>(net.parameters.value(net.branches[hvg].input().weights),
                view(both).col_range(model.dimensions(), n_cols(both)));
        return both;
    }

    /// For each gene, 2 * (its column in its branch) + that branch, so that one look-up finds both; or no_column.
    static std::vector<std::uint32_t> slots_of_genes(const Model<T>& model) {
        std::vector<std::uint32_t> slots(model.n_genes(), no_column);
        for (std::uint32_t branch = 0; branch < model.network.n_branches(); ++branch) {
            const auto& genes = model.genes[branch];
            for (std::uint32_t column = 0; column < genes.size(); ++column) slots[genes[column]] = 2 * column + branch;
        }
        return slots;
    }

    /// What a branch's genes are multiplied by.
    View<const T> weights_of(std::size_t branch) const {
        if (branch == hvg) return axes_and_hvg_weights_;
        return model_.network.parameters.value(model_.network.branches[branch].input().weights);
    }

    /// Where in the projection that product goes.
    std::size_t start_of(std::size_t branch) const { return branch == hvg ? 0 : model_.projection_start(branch); }

    /// Of the mean values of the genes that are not measured. Within a batch's own scaling, those means are 0.
    std::vector<T> projection_of_unmeasured(std::span<const std::uint8_t> measured) const {
        std::vector<T> sum(model_.projection_width());
        if (model_.scaling.within_batches) return sum;
        for (std::size_t branch = 0; branch < model_.network.n_branches(); ++branch) {
            const View<const T> weights = weights_of(branch);
            const Matrix<T>& means = model_.scaling.of_branch[branch].centre;
            for (std::size_t column = 0; column < weights.rows; ++column) {
                if (is_measured(measured, model_.genes[branch][column])) continue;
                add_scaled(sum.data() + start_of(branch), means(0, column), weights[column], weights.cols);
            }
        }
        return sum;
    }

    Projected<T> room_for(std::size_t cells) const {
        return {uninitialised<T>(cells, model_.projection_width()), std::vector<double>(cells)};
    }

    /// `block` starts at cell `first`.
    void project(const AnyCounts::Block& block, std::size_t first, std::span<const std::uint32_t> batch, View<T> out,
                 double* size_factors) const {
        Entries entries;
        for (std::size_t i = 0; i < out.rows; ++i) {
            const CellArrays<float> cell{block.genes(i).data(), block.counts(i).data(), block.genes(i).size()};
            const std::uint32_t panel = panels_.panel_of(first + i);
            size_factors[i] = size_factor_(cell, panel);
            for (std::size_t branch = 0; branch < model_.network.n_branches(); ++branch) {
                normalise_cell(cell, size_factors[i], branch, entries);
                model_.scaling.of_branch[branch].from_counts(batch[i], entries.columns, entries.values.data());
                combine_rows<T>(entries.columns, entries.values.data(), weights_of(branch), out[i] + start_of(branch));
            }
            add_scaled(out[i], 1, imputed_[panel].data(), out.cols);
        }
    }

    /// Sets `entries`, whose memory is reused from cell to cell.
    void normalise_cell(const CellArrays<float>& cell, double size_factor, std::size_t branch, Entries& entries) const {
        const auto scale = static_cast<T>(1 / size_factor);
        entries.columns.resize(cell.size);
        entries.values.resize(cell.size);
        // Drops other genes without an `if`: write every entry, advance only past those kept.
        std::size_t kept = 0;
        for (std::size_t j = 0; j < cell.size; ++j) {
            const std::uint32_t slot = slots_[cell.genes[j]];
            entries.columns[kept] = slot / 2;
            entries.values[kept] = scale * cell.counts[j];
            kept += (slot != no_column) & (slot % 2 == branch);
        }
        entries.columns.resize(kept);
        entries.values.resize(kept);
    }

    const Model<T>& model_;
    Panels panels_;
    SizeFactor size_factor_;
    Matrix<T> axes_and_hvg_weights_;  // side by side, so that one product serves both
    std::vector<std::uint32_t> slots_;
    std::vector<std::vector<T>> imputed_;  // of each panel
};

}  // namespace limpid::cardec::detail
