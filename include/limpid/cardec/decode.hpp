#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/model.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

enum class Quantity { counts, zscores, dispersions };

/// Denoised values of chosen genes from embeddings, with no batch in them. It copies what it needs of the model, and
/// may be called from several threads at once.
template <class T>
class Decoder {
public:
    /// `genes[j]` becomes column j of the output.
    Decoder(const Model<T>& model, Quantity quantity, std::span<const std::uint32_t> genes)
        : quantity_(quantity), columns_(detail::columns_of(genes, model.n_genes())), width_(genes.size()) {
        detail::require(model.can_decode(),
                        "the model was fitted with --embedding-only, so it cannot decode; fit it again without that");
        for (std::size_t b = 0; b < model.network.n_branches(); ++b) {
            std::vector<std::uint32_t> direct, from_counts;
            for (std::uint32_t place = 0; place < model.genes[b].size(); ++place) {
                if (columns_[model.genes[b][place]] == no_column) continue;
                const bool partial = quantity == Quantity::zscores && b == lvg &&
                                     std::binary_search(model.partial.begin(), model.partial.end(), place);
                (partial ? from_counts : direct).push_back(place);
            }
            add_part(model, b, direct, quantity == Quantity::zscores);
            add_part(model, b, from_counts, false);
        }
        for (std::size_t b = 0; b < model.network.n_branches(); ++b) {
            for (const auto g : model.genes[b]) columns_[g] = no_column;
        }
    }

    /// Genes that are not modelled get their `observed` values, or 0 if that is null or the quantity is the dispersion.
    void operator()(In<T> embedding, const double* size_factors, const AnyCounts::Block* observed,
                    View<float> out) const {
        detail::require(out.rows == embedding.rows && out.cols == width_,
                        "the output must have a row for each cell and a column for each gene");
        fill(out, 0);
        const std::vector<double> ones(out.rows, 1);
        for (const Part& part : parts_) {
            const CountModel<T>& net = part.net;
            detail::require(embedding.cols >= net.hidden.inputs(), "the embedding is narrower than the model's");
            auto units = uninitialised<T>(out.rows, net.hidden.outputs()), tile = uninitialised<T>(out.rows, 512),
                 slopes = uninitialised<T>(out.rows, 512);
            net.hidden.forward(net.parameters, embedding.col_range(0, net.hidden.inputs()), units);
            for (std::size_t first = 0; first < net.genes(); first += n_cols(tile)) {
                const View<T> values = view(tile).col_range(0, std::min(n_cols(tile), net.genes() - first));
                if (part.linear) {
                    net.mean.forward(net.parameters, units, first, values);
                } else if (quantity_ == Quantity::dispersions) {
                    net.dispersions(units, first, values, slopes);
                } else {
                    net.log_means(units, quantity_ == Quantity::counts ? size_factors : ones.data(), first, values);
                    for (std::size_t i = 0; i < out.rows; ++i) detail::exp_each(values[i], values.cols);
                }
                for (std::size_t i = 0; i < out.rows; ++i) {
                    for (std::size_t j = 0; !part.factors.empty() && j < values.cols; ++j)
                        values[i][j] = std::log1p(values[i][j]) * part.factors[first + j] - part.centres[first + j];
                    for (std::size_t j = 0; j < values.cols; ++j)
                        out[i][part.columns[first + j]] = static_cast<float>(values[i][j]);
                }
            }
        }
        for (std::size_t i = 0; observed != nullptr && quantity_ != Quantity::dispersions && i < out.rows; ++i) {
            const auto genes = observed->genes(i);
            for (std::size_t j = 0; j < genes.size(); ++j) {
                if (columns_[genes[j]] != no_column) out[i][columns_[genes[j]]] = observed->counts(i)[j];
            }
        }
    }

private:
    struct Part {
        CountModel<T> net;
        bool linear;  // `net` holds the autoencoder's decoder
        std::vector<std::uint32_t> columns = {};
        std::vector<T> factors = {}, centres = {};  // to make z-scores of counts
    };

    void add_part(const Model<T>& model, std::size_t b, const std::vector<std::uint32_t>& places, bool linear) {
        if (places.empty()) return;
        const CountModel<T>& counts = model.count_models[b];
        const nn::Parameters<T>& from = linear ? model.network.parameters : counts.parameters;
        const nn::Dense& hidden = linear ? model.network.branches[b].decode : counts.hidden;
        Part& part = parts_.emplace_back(
            Part{{hidden.inputs(), hidden.outputs(), places.size(), !linear && counts.has_cell_dispersions()}, linear});
        nn::Parameters<T>& to = part.net.parameters;
        detail::copy(from.value(hidden.weights), to.value(part.net.hidden.weights));
        detail::copy(from.value(hidden.bias), to.value(part.net.hidden.bias));
        const auto take = [&](const GeneLayer& source, const GeneLayer& target) {
            detail::copy<T>(take_rows<T>(from.value(source.weights), places), to.value(target.weights));
            for (std::size_t j = 0; j < places.size(); ++j)
                to.value(target.bias).data[j] = from.value(source.bias).data[places[j]];
        };
        take(linear ? model.network.branches[b].output : counts.mean, part.net.mean);
        if (!linear) take(counts.dispersion, part.net.dispersion);
        for (const auto place : places) {
            part.columns.push_back(columns_[model.genes[b][place]]);
            if (linear || quantity_ != Quantity::zscores) continue;
            part.factors.push_back(model.scaling[b].factor.data()[place]),
                part.centres.push_back(model.scaling[b].centre.data()[place]);
        }
    }

    Quantity quantity_;
    std::vector<std::uint32_t> columns_;  // once built, only of the genes that are not modelled
    std::size_t width_;
    std::vector<Part> parts_;
};

}  // namespace limpid::cardec
