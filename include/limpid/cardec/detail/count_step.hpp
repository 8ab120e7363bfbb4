#pragma once

// One minibatch through a count model and back. The loss is the mean of -log P over its cells and genes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/adam.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/negative_binomial.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// A minibatch's counts of a model's genes, sorted so that a tile of them is quickly made dense.
class TiledCounts {
public:
    explicit TiledCounts(nn::Tiles tiles) : tiles_(tiles) {}

    void resize(std::size_t rows) {
        entries_.resize(rows);
        starts_.resize({rows, tiles_.size() + 1});
    }

    /// `columns` has each gene's in the model, or no_column. Several rows may be set at once.
    void set_row(std::size_t row, std::span<const std::uint32_t> genes, std::span<const float> counts,
                 std::span<const std::uint32_t> columns) {
        Buffer<Entry>& entries = entries_[row];
        entries.resize(genes.size());
        // Drops other genes without an `if`: write every entry, advance only past those kept.
        std::size_t kept = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const std::uint32_t column = columns[genes[j]];
            entries[kept] = {column, counts[j]};
            kept += column != no_column;
        }
        entries.resize(kept);
        const auto before = [](const Entry& a, const Entry& b) { return a.column < b.column; };
        if (!std::is_sorted(entries.begin(), entries.end(), before)) std::sort(entries.begin(), entries.end(), before);
        find_starts(entries, view(starts_).row(row));
    }

    /// Rows x the tile's genes.
    template <class T>
    Matrix<T> dense(nn::Tile tile) const {
        auto counts = zeros<T>(entries_.size(), tile.width());
        for (std::size_t i = 0; i < entries_.size(); ++i) {
            const std::uint32_t* starts = view(starts_)[i];
            T* out = view(counts)[i];
            for (auto j = starts[tile.number]; j < starts[tile.number + 1]; ++j) {
                out[entries_[i][j].column - tile.first] = entries_[i][j].count;
            }
        }
        return counts;
    }

private:
    struct Entry {
        std::uint32_t column;
        float count;
    };

    void find_starts(const Buffer<Entry>& entries, std::span<std::uint32_t> starts) const {
        std::uint32_t j = 0;
        for (std::size_t tile = 0; tile < starts.size(); ++tile) {
            const std::size_t first_column = tiles_[tile].first;
            while (j < entries.size() && entries[j].column < first_column) ++j;
            starts[tile] = j;
        }
    }

    nn::Tiles tiles_;
    std::vector<Buffer<Entry>> entries_;  // of each row, ascending
    Matrix<std::uint32_t> starts_;        // where each tile's entries begin, and the last one's end
};

/// It borrows the model, and keeps its scratch memory from step to step.
template <class T>
class CountStep {
public:
    /// The optimiser adds penalty w^2 / 2 to the loss for each weight of the output layers.
    CountStep(CountModel<T>& model, CountData<T> data, double penalty = 0)
        : model_(model), data_(std::move(data)), penalty_(penalty), tiles_(model.mean.tiles()), counts_(tiles_) {}

    /// Sets the gradients and takes the optimiser's step, which has begun. Returns the loss before it.
    double train(std::span<const std::uint32_t> cells, nn::Adam<T>& adam) {
        forward(cells);
        const double loss = likelihood_loss(&adam);
        backward();
        model_.hidden.gradients(model_.parameters, input_, hidden_);
        adam.update(model_.parameters, model_.hidden.slice());
        return loss;
    }

    /// The loss, with no training.
    double evaluate(std::span<const std::uint32_t> cells) {
        forward(cells);
        return likelihood_loss(nullptr);
    }

