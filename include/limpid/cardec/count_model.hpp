#pragma once

// Negative binomial counts from an embedding: one hidden layer, then
//   mean = size factor * batch factor * exp(linear),   dispersion = softplus(linear), or exp(one number a gene).

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/gene_layer.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/negative_binomial.hpp>

namespace limpid::cardec {

template <class T>
struct CountModel {
    nn::Parameters<T> parameters;
    nn::Dense hidden;
    GeneLayer mean, dispersion;  ///< with one dispersion a gene, the second has a bias and no weights

    CountModel() = default;
    /// All weights are 0.
    CountModel(std::size_t inputs, std::size_t units, std::size_t genes, bool cell_dispersions)
        : hidden(parameters, inputs, units, nn::Activation::relu),
          mean(parameters, units, genes),
          dispersion(parameters, cell_dispersions ? units : 0, genes) {}

    std::size_t genes() const { return mean.bias.cols; }
    bool has_cell_dispersions() const { return dispersion.weights.cols > 0; }

    void draw_weights(std::uint64_t seed) {
        Random random(seed);
        for (const nn::Slice slice : {hidden.weights, mean.weights, dispersion.weights})
            nn::glorot_uniform(parameters.value(slice), random);
    }

    /// For the genes from `first` on. The paper's bounds on the mean apply before the size factor.
    void log_means(In<T> units, const double* size_factors, std::size_t first, View<T> out) const {
        mean.forward(parameters, units, first, out);
        for (std::size_t i = 0; i < out.rows; ++i)
            nn::clamp_each(out[i], out.cols, T(std::log(1e-5)), T(std::log(1e6)),
                           static_cast<T>(std::log(size_factors[i])));
    }

    /// `slopes` gets the derivative by the linear term. With one dispersion a gene, every row is the same.
    void dispersions(In<T> units, std::size_t first, View<T> out, View<T> slopes) const {
        if (has_cell_dispersions()) dispersion.forward(parameters, units, first, out);
        for (std::size_t i = 0; i < out.rows; ++i) {
            if (has_cell_dispersions()) {
                nn::softplus_each(out[i], slopes[i], out.cols, T(1e-4), T(1e4));
                continue;
            }
            std::copy_n(parameters.value(dispersion.bias).data + first, out.cols, out[i]);
            nn::clamp_each(out[i], out.cols, T(std::log(1e-4)), T(std::log(1e4)));
            detail::exp_each(out[i], out.cols);
            std::copy_n(out[i], out.cols, slopes[i]);
        }
    }
};

/// What a count model is trained on.
template <class T>
struct CountData {
    AnyCounts counts;
    std::vector<std::uint32_t> columns;  ///< of each gene in the model, or no_column
    View<const T> embedding;
    std::span<const double> size_factors;
    std::span<const std::uint32_t> groups;  ///< of each cell: its row of `log_factors`
    Matrix<T> log_factors = {};             ///< groups x the model's genes; very low where a gene was not measured
};

/// The mean of -log P over a minibatch, and its gradients.
template <class T>
class CountStep {
public:
    double penalty = 0;  ///< on the mean's weights, applied by the optimiser

    double operator()(CountModel<T>& model, const CountData<T>& data, std::span<const std::uint32_t> cells,
                      bool gradients, nn::Adam<T>* adam = nullptr) {
        const std::size_t n = cells.size();
        const Tiles tiles{model.genes()};
        model.parameters.allocate_gradients();
        input_ = take_rows<T>(data.embedding, cells);
        for (Matrix<T>* matrix : {&units_, &d_units_}) matrix->resize({n, model.hidden.outputs()});
        partials_.resize(tiles.size(), n, model.hidden.outputs());
        entries_.resize(n), size_factors_.resize(n), starts_.resize({n, tiles.size() + 1});
        detail::for_blocks(n, row_block, [&](std::size_t first, std::size_t last) {
            model.hidden.forward(model.parameters, view(input_).row_range(first, last),
                                 view(units_).row_range(first, last));
            for (std::size_t i = first; i < last; ++i) load_cell(data, tiles, cells[i], i);
        });
        const double scale = 1 / static_cast<double>(n * model.genes());
        const double loss = detail::sum_blocks(tiles.size(), 1, [&](std::size_t tile, std::size_t) {
            return run_tile(model, data, cells, tiles, tile, scale, gradients, adam);
        });
        if (!gradients) return scale * loss;
        detail::for_blocks(n, row_block, [&](std::size_t first, std::size_t last) {
            partials_.add_up(first, view(d_units_).row_range(first, last));
            model.hidden.backward(model.parameters, view(units_).row_range(first, last),
                                  view(d_units_).row_range(first, last));
        });
        model.hidden.gradients(model.parameters, input_, d_units_);
        update(model.parameters, model.hidden, adam);
        return scale * loss;
    }

private:
    struct Entry {
        std::uint32_t column;
        float count;
    };

