#pragma once

// Any cells through a fitted model, in one pass and with no training.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

template <class T>
struct Embedded {
    Matrix<T> embedding;    ///< cells x dimensions for the HVGs, then as many for the LVGs if there are any
    Matrix<T> memberships;  ///< cells x clusters
    std::vector<std::uint32_t> clusters;
    std::vector<double> size_factors;
};

/// Counts to the model's projected space. It borrows the model.
template <class T>
class Projector {
public:
    /// A gene that is not `measured` counts as average. An empty list means that all are.
    explicit Projector(const Model<T>& model, std::span<const std::uint8_t> measured = {})
        : model_(model), slots_(model.n_genes(), no_column), imputed_(model.projection_width()) {
        const std::size_t dims = model.dimensions();
        first_ = uninitialised<T>(model.genes[hvg].size(), model.projection_start(lvg));
        detail::copy<T>(model.axes, view(first_).col_range(0, dims));
        detail::copy<T>(model.network.parameters.value(model.network.branches[hvg].encode.weights),
                        view(first_).col_range(dims, n_cols(first_)));
        weights_ = {view(first_), model.network.parameters.value(model.network.branches[lvg].encode.weights)};
        for (std::size_t b = 0; b < model.network.n_branches(); ++b) {
            for (std::uint32_t column = 0; column < model.genes[b].size(); ++column) {
                const std::uint32_t g = model.genes[b][column];
                slots_[g] = 2 * column + b;
                if (measured.empty() || measured[g] != 0 || model.scaled_within_batches) continue;
                detail::add_scaled(imputed_.data() + start(b), model.scaling[b].centre.data()[column],
                                   weights_[b][column], weights_[b].cols);
            }
        }
        double all = 0, present = 0;
        for (std::size_t g = 0; g < model.n_genes(); ++g) {
            counted_.push_back(model.gene_shares[g] >= 0);
            all += counted_[g] * model.gene_shares[g],
                present += measured.empty() || measured[g] != 0 ? counted_[g] * model.gene_shares[g] : 0;
        }
        typical_total_ = model.median_total * std::max(present / all, 1e-6);
    }

    double size_factor(std::span<const std::uint32_t> genes, std::span<const float> counts) const {
        double total = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) total += counts[j] * counted_[genes[j]];
        return std::max(total, 1e-3) / typical_total_;
    }

    /// The block's cells become the rows of `out`.
    void operator()(const AnyCounts::Block& block, std::span<const std::uint32_t> batch, View<T> out,
                    double* size_factors) const {
        std::array<Buffer<std::uint32_t>, 2> columns;
        std::array<Buffer<T>, 2> values;
        for (std::size_t i = 0; i < out.rows; ++i) {
            const auto genes = block.genes(i);
            const auto counts = block.counts(i);
            detail::check_cell(i, genes, counts, model_.n_genes());
            const auto scale = static_cast<T>(1 / (size_factors[i] = size_factor(genes, counts)));
            for (std::size_t b = 0; b < model_.network.n_branches(); ++b) {
                columns[b].resize(genes.size()), values[b].resize(genes.size());
                std::size_t kept = 0;
                for (std::size_t j = 0; j < genes.size(); ++j) {
                    const std::uint32_t slot = slots_[genes[j]];
                    columns[b][kept] = slot / 2, values[b][kept] = scale * counts[j];
                    kept += (slot != no_column) & (slot % 2 == b);
                }
                detail::log1p_each(values[b].data(), kept);
                model_.scaling[b].apply(batch[i], {columns[b].data(), kept}, values[b].data());
                detail::combine_rows<T>({columns[b].data(), kept}, values[b].data(), weights_[b], out[i] + start(b));
            }
            detail::add_scaled(out[i], 1, imputed_.data(), out.cols);
        }
    }

    /// All of `counts`, in parallel.
    Matrix<T> operator()(const AnyCounts& counts, std::span<const std::uint32_t> batch,
                         std::vector<double>& size_factors) const {
        auto out = uninitialised<T>(counts.n_cells(), model_.projection_width());
        size_factors.resize(counts.n_cells());
        detail::for_blocks(counts.n_cells(), 128, [&](std::size_t first, std::size_t last) {
            (*this)(counts.block(first, last), batch.subspan(first), view(out).row_range(first, last),
                    &size_factors[first]);
        });
        return out;
    }

