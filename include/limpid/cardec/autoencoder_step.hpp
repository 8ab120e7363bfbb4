#pragma once

// One minibatch through the autoencoder and back. The loss is
//   alpha KL(p, q) + (2 - alpha) * the mean over the branches of their MSE.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/nn/mse.hpp>

namespace limpid::cardec {

/// A branch's input: gain * (sparse values - a blend of offsets). It is made dense a tile of a minibatch at a time.
template <class T>
struct BranchInput {
    const Csr<T>* values = nullptr;   ///< genes ascending
    const Csr<T>* members = nullptr;  ///< cells x rows of `offsets`
    View<const T> offsets = {};
    std::span<const T> gains = {};

    void fill_tile(std::span<const std::uint32_t> cells, std::size_t first, View<T> out) const {
        const View<const T> tile = offsets.col_range(first, first + out.cols);
        std::vector<T> weights;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const T gain = gains[cells[i]];
            weights.clear();
            for (const T weight : members->counts(cells[i])) weights.push_back(-gain * weight);
            detail::combine_rows<T>(members->genes(cells[i]), weights.data(), tile, out[i]);
            const auto genes = values->genes(cells[i]);
            const T* y = values->counts(cells[i]).data();
            for (auto at = std::lower_bound(genes.begin(), genes.end(), first);
                 at != genes.end() && *at < first + out.cols; ++at) {
                out[i][*at - first] += gain * y[at - genes.begin()];
            }
        }
    }
};

struct StepLoss {
    double reconstruction = 0, divergence = 0;
};

template <class T>
class AutoencoderStep {
public:
    enum class Mode { evaluate, gradients };

    /// One input for each branch to train. `target` is p for every cell, or empty for no clustering loss.
    std::vector<BranchInput<T>> inputs;
    View<const T> target = {};
    double cluster_weight = 0;

    /// With `gradients`, sets them, and given an optimiser also takes its step.
    StepLoss operator()(Autoencoder<T>& net, std::span<const std::uint32_t> cells, Mode mode,
                        nn::Adam<T>* adam = nullptr) {
        const std::size_t n = cells.size();
        prepare(net, n);
        for_tiles(net, [&](std::size_t b, std::size_t tile, std::size_t first, std::size_t last) {
            const View<T> x = input_tile(b, first, last, n);
            inputs[b].fill_tile(cells, first, x);
            detail::gemm(Product::ab, x, net.parameters.value(net.branches[b].encode.weights.row_range(first, last)),
                         work_[b].partials[tile]);
        });
        detail::for_blocks(n, row_block, [&](std::size_t first, std::size_t last) { forward_rows(net, first, last); });
        for (std::size_t b = 0; b < inputs.size(); ++b)
            work_[b].partials.resize(work_[b].errors.size(), n, n_cols(work_[b].decoded));
        for_tiles(net, [&](std::size_t b, std::size_t tile, std::size_t first, std::size_t last) {
            Work& work = work_[b];
            auto out = uninitialised<T>(n, last - first);
            net.branches[b].output.forward(net.parameters, work.decoded, first, view(out));
            const double scale = 1 / static_cast<double>(n * net.branches[b].genes() * inputs.size());
            work.errors[tile] =
                scale * nn::squared_error<T>(out, input_tile(b, first, last, n),
                                             scale * (target.data != nullptr ? 2 - cluster_weight : 1), out);
            if (mode == Mode::gradients)
                net.branches[b].output.backward(net.parameters, work.decoded, first, out, work.partials[tile], T{},
                                                adam);
        });
        StepLoss loss;
        for (std::size_t b = 0; b < inputs.size(); ++b)
            loss.reconstruction += std::accumulate(work_[b].errors.begin(), work_[b].errors.end(), 0.0);
        if (mode == Mode::evaluate) return loss;
        loss.divergence = detail::sum_blocks(n, row_block,
                                             [&](std::size_t first, std::size_t last) {
                                                 return backward_rows(net, cells, first, last);
                                             }) /
                          static_cast<double>(n);
        detail::for_tasks(2, [&](std::size_t part) {
            part == 0 ? narrow_gradients(net, adam) : first_layer_gradients(net, n, adam);
        });
        return loss;
    }

private:
    struct Work {
        Buffer<T> input;  // tile after tile
        Matrix<T> encoded, decoded, d_encoded, d_decoded;
        Partials<T> partials;
        std::vector<double> errors;
    };

    View<T> input_tile(std::size_t b, std::size_t first, std::size_t last, std::size_t n) {
        return {work_[b].input.data() + first * n, n, last - first};
    }

    template <class Body>
    void for_tiles(const Autoencoder<T>& net, const Body& body) {
        const Tiles tiles[] = {{net.shape.genes[hvg]}, {inputs.size() > 1 ? net.shape.genes[lvg] : 0}};
        detail::for_tasks(tiles[hvg].size() + tiles[lvg].size(), [&](std::size_t task) {
            const std::size_t b = task < tiles[hvg].size() ? hvg : lvg, tile = task - b * tiles[hvg].size();
            body(b, tile, tiles[b].first(tile), tiles[b].last(tile));
        });
    }

