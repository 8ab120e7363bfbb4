#pragma once

// Denoised values from embeddings, with no technical batch effect in them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include <limpid/cardec/detail/calibrated_counts.hpp>
#include <limpid/cardec/detail/readouts.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>

namespace limpid::cardec {

/// What a Decoder gives.
enum class Quantity {
    counts,       ///< expected molecules at the cell's own depth (calibration.hpp)
    zscores,      ///< log-normalised and scaled values, of the embedding alone
    dispersions,  ///< the negative binomial's theta
};

/// Decodes chosen genes. It copies what it needs of the model, and may be called from several threads at once.
template <class T>
class Decoder {
public:
    /// `genes[j]` becomes column j of the output. A gene may be named more than once.
    Decoder(const Model<T>& model, Quantity quantity, std::span<const std::uint32_t> genes) : quantity_(quantity) {
        const std::vector<std::uint32_t> columns = detail::columns_of(genes, model.n_genes());
        detail::require(model.can_decode(),
                        "the model was fitted with --embedding-only, so it cannot decode; fit it again without that");
        sources_ = detail::take(columns, genes);
        unmodelled_columns_ = columns;
        for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
            add_branch(model, branch, columns);
            for (const auto gene : model.genes[branch]) unmodelled_columns_[gene] = no_column;
        }
        if (quantity == Quantity::counts && !model.calibration.empty()) {
            calibrated_.emplace(model, columns, genes.size());
        }
    }

    /// Sets `out`, cells x genes. Genes that are not modelled get their `observed` values, or 0 if that is null or the
    /// quantity is the dispersion. `batch` names a batch of the model for each cell, or no_label. With it, counts keep
    /// the cell's condition and its batch's off genes, and draw on the `observed` ones. Without, they are those of an
    /// average batch and condition, unless the model has only one batch.
    void operator()(In<T> embedding, const double* size_factors, const AnyCounts::Block* observed, View<float> out,
                    std::span<const std::uint32_t> batch = {}) const {
        detail::require(batch.empty() || batch.size() == out.rows, "each cell needs a batch, or none may have one");
        detail::require(out.rows == embedding.rows && out.cols == sources_.size(),
                        "the output must have a row for each cell and a column for each gene");
        fill(out, 0);
        for (const Part& part : parts_) {
            const auto write = [&](const auto& readout) {
                decode(readout, part.columns, embedding, size_factors, out);
            };
            std::visit(write, part.readout);
        }
        if (calibrated_) calibrated_->apply(embedding, observed, batch, out);
        if (observed != nullptr && quantity_ != Quantity::dispersions) copy_unmodelled(*observed, out);
        copy_repeats(out);
    }

private:
    using Readout = std::variant<detail::MeanReadout<T>, detail::DispersionReadout<T>, detail::ZscoreReadout<T>,
                                 detail::ScaledMeanReadout<T>>;

    /// Genes of one branch that are read in one way.
    struct Part {
        Readout readout;
        std::vector<std::uint32_t> columns;  // of each of them in the output
    };

    /// `columns` has each gene's in the output, or no_column.
    void add_branch(const Model<T>& model, std::size_t branch, const std::vector<std::uint32_t>& columns) {
        const std::vector<std::uint32_t> own_columns = detail::take(columns, model.genes[branch]);
        std::vector<std::uint32_t> places;
        std::vector<std::uint32_t> ignored_places;  // by the autoencoder, when it is what would be read
        for (std::uint32_t place = 0; place < own_columns.size(); ++place) {
            if (own_columns[place] == no_column) continue;
            const bool partial = branch == lvg && std::binary_search(model.partial.begin(), model.partial.end(), place);
            if (partial && quantity_ == Quantity::zscores) {
                ignored_places.push_back(place);
            } else {
                places.push_back(place);
            }
        }
        if (!places.empty()) parts_.push_back({readout_of(model, branch, places), detail::take(own_columns, places)});
        if (!ignored_places.empty()) {
            parts_.push_back({detail::ScaledMeanReadout<T>(model, branch, ignored_places),
                              detail::take(own_columns, ignored_places)});
        }
    }

    Readout readout_of(const Model<T>& model, std::size_t branch, std::span<const std::uint32_t> places) const {
        if (quantity_ == Quantity::counts) return detail::MeanReadout<T>(model, branch, places);
        if (quantity_ == Quantity::zscores) return detail::ZscoreReadout<T>(model, branch, places);
        return detail::DispersionReadout<T>(model, branch, places);
    }

    template <class AnyReadout>
    static void decode(const AnyReadout& readout, std::span<const std::uint32_t> columns, In<T> embedding,
                       const double* size_factors, View<float> out) {
        constexpr std::size_t tile_width = 512;  // a tile is still in the cache when it is spread over the output
        const Matrix<T> units = readout.units(embedding);
        auto room = uninitialised<T>(out.rows, tile_width);
        for (std::size_t first = 0; first < columns.size(); first += tile_width) {
            const nn::Tile tile{.first = first, .last = std::min(columns.size(), first + tile_width)};
            const View<T> values = view(room).col_range(0, tile.width());
            readout.read(tile, units, size_factors, values);
            for (std::size_t i = 0; i < out.rows; ++i) {
                for (std::size_t j = 0; j < values.cols; ++j) {
                    out[i][columns[first + j]] = static_cast<float>(values[i][j]);
                }
            }
        }
    }

    void copy_unmodelled(const AnyCounts::Block& observed, View<float> out) const {
        for (std::size_t i = 0; i < out.rows; ++i) {
            const auto genes = observed.genes(i);
            for (std::size_t j = 0; j < genes.size(); ++j) {
                const std::uint32_t column = unmodelled_columns_[genes[j]];
                if (column != no_column) out[i][column] = observed.counts(i)[j];
            }
        }
    }

    void copy_repeats(View<float> out) const {
        for (std::size_t column = 0; column < out.cols; ++column) {
            if (sources_[column] == column) continue;
            for (std::size_t i = 0; i < out.rows; ++i) out[i][column] = out[i][sources_[column]];
        }
    }

    Quantity quantity_;
    std::vector<std::uint32_t> sources_;  // of each column: the one that its gene is decoded into, usually itself
    std::vector<Part> parts_;
    std::optional<detail::CalibratedCounts<T>> calibrated_;
    std::vector<std::uint32_t> unmodelled_columns_;  // of each gene that is asked for and has no readout
};

}  // namespace limpid::cardec
