#pragma once

// One minibatch through the autoencoder and back. `train` is the outline, and losses.hpp has what it lowers. The wide
// ends of each branch go by tiles of genes, and the narrow layers between them by blocks of rows (nn/tiles.hpp).

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/cardec/detail/branch_input.hpp>
#include <limpid/cardec/detail/losses.hpp>
#include <limpid/nn/adam.hpp>
#include <limpid/nn/mlp.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// It borrows the network and the losses, and keeps its scratch memory from step to step.
template <class T>
class AutoencoderStep {
public:
    /// Trains the first branches, one for each input.
    AutoencoderStep(Autoencoder<T>& net, std::vector<BranchInput<T>> inputs, Losses<T>& losses)
        : net_(net), inputs_(std::move(inputs)), losses_(losses), work_(inputs_.size()) {
        for (std::size_t b = 0; b < inputs_.size(); ++b) {
            const nn::Tiles tiles = net.branches[b].output.tiles();
            for (std::size_t t = 0; t < tiles.size(); ++t) tiles_.push_back({b, tiles[t]});
            work_[b].errors.resize(tiles.size());
        }
    }

    /// Sets the gradients and takes the optimiser's step, which has begun. Returns the losses before it. Any twins are
    /// drawn from the `seed`.
    LossValues train(std::span<const std::uint32_t> cells, nn::Adam<T>& adam, std::uint64_t seed = 0) {
        forward(cells, seed);

        LossValues values;
        values.reconstruction = reconstruct(&adam);
        backward_decoders();
        add_embedding_losses(values);
        backward_encoders();

        update(adam);
        return values;
    }

    /// The losses that are watched, with no training.
    LossValues evaluate(std::span<const std::uint32_t> cells, std::uint64_t seed = 0) {
        forward(cells, seed);
        LossValues values{.reconstruction = reconstruct(nullptr)};
        add_twin_losses(values);
        return values;
    }

private:
    struct BranchWork {
        Csr<T> twins;
        Buffer<T> input;  // dense, tile after tile
        nn::MlpWorkspace<T> encoder;
        nn::MlpWorkspace<T> decoder;
        nn::TileSum<T> tile_sum;     // first the encoder's product, then the gradient at the decoder's output
        std::vector<double> errors;  // each tile's part of the reconstruction loss
    };

    struct BranchTile {
        std::size_t branch;
        nn::Tile tile;
    };

    // Forward

    /// From the cells to the embedding, and on to the decoders' hidden units.
    void forward(std::span<const std::uint32_t> cells, std::uint64_t seed) {
        rows_.assign(cells.begin(), cells.end());
        if (losses_.twins) {
            rows_.insert(rows_.end(), cells.begin(), cells.end());
            for (std::size_t b = 0; b < inputs_.size(); ++b) inputs_[b].cells.draw(cells, seed, b, work_[b].twins);
        }
        start_minibatch();
        for_tiles([&](std::size_t b, nn::Tile tile) {
            inputs_[b].fill_tile(rows_, losses_.twins ? &work_[b].twins : nullptr, tile, input_tile(b, tile));
            net_.branches[b].input().forward(net_.parameters, tile, input_tile(b, tile), work_[b].tile_sum.term(tile));
        });
        for_rows(size(), [&](std::size_t b, nn::Rows rows) {
            const Branch& branch = net_.branches[b];
            BranchWork& work = work_[b];
            const View<T> embedding = rows.of(minibatch_.embedding);
            work.tile_sum.add_up(rows, work.encoder.product());
            branch.encoder.forward_after_product(net_.parameters, work.encoder, rows);
            copy<T>(rows.of(work.encoder.output()), net_.encoded_by(b, embedding));
            branch.squash.forward(net_.encoded_by(b, embedding));
        });
        for_rows(n_decoded(), [&](std::size_t b, nn::Rows rows) {
            const View<T> embedding = net_.decoded_by(b, rows.of(minibatch_.embedding));
            net_.branches[b].decoder.forward_rows(net_.parameters, embedding, work_[b].decoder, rows);
        });
    }

    void start_minibatch() {
        const std::size_t n = rows_.size();
        const std::size_t width = inputs_.size() * net_.shape.dimensions;
        minibatch_.cells = rows_;
        minibatch_.embedding.resize({n, width});
        minibatch_.d_embedding.resize({n, width});
        minibatch_.d_embedding.fill(0);
        for (std::size_t b = 0; b < inputs_.size(); ++b) {
            const Branch& branch = net_.branches[b];
            BranchWork& work = work_[b];
            work.input.resize(n * branch.encoder.inputs());
            branch.encoder.make_room(work.encoder, n);
            branch.decoder.make_room(work.decoder, n_decoded());
            work.tile_sum.resize(work.errors.size(), n, n_cols(work.encoder.product()));
        }
    }

    // Losses