private:
    std::size_t start(std::size_t branch) const { return branch == hvg ? 0 : model_.projection_start(lvg); }

    const Model<T>& model_;
    Matrix<T> first_;
    std::array<View<const T>, 2> weights_;
    std::vector<std::uint32_t> slots_;  // 2 * column + branch
    std::vector<float> counted_;
    std::vector<T> imputed_;
    double typical_total_ = 1;
};

/// What scales corrected scores, each times its weight, to the model's radius.
template <class T>
T gain_of(const T* scores, const std::vector<T>& weights, double radius) {
    T squared = 0;
    for (std::size_t d = 0; d < weights.size(); ++d) squared += weights[d] * weights[d] * scores[d] * scores[d];
    return radius > 0 ? static_cast<T>(radius) / (std::sqrt(squared) + T(1e-3)) : 1;
}

/// Corrects projected cells in place and embeds them.
template <class T>
void embed_projected(const Model<T>& model, View<T> projected, std::span<const std::uint32_t> batch,
                     View<T> embedding) {
    const Matrix<T> r = model.finder(projected.col_range(0, model.dimensions()), batch);
    const std::size_t states = n_cols(r);
    for (std::size_t i = 0; i < projected.rows; ++i) {
        for (std::size_t k = 0; k < states; ++k) {
            if (view(r)[i][k] > 0)
                detail::add_scaled(projected[i], -view(r)[i][k], view(model.offsets)[batch[i] * states + k],
                                   projected.cols);
        }
        const T gain = gain_of(projected[i], model.finder.weights, model.radius);
        for (T& x : projected.row(i)) x *= gain;
    }
    for (std::size_t b = 0; b < model.network.n_branches(); ++b) {
        model.network.embed(b, projected.col_range(model.projection_start(b), model.projection_start(b + 1)),
                            embedding);
    }
}

/// Sets the memberships and clusters from the embedding.
template <class T>
void assign_clusters(const Model<T>& model, Embedded<T>& cells) {
    cells.memberships = model.network.memberships(cells.embedding);
    cells.clusters = nn::hard_labels<T>(cells.memberships);
}

/// `counts` has the model's genes. `batch` names a batch of the model for each cell, or is empty for batch 0.
template <class T>
Embedded<T> embed(const Model<T>& model, const AnyCounts& counts, std::span<const std::uint32_t> batch,
                  std::span<const std::uint8_t> measured = {}, const ProgressCallback& progress = {}) {
    constexpr std::size_t block = 256, between_reports = 256 * block;
    const std::size_t n = counts.n_cells();
    detail::require(counts.n_genes() == model.n_genes() && (measured.empty() || measured.size() == model.n_genes()),
                    "the counts must have the model's ", model.n_genes(), " genes");
    detail::require((batch.empty() || batch.size() == n) && detail::count_labels(batch) <= model.n_batches(),
                    "each cell needs one of the model's batches; add a new one with add_batch");
    const detail::SerialBlas serial;
    const std::vector<std::uint32_t> first_batch(block);
    const Projector<T> project(model, measured);
    Embedded<T> result{uninitialised<T>(n, model.network.embedding_width()), {}, {}, std::vector<double>(n)};
    for (std::size_t start = 0; start < n; start += between_reports) {
        detail::notify(progress, {"embedding", start, n});
        detail::for_blocks(std::min(between_reports, n - start), block, [&](std::size_t first, std::size_t last) {
            first += start, last += start;
            const auto own = batch.empty() ? std::span(first_batch) : batch.subspan(first);
            const View<T> embedding = view(result.embedding).row_range(first, last);
            auto projected = uninitialised<T>(last - first, model.projection_width());
            project(counts.block(first, last), own, projected, &result.size_factors[first]);
            embed_projected<T>(model, projected, own, embedding);
        });
    }
    assign_clusters(model, result);
    return result;
}

}  // namespace limpid::cardec
