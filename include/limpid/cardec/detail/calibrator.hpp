#pragma once

// Completes a Calibration for the genes of a count model that has been trained, in two passes over the training cells.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/count_step.hpp>
#include <limpid/cardec/detail/rate_variance.hpp>
#include <limpid/cardec/detail/state_factors.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/sparse_product.hpp>

namespace limpid::cardec::detail {

/// For the model's last count model. It borrows the model, and `batch`, which is that of each of the data's cells.
template <class T>
class Calibrator {
public:
    Calibrator(Model<T>& model, const CountData<T>& data, std::span<const std::uint32_t> batch)
        : calibration_(model.calibration),
          batch_(batch),
          first_gene_(model.first_modelled(model.count_models.size() - 1)),
          genes_(model.count_models.back().genes()),
          step_(model.count_models.back(), data),
          blends_(batch.size()) {
        nn::for_row_blocks(batch.size(), [&](nn::Rows rows) {
            for (std::size_t i = rows.first; i < rows.last; ++i) {
                calibration_.states.place(data.embedding[i], model.condition_of(batch[i]), blends_[i]);
            }
        });
    }

    void run(const Options& options) {
        const CountStates<T>& states = calibration_.states;
        const bool by_state = options.calibrate || states.conditions > 1;
        const Matrix<T> factors = by_state ? state_factors() : Matrix<T>(xt::ones<T>({states.rows(), genes_}));
        if (options.own_counts) fit_variances(factors, options.seed);
        const View<T> stored = view(calibration_.state_factors).col_range(first_gene_, first_gene_ + genes_);
        copy<T>(Matrix<T>(copy_of<T>(stored) * factors), stored);
        average_conditions<T>(states, cells_by_row(), stored);
    }

private:
    /// Calls `visit(cell, tile, counts, means)` for the cells in order, and for the tiles in parallel.
    template <class Visit>
    void visit_counts(std::span<const std::uint32_t> cells, const Visit& visit) {
        constexpr std::size_t cells_at_once = 256;  // their part of a tile stays in the cache
        for (std::size_t first = 0; first < cells.size(); first += cells_at_once) {
            const auto some = cells.subspan(first, std::min(cells_at_once, cells.size() - first));
            step_.compare(some, [&](nn::Tile tile, View<T> counts, View<T> means) {
                for (std::size_t i = 0; i < some.size(); ++i) visit(some[i], tile, counts[i], means[i]);
            });
        }
    }

    /// Beyond those of the conditions, which the means hold.
    Matrix<T> state_factors() {
        StateTotals<T> totals(calibration_.states, genes_);
        visit_counts(indices_below(batch_.size()), [&](std::size_t cell, nn::Tile tile, T* counts, T* means) {
            totals.add(blends_[cell], tile, counts, means);
        });
        return totals.factors();
    }

    void fit_variances(const Matrix<T>& factors, std::uint64_t seed) {
        constexpr std::size_t most_cells = 5000;  // trades time against the noise in two numbers a gene
        RateMoments<T> moments(genes_);
        std::vector<T> blended(genes_);  // each tile has its own part
        const auto add = [&](std::size_t cell, nn::Tile tile, const T* counts, T* means) {
            const View<const T> own = view(factors).col_range(tile.first, tile.last);
            combine_rows<T>(blends_[cell].rows, blends_[cell].shares.data(), own, &blended[tile.first]);
            for (std::size_t j = 0; j < tile.width(); ++j) means[j] *= blended[tile.first + j];
            moments.add(tile, counts, means, view(calibration_.technical)[batch_[cell]] + first_gene_ + tile.first);
        };
        visit_counts(Random(seed).sample(batch_.size(), most_cells), add);
        calibration_.burst.resize(first_gene_ + genes_);
        calibration_.spread.resize(first_gene_ + genes_);
        moments.solve(std::span(calibration_.burst).last(genes_), std::span(calibration_.spread).last(genes_));
    }

    std::vector<double> cells_by_row() const {
        std::vector<double> cells(calibration_.states.rows());
        for (const auto& blend : blends_) {
            for (std::size_t k = 0; k < blend.rows.size(); ++k) cells[blend.rows[k]] += blend.shares[k];
        }
        return cells;
    }

    Calibration<T>& calibration_;
    std::span<const std::uint32_t> batch_;
    std::size_t first_gene_;  // of the branch, among the calibration's
    std::size_t genes_;
    CountStep<T> step_;
    std::vector<typename CountStates<T>::Blend> blends_;  // of each cell
};

}  // namespace limpid::cardec::detail