    /// Keeps the model's genes, and notes where each tile's begin.
    void load_cell(const CountData<T>& data, const Tiles& tiles, std::size_t cell, std::size_t i) {
        const auto block = data.counts.block(cell, cell + 1);
        const auto genes = block.genes(0);
        const float* counts = block.counts(0).data();
        Buffer<Entry>& entries = entries_[i];
        entries.resize(genes.size());
        std::size_t kept = 0;
        for (std::size_t j = 0; j < genes.size(); ++j)
            kept += (entries[kept] = {data.columns[genes[j]], counts[j]}).column != no_column;
        entries.resize(kept);
        const auto before = [](const Entry& a, const Entry& b) { return a.column < b.column; };
        if (!std::is_sorted(entries.begin(), entries.end(), before)) std::sort(entries.begin(), entries.end(), before);
        const std::size_t width = tiles.width();
        for (std::uint32_t tile = 0, j = 0; tile < n_cols(starts_); view(starts_)[i][tile++] = j) {
            while (j < kept && entries[j].column < tile * width) ++j;
        }
        size_factors_[i] = data.size_factors[cell];
    }

    double run_tile(CountModel<T>& model, const CountData<T>& data, std::span<const std::uint32_t> cells,
                    const Tiles& tiles, std::size_t tile, double scale, bool gradients, nn::Adam<T>* adam) {
        const std::size_t n = cells.size(), first = tiles.first(tile), width = tiles.last(tile) - first,
                          rows = model.has_cell_dispersions() ? n : 1;
        auto counts = zeros<T>(n, width), means = uninitialised<T>(n, width);
        auto thetas = uninitialised<T>(rows, width), slopes = uninitialised<T>(rows, width),
             d_thetas = zeros<T>(rows, width);
        model.log_means(units_, size_factors_.data(), first, means);
        model.dispersions(units_, first, thetas, slopes);
        for (std::size_t i = 0; i < n; ++i) {
            for (auto j = view(starts_)[i][tile]; j < view(starts_)[i][tile + 1]; ++j)
                view(counts)[i][entries_[i][j].column - first] = entries_[i][j].count;
            if (data.log_factors.size() > 0)
                detail::add_scaled(view(means)[i], 1, view(data.log_factors)[data.groups[cells[i]]] + first, width);
        }
        const double loss = nn::negative_binomial_loss<T>(counts, means, thetas, scale, means, d_thetas);
        if (!gradients) return loss;
        for (std::size_t j = 0; j < d_thetas.size(); ++j) d_thetas.data()[j] *= slopes.data()[j];
        model.mean.backward(model.parameters, units_, first, means, partials_[tile], T{0}, adam, penalty);
        if (model.has_cell_dispersions()) {
            model.dispersion.backward(model.parameters, units_, first, d_thetas, partials_[tile], T{1}, adam, penalty);
        } else {
            const nn::Slice own{model.dispersion.bias.offset + first, 1, width};
            detail::copy<T>(d_thetas, model.parameters.gradient(own));
            if (adam != nullptr) adam->update(model.parameters, own);
        }
        return loss;
    }

    Matrix<T> input_, units_, d_units_;
    Partials<T> partials_;
    std::vector<Buffer<Entry>> entries_;
    Matrix<std::uint32_t> starts_;
    std::vector<double> size_factors_;
};

}  // namespace limpid::cardec
