#pragma once

// Molecules that a count model is judged on while it trains. Whole cells would not do: a cell's embedding holds its own
// sampling noise, so a model that only learns to repeat that noise would seem to gain on them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/assemble.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/drawn_molecules.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>

namespace limpid::cardec::detail {

/// The training cells as a count model sees them, with the `watched` ones short of some of their molecules.
template <class T>
struct HeldBack {
    /// The counts of all the training cells, with only a part of each watched one's.
    struct Part {
        AnyCounts counts;
        std::vector<double> size_factors;
    };

    std::vector<std::uint32_t> watched;  ///< ascending; none if nothing is held back
    Part seen;
    Part unseen;
    Matrix<T> embedding;  ///< of what is seen

    HeldBack(const Assembled<T>& so_far, const Options& options)
        : seen{so_far.cells.counts, so_far.cells.size_factors}, embedding(so_far.embedding) {
        // These trade the noise in the watched loss against time and the molecules that training loses.
        constexpr std::size_t most_cells = 512;
        constexpr std::size_t one_in = 4;
        const TrainingCells& cells = so_far.cells;
        if (options.held_back == 0 || cells.size() < one_in) return;
        watched = Random(options.seed).sample(cells.size(), std::min(most_cells, cells.size() / one_in));
        const AnyCounts left = molecules(cells, options, /*held=*/false);
        seen = part(cells, left, 1 - options.held_back);
        unseen = part(cells, molecules(cells, options, /*held=*/true), options.held_back);
        const std::vector<std::uint32_t> batch = take(cells.batch, watched);
        const std::vector<std::uint32_t> panel = take(cells.panel, watched);
        const Embedder<T> embedder(so_far.model, left, batch, Panels::of(cells.measured, panel));
        const Matrix<T> placed = embedder.all(n_cols(embedding)).embedding;
        for (std::size_t i = 0; i < watched.size(); ++i) {
            std::ranges::copy(view(placed).row(i), view(embedding)[watched[i]]);
        }
    }

private:
    /// Of the watched cells: those that are held back, or the rest.
    AnyCounts molecules(const TrainingCells& cells, const Options& options, bool held) const {
        const auto split = [&](Csr<>& out, std::size_t cell, const auto& genes, const auto& counts) {
            Random random(options.seed, cell);
            for (std::size_t j = 0; j < genes.size(); ++j) {
                const float drawn = drawn_molecules(counts[j], options.held_back, random);
                const float own = held ? drawn : counts[j] - drawn;
                if (own > 0) out.push(genes[j], own);
            }
            out.end_cell();
        };
        return AnyCounts(transform_cells(select_cells(cells.counts, watched), cells.counts.n_genes(), split));
    }

    /// With the watched cells' counts replaced by a `share` of them.
    Part part(const TrainingCells& cells, const AnyCounts& replacements, double share) const {
        std::vector<std::uint32_t> rows = indices_below(cells.size());
        std::vector<double> size_factors = cells.size_factors;
        for (std::size_t i = 0; i < watched.size(); ++i) {
            rows[watched[i]] = static_cast<std::uint32_t>(cells.size() + i);
            size_factors[watched[i]] *= share;
        }
        return {select_cells(stack_cells({cells.counts, replacements}), std::move(rows)), std::move(size_factors)};
    }
};

}  // namespace limpid::cardec::detail