    /// Calls `visit(tile, counts, means)` for every tile, in parallel. The means hold the batch term.
    template <class Visit>
    void compare(std::span<const std::uint32_t> cells, const Visit& visit) {
        forward(cells);
        for_tasks(tiles_.size(), [&](std::size_t number) {
            const nn::Tile tile = tiles_[number];
            Matrix<T> means = log_means_with_batch(tile);
            exp_each(means.data(), means.size());
            Matrix<T> counts = counts_.dense<T>(tile);
            visit(tile, view(counts), view(means));
        });
    }

private:
    /// From the cells to the hidden units. It loads their counts on the way.
    void forward(std::span<const std::uint32_t> cells) {
        const std::size_t n = cells.size();
        cells_ = cells;
        input_ = take_rows<T>(data_.embedding, cells);
        size_factors_.resize(n);
        counts_.resize(n);
        model_.hidden.make_room(hidden_, n);
        d_units_.resize(tiles_.size(), n, model_.hidden.outputs());
        nn::for_row_blocks(n, [&](nn::Rows rows) {
            model_.hidden.forward_rows(model_.parameters, rows.of(input_), hidden_, rows);
            for (std::size_t i = rows.first; i < rows.last; ++i) {
                const auto block = data_.counts.block(cells[i], std::size_t{cells[i]} + 1);
                counts_.set_row(i, block.genes(0), block.counts(0), data_.columns);
                size_factors_[i] = data_.size_factors[cells[i]];
            }
        });
    }

    /// Given an optimiser, each tile of the output layers also goes backward and is updated here, while it is in the
    /// cache.
    double likelihood_loss(nn::Adam<T>* adam) {
        const double scale = 1 / static_cast<double>(cells_.size() * model_.genes());
        const auto loss_of = [&](std::size_t tile, std::size_t) { return tile_loss(tiles_[tile], scale, adam); };
        return scale * sum_blocks(tiles_.size(), 1, loss_of);
    }

    /// The sum of -log P. The gradients are those of `scale` times that.
    double tile_loss(nn::Tile tile, double scale, nn::Adam<T>* adam) {
        const std::size_t rows = model_.has_cell_dispersions() ? cells_.size() : 1;
        auto dispersions = uninitialised<T>(rows, tile.width());
        auto slopes = uninitialised<T>(rows, tile.width());
        model_.dispersions(tile, hidden_.output(), dispersions, slopes);
        Matrix<T> log_means = log_means_with_batch(tile);

        const View<T> d_log_means = log_means;  // the loss overwrites them
        auto d_dispersions = zeros<T>(rows, tile.width());
        const double loss = nn::negative_binomial_loss<T>(counts_.dense<T>(tile), log_means, dispersions, scale,
                                                          d_log_means, d_dispersions);
        if (adam == nullptr) return loss;

        for (std::size_t j = 0; j < slopes.size(); ++j) d_dispersions.data()[j] *= slopes.data()[j];
        train_outputs(tile, d_log_means, d_dispersions, *adam);
        return loss;
    }

    Matrix<T> log_means_with_batch(nn::Tile tile) {
        auto log_means = uninitialised<T>(cells_.size(), tile.width());
        model_.log_means(tile, hidden_.output(), size_factors_.data(), log_means);
        if (data_.log_factors.rows == 0) return log_means;
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            add_scaled(view(log_means)[i], 1, data_.log_factors[data_.groups[cells_[i]]] + tile.first, tile.width());
        }
        return log_means;
    }

    /// From the gradients at the two layers' linear outputs.
    void train_outputs(nn::Tile tile, In<T> d_mean, In<T> d_dispersion, nn::Adam<T>& adam) {
        nn::Parameters<T>& parameters = model_.parameters;
        model_.mean.backward(parameters, tile, d_mean, d_units_.term(tile));
        model_.mean.update(parameters, tile, hidden_.output(), d_mean, adam, penalty_);
        if (model_.has_cell_dispersions()) {
            model_.dispersion.backward(parameters, tile, d_dispersion, d_units_.term(tile), /*keep=*/1);
        }
        model_.dispersion.update(parameters, tile, hidden_.output(), d_dispersion, adam, penalty_);
    }

    void backward() {
        nn::for_row_blocks(cells_.size(), [&](nn::Rows rows) {
            d_units_.add_up(rows, hidden_.d_output());
            model_.hidden.backward_rows(model_.parameters, hidden_, rows);
        });
    }

    CountModel<T>& model_;
    CountData<T> data_;
    double penalty_;
    nn::Tiles tiles_;

    // The minibatch
    TiledCounts counts_;
    std::span<const std::uint32_t> cells_;
    std::vector<double> size_factors_;
    Matrix<T> input_;
    nn::MlpWorkspace<T> hidden_;
    nn::TileSum<T> d_units_;
};

}  // namespace limpid::cardec::detail