    void prepare(Autoencoder<T>& net, std::size_t n) {
        net.parameters.allocate_gradients();
        for (Matrix<T>* matrix : {&embedding_, &d_embedding_})
            matrix->resize({n, inputs.size() * net.shape.dimensions});
        pull_.resize({n, target.cols});
        for (std::size_t b = 0; b < inputs.size(); ++b) {
            Work& work = work_[b];
            work.input.resize(n * net.shape.genes[b]);
            for (Matrix<T>* matrix : {&work.encoded, &work.d_encoded}) matrix->resize({n, net.shape.encoder_hidden[b]});
            for (Matrix<T>* matrix : {&work.decoded, &work.d_decoded}) matrix->resize({n, net.shape.decoder_hidden[b]});
            work.errors.resize(Tiles{net.shape.genes[b]}.size());
            work.partials.resize(work.errors.size(), n, net.shape.encoder_hidden[b]);
        }
    }

    void forward_rows(const Autoencoder<T>& net, std::size_t first, std::size_t last) {
        const auto rows = [&](Matrix<T>& matrix) { return view(matrix).row_range(first, last); };
        for (std::size_t b = 0; b < inputs.size(); ++b) {
            work_[b].partials.add_up(first, rows(work_[b].encoded));
            net.embed(b, rows(work_[b].encoded), rows(embedding_));
            net.branches[b].decode.forward(
                net.parameters, rows(embedding_).col_range(0, (b + 1) * net.shape.dimensions), rows(work_[b].decoded));
        }
    }

    double backward_rows(const Autoencoder<T>& net, std::span<const std::uint32_t> cells, std::size_t first,
                         std::size_t last) {
        const auto rows = [&](Matrix<T>& matrix) { return view(matrix).row_range(first, last); };
        const std::size_t dims = net.shape.dimensions;
        fill(rows(d_embedding_), 0);
        for (std::size_t b = 0; b < inputs.size(); ++b) {
            work_[b].partials.add_up(first, rows(work_[b].d_decoded));
            net.branches[b].decode.backward(net.parameters, rows(work_[b].decoded), rows(work_[b].d_decoded),
                                            rows(d_embedding_).col_range(0, (b + 1) * dims), 1);
        }
        const double divergence =
            target.data == nullptr ? 0
                                   : net.clustering.backward(net.parameters, rows(embedding_).col_range(0, dims),
                                                             take_rows<T>(target, cells.subspan(first, last - first)),
                                                             cluster_weight / static_cast<double>(cells.size()),
                                                             rows(pull_), rows(d_embedding_).col_range(0, dims));
        for (std::size_t b = 0; b < inputs.size(); ++b) {
            net.branches[b].embed.backward(net.parameters, rows(embedding_).col_range(b * dims, (b + 1) * dims),
                                           rows(d_embedding_).col_range(b * dims, (b + 1) * dims),
                                           rows(work_[b].d_encoded));
            net.branches[b].encode.backward(net.parameters, rows(work_[b].encoded), rows(work_[b].d_encoded));
        }
        return divergence;
    }

    void narrow_gradients(Autoencoder<T>& net, nn::Adam<T>* adam) {
        const std::size_t dims = net.shape.dimensions;
        for (std::size_t b = 0; b < inputs.size(); ++b) {
            const Branch& branch = net.branches[b];
            branch.decode.gradients(net.parameters, view(embedding_).col_range(0, (b + 1) * dims), work_[b].d_decoded);
            branch.embed.gradients(net.parameters, work_[b].encoded,
                                   view(d_embedding_).col_range(b * dims, (b + 1) * dims));
            nn::sum_rows<T>(work_[b].d_encoded, net.parameters.gradient(branch.encode.bias).data);
            update(net.parameters, branch.decode, adam), update(net.parameters, branch.embed, adam);
            if (adam != nullptr) adam->update(net.parameters, branch.encode.bias);
        }
        if (target.data == nullptr) return;
        net.clustering.gradients(net.parameters, view(embedding_).col_range(0, dims), pull_);
        if (adam != nullptr) adam->update(net.parameters, net.clustering.centroids);
    }

    void first_layer_gradients(Autoencoder<T>& net, std::size_t n, nn::Adam<T>* adam) {
        for_tiles(net, [&](std::size_t b, std::size_t, std::size_t first, std::size_t last) {
            const nn::Slice tile = net.branches[b].encode.weights.row_range(first, last);
            detail::gemm(Product::atb, input_tile(b, first, last, n), work_[b].d_encoded,
                         net.parameters.gradient(tile));
            if (adam != nullptr) adam->update(net.parameters, tile);
        });
    }

    std::array<Work, 2> work_;
    Matrix<T> embedding_, d_embedding_, pull_;
};

}  // namespace limpid::cardec
