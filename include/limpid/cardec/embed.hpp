#pragma once

// Any cells through a fitted model, in one pass and with no training.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/projector.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/progress.hpp>

namespace limpid::cardec {

/// Where a model places some cells.
template <class T>
struct Embedded {
    Matrix<T> embedding;    ///< cells x dimensions for the HVGs, then as many for the LVGs if there are any
    Matrix<T> memberships;  ///< cells x clusters
    std::vector<std::uint32_t> clusters;  ///< of each cell: its largest membership
    std::vector<double> size_factors;     ///< of each cell: its depth over the model's typical one
};

namespace detail {

/// Sets `embedding` from uncorrected cells, which it overwrites.
template <class T>
void embed_projected(const Model<T>& model, View<T> projected, std::span<const std::uint32_t> batch,
                     View<T> embedding) {
    model.correction.apply(projected, batch);
    for (std::size_t i = 0; i < projected.rows; ++i) {
        const T gain = model.gain.of(Gain::length_of(projected[i], model.correction.finder.weights));
        for (T& x : projected.row(i)) x *= gain;
    }
    for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
        const View<T> product = projected.col_range(model.projection_start(branch), model.projection_start(branch + 1));
        model.network.embed(branch, product, embedding);
    }
}

template <class T>
bool has_genes_of(const Model<T>& model, const AnyCounts& counts, std::span<const std::uint8_t> measured) {
    return counts.n_genes() == model.n_genes() && (measured.empty() || measured.size() == model.n_genes());
}

}  // namespace detail

/// Sets the memberships and clusters from the embedding.
template <class T>
void assign_clusters(const Model<T>& model, Embedded<T>& cells) {
    cells.memberships = model.network.memberships(cells.embedding);
    cells.clusters = nn::hard_labels<T>(cells.memberships);
}

/// Takes cells through a model on demand, for those who cannot hold all that `embed` gives. It borrows the model and
/// the lists of the design, whose batches are the model's and whose factors are not used.
template <class T>
class Embedder {
public:
    Embedder(const Model<T>& model, const AnyCounts& counts, const Design& design)
        : Embedder(model, counts, design.batch, panels_of(design, counts)) {}

    /// Without a design. `batch` is as for `embed`.
    Embedder(const Model<T>& model, const AnyCounts& counts, std::span<const std::uint32_t> batch,
             const detail::Panels& panels)
        : model_(model), counts_(detail::checked(counts)), batch_(batch), projector_(model, suitable(panels)) {}

    /// Sets `out` to the embedding of the cells from `first` on, on the calling thread. A cell's values are the same,
    /// bit for bit, in any range.
    void fill(std::size_t first, View<T> out) const {
        const detail::SerialBlas serial;
        const std::size_t last = first + out.rows;
        for (std::size_t start = first - first % cells_per_block; start < last; start += cells_per_block) {
            const Embedded<T> own = block(start);
            const std::size_t from = std::max(first, start);
            const std::size_t to = std::min(last, start + cells_per_block);
            detail::copy<T>(view(own.embedding).row_range(from - start, to - start),
                            out.row_range(from - first, to - first));
        }
    }

    /// All cells, with only the first `columns` of their embedding and without their memberships.
    Embedded<T> all(std::size_t columns, const ProgressCallback& progress = {}) const {
        constexpr std::size_t cells_per_report = 256 * cells_per_block;  // the threads meet at each
        const detail::SerialBlas serial;
        const std::size_t n = counts_.n_cells();
        Embedded<T> cells{.embedding = uninitialised<T>(n, columns),
                          .clusters = std::vector<std::uint32_t>(n),
                          .size_factors = std::vector<double>(n)};
        const auto place_block = [&](std::size_t first, std::size_t last) {
            Embedded<T> own = block(first);
            assign_clusters(model_, own);
            detail::copy<T>(view(own.embedding).col_range(0, columns), view(cells.embedding).row_range(first, last));
            std::ranges::copy(own.clusters, &cells.clusters[first]);
            std::ranges::copy(own.size_factors, &cells.size_factors[first]);
        };
        for (std::size_t start = 0; start < n; start += cells_per_report) {
            detail::notify(progress, {"embedding", start, n});
            for_blocks(std::min(cells_per_report, n - start), cells_per_block,
                       [&](std::size_t first, std::size_t last) { place_block(start + first, start + last); });
        }
        return cells;
    }

    /// All cells, with all that is known of them.
    Embedded<T> whole(const ProgressCallback& progress = {}) const {
        Embedded<T> cells = all(model_.network.embedding_width(), progress);
        cells.memberships = model_.network.memberships(cells.embedding);
        return cells;
    }

private:
    static constexpr std::size_t cells_per_block = 256;  // their projection stays in the cache

    static detail::Panels panels_of(const Design& design, const AnyCounts& counts) {
        check(Design{.batch = design.batch, .panel = design.panel, .measured = design.measured}, counts.n_cells(),
              counts.n_genes());
        return detail::Panels::of(design.measured, design.panel);
    }

    /// Throws unless the cells suit the model.
    detail::Panels suitable(detail::Panels panels) const {
        detail::require(detail::has_genes_of(model_, counts_, panels.measured[0]), "the counts must have the model's ",
                        model_.n_genes(), " genes");
        const bool is_of_cells = batch_.empty() || batch_.size() == counts_.n_cells();
        detail::require(is_of_cells && detail::count_labels(batch_) <= model_.n_batches(),
                        "each cell needs one of the model's batches; add a new one with add_batch");
        return panels;
    }

    /// The embedding and the size factors of the block that starts at `first`.
    Embedded<T> block(std::size_t first) const {
        static constexpr std::array<std::uint32_t, cells_per_block> first_batch{};
        const std::size_t last = std::min(first + cells_per_block, counts_.n_cells());
        const std::span<const std::uint32_t> batch = batch_.empty() ? first_batch : batch_.subspan(first);
        detail::Projected<T> projected = projector_.block(counts_, first, last, batch);
        Embedded<T> cells{.embedding = uninitialised<T>(last - first, model_.network.embedding_width()),
                          .size_factors = std::move(projected.size_factors)};
        detail::embed_projected<T>(model_, projected.values, batch, cells.embedding);
        return cells;
    }

    const Model<T>& model_;
    AnyCounts counts_;
    std::span<const std::uint32_t> batch_;
    detail::Projector<T> projector_;
};

/// `counts` has the model's genes. `batch` names a batch of the model for each cell, or is empty for batch 0.
/// `measured` flags the genes that the cells' panel has, or is empty for all; the others count as average.
template <class T>
Embedded<T> embed(const Model<T>& model, const AnyCounts& counts, std::span<const std::uint32_t> batch,
                  std::span<const std::uint8_t> measured = {}, const ProgressCallback& progress = {}) {
    return Embedder<T>(model, counts, batch, {.measured = {measured}}).whole(progress);
}

/// The same for cells on several panels. The design's batches are the model's, and its factors are not used.
template <class T>
Embedded<T> embed_study(const Model<T>& model, const AnyCounts& counts, const Design& design,
                        const ProgressCallback& progress = {}) {
    return Embedder<T>(model, counts, design).whole(progress);
}

}  // namespace limpid::cardec