    /// Returns the reconstruction loss. Given an optimiser, each tile of the output layers also goes backward and is
    /// updated here, while it is in the cache.
    double reconstruct(nn::Adam<T>* adam) {
        const std::size_t n = n_decoded();
        for (BranchWork& work : work_) work.tile_sum.resize(work.errors.size(), n, n_cols(work.decoder.output()));
        for_tiles([&](std::size_t b, nn::Tile tile) {
            const nn::WideOutput& output = net_.branches[b].output;
            BranchWork& work = work_[b];
            auto out = uninitialised<T>(n, tile.width());  // and then its gradient
            output.forward(net_.parameters, tile, work.decoder.output(), out);
            work.errors[tile.number] =
                losses_.reconstruction.backward(view(out), target_tile(b, tile), n * inputs_.size(), output.outputs());
            if (adam == nullptr) return;
            output.backward(net_.parameters, tile, out, work.tile_sum.term(tile));
            output.update(net_.parameters, tile, work.decoder.output(), out, *adam);
        });
        double loss = 0;
        for (const BranchWork& work : work_) loss += std::accumulate(work.errors.begin(), work.errors.end(), 0.0);
        return loss;
    }

    /// Each loss on the embedding sees the whole minibatch, and adds its gradient to `minibatch_.d_embedding`.
    void add_embedding_losses(LossValues& values) {
        if (losses_.clustering) values.clustering = losses_.clustering->backward(net_, minibatch_);
        add_twin_losses(values);
    }

    void add_twin_losses(LossValues& values) {
        if (!losses_.twins) return;
        values.twins = losses_.twins->backward(minibatch_.cells.first(size() / 2),
                                               net_.encoded_by(hvg, view(minibatch_.embedding)),
                                               net_.encoded_by(hvg, view(minibatch_.d_embedding)));
    }

    // Backward

    /// Adds the gradient of the reconstruction loss to `minibatch_.d_embedding`.
    void backward_decoders() {
        for_rows(n_decoded(), [&](std::size_t b, nn::Rows rows) {
            BranchWork& work = work_[b];
            const View<T> d_embedding = net_.decoded_by(b, rows.of(minibatch_.d_embedding));
            work.tile_sum.add_up(rows, work.decoder.d_output());
            net_.branches[b].decoder.backward_rows(net_.parameters, work.decoder, rows, d_embedding, /*keep=*/1);
        });
    }

    void backward_encoders() {
        for_rows(size(), [&](std::size_t b, nn::Rows rows) {
            nn::MlpWorkspace<T>& work = work_[b].encoder;
            copy<T>(net_.encoded_by(b, rows.of(minibatch_.d_embedding)), rows.of(work.d_output()));
            net_.branches[b].squash.backward(rows.of(work.output()), rows.of(work.d_output()));
            net_.branches[b].encoder.backward_rows(net_.parameters, work, rows);
        });
    }

    // Update

    /// Of all but the output layers. The narrow layers are one task, which runs beside the tiles of the wide inputs.
    void update(nn::Adam<T>& adam) {
        for_tasks(2, [&](std::size_t task) {
            if (task == 0) {
                update_narrow_layers(adam);
            } else {
                update_wide_inputs(adam);
            }
        });
    }

    void update_narrow_layers(nn::Adam<T>& adam) {
        const View<T> decoded = view(minibatch_.embedding).row_range(0, n_decoded());
        for (std::size_t b = 0; b < inputs_.size(); ++b) {
            const Branch& branch = net_.branches[b];
            branch.decoder.gradients(net_.parameters, net_.decoded_by(b, decoded), work_[b].decoder);
            adam.update(net_.parameters, branch.decoder.slice());
            branch.encoder.gradients_after_product(net_.parameters, work_[b].encoder);
            adam.update(net_.parameters, branch.encoder.slice_after_product());
        }
        if (losses_.clustering) losses_.clustering->update(net_, minibatch_, adam);
    }

    void update_wide_inputs(nn::Adam<T>& adam) {
        for_tiles([&](std::size_t b, nn::Tile tile) {
            net_.branches[b].input().update(net_.parameters, tile, input_tile(b, tile), work_[b].encoder.d_product(),
                                            adam);
        });
    }

    // The minibatch, and the loops over it

    std::size_t size() const { return minibatch_.cells.size(); }

    /// The first rows go through the decoders. Those cost more than all the rest, and beside the twin loss need few.
    std::size_t n_decoded() const {
        constexpr std::size_t rows_for_each = 8;
        return losses_.twins ? ceil_div(size(), rows_for_each) : size();
    }

    /// What they are to reconstruct: their own input, or their twins'.
    View<T> target_tile(std::size_t b, nn::Tile tile) {
        const std::size_t first = losses_.twins ? size() / 2 : 0;
        return input_tile(b, tile).row_range(first, first + n_decoded());
    }

    View<T> input_tile(std::size_t b, nn::Tile tile) {
        return {work_[b].input.data() + tile.first * size(), size(), tile.width()};
    }

    /// Calls `body(branch, tile)` for all tiles at once.
    template <class Body>
    void for_tiles(const Body& body) const {
        for_tasks(tiles_.size(), [&](std::size_t task) { body(tiles_[task].branch, tiles_[task].tile); });
    }

    /// Calls `body(branch, rows)` for all blocks of the first n rows at once, and in each for the branches in order.
    template <class Body>
    void for_rows(std::size_t n, const Body& body) const {
        nn::for_row_blocks(n, [&](nn::Rows rows) {
            for (std::size_t b = 0; b < inputs_.size(); ++b) body(b, rows);
        });
    }

    Autoencoder<T>& net_;
    std::vector<BranchInput<T>> inputs_;
    Losses<T>& losses_;
    std::vector<BranchTile> tiles_;
    std::vector<BranchWork> work_;
    std::vector<std::uint32_t> rows_;  // the cell of each
    EmbeddedMinibatch<T> minibatch_;
};

}  // namespace limpid::cardec::detail
