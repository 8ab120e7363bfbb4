#pragma once

// Doublet scores for a caller who chooses the cells to learn from, and scores the others in a pass of its own.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/doublets/detail/model.hpp>
#include <limpid/doublets/detail/reference.hpp>
#include <limpid/doublets/detail/space.hpp>
#include <limpid/doublets/options.hpp>

namespace limpid::doublets {

/// A smaller sample does not show what a single cell looks like, and all its scores are 0.
inline constexpr std::size_t fewest_cells = 50;

/// What the doublets of one library look like, and how many there are. Several threads may use it at once.
class Scorer {
public:
    /// One that has learnt from no cells.
    Scorer() = default;

    /// Learns from all the `cells`, whatever `options.sketch` is. They should be a random sample of the library, in
    /// memory, and their entries are not checked.
    template <SparseCounts Counts>
    explicit Scorer(const Counts& cells, const Options& options = {}) : own_scores_(cells.n_cells()) {
        const detail::SerialBlas serial;
        check(options);
        if (cells.n_cells() < fewest_cells) return;
        space_ = detail::learn_space(cells, options);
        if (space_.n_variable() == 0) return;
        const detail::Model& model = model_.emplace(detail::make_reference(cells, space_, options.seed), options.seed);
        own_scores_ = model.own_scores();
    }

    /// Of the cells that it learnt from. Scored again as further cells, each would be its own nearest neighbour.
    const std::vector<float>& own_scores() const { return own_scores_; }

    /// Further cells of the library, which are scored together because that is faster: a hundred are enough. A cell's
    /// score does not depend on the others. It borrows the scorer, and serves one thread.
    class Queue {
    public:
        explicit Queue(const Scorer& scorer) : scorer_(scorer), droplet_(scorer.space_) {}

        /// Keeps a few numbers of the cell, and not its counts.
        template <class Genes, class Values>
        void add(const Genes& genes, const Values& values) {
            ++size_;
            if (!scorer_.model_) return;
            rows_.resize(size_ * width());
            droplet_.add_cell(genes, values);
            droplet_.empty_into(std::span(rows_).last(width()));
        }

        /// Of the cells, in the order in which they were added.
        std::vector<float> scores() const {
            if (!scorer_.model_ || size_ == 0) return std::vector<float>(size_);
            return scorer_.model_->scores(View<const float>(rows_.data(), size_, width()));
        }

    private:
        std::size_t width() const { return scorer_.space_.n_components() + detail::n_sizes; }

        const Scorer& scorer_;
        detail::Droplet droplet_;
        std::vector<float> rows_;
        std::size_t size_ = 0;
    };

private:
    detail::Space space_;
    std::optional<detail::Model> model_;
    std::vector<float> own_scores_;
};

/// About the most memory that a Scorer takes to learn from so many cells, each with so many entries on average.
inline double bytes_to_learn(std::size_t n_cells, double entries_per_cell, const Options& options) {
    constexpr double per_logged_entry = 16;  // a gene and a value, by cell and by gene
    constexpr double per_neighbour = 8;      // an index and a distance
    constexpr double per_component = 24;     // a few copies of each droplet's row and features
    if (n_cells < fewest_cells) return 0;
    const double logged = std::min(entries_per_cell, static_cast<double>(options.genes)) / 2;  // a guess
    const double of_space =
        per_logged_entry * logged * static_cast<double>(std::min(n_cells, detail::most_cells_for_space));
    const std::size_t droplets = n_cells + n_cells * detail::pairs_per_cell(n_cells) / 2;
    const double per_droplet = per_neighbour * detail::widest_reach +
                               per_component * static_cast<double>(options.components + detail::n_measures);
    return of_space + per_droplet * static_cast<double>(droplets);
}

}  // namespace limpid::doublets
