#pragma once

// How large a sketch a fit takes, and estimates of the peak memory of a fit and of embedding.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <limpid/cardec/options.hpp>
#include <limpid/core/memory.hpp>
#include <limpid/preprocess/variable_genes.hpp>

namespace limpid::cardec {

/// To embed so many cells.
inline double bytes_to_embed(std::size_t n_cells, std::size_t dimensions) {
    constexpr double per_cell = 150;              // labels, totals and memberships
    constexpr double per_cell_and_dimension = 8;  // both embeddings
    return static_cast<double>(n_cells) * (per_cell + per_cell_and_dimension * static_cast<double>(dimensions));
}

/// The most that the graph of so many cells takes, with its subclusters and a map.
inline double most_bytes_of_graph(double n_cells) {
    constexpr double per_cell = 500;
    return per_cell * n_cells;
}

namespace detail {

/// The most cells to train on. Very deep cells make for a smaller sketch, and very many batches for a larger one.
inline std::size_t sketch_size(double entries_per_cell, std::size_t n_batches, const Options& options) {
    // These trade time and memory against what a fit can learn.
    constexpr double most_entries = 5e7;
    constexpr std::size_t fewest_deep_cells = 10'000;
    constexpr std::size_t fewest_per_batch = 20;
    if (options.sketch == 0) return SIZE_MAX;
    const auto affordable = std::max(static_cast<std::size_t>(most_entries / entries_per_cell), fewest_deep_cells);
    return std::max(std::min(options.sketch, affordable), fewest_per_batch * n_batches);
}

struct FitSize {
    double cells;  ///< of the whole study
    double genes;
    double batches;
    double trained_cells;
    double trained_entries;
};

/// For a fit, and for embedding the study.
inline double bytes_needed(const FitSize& size, const Options& options) {
    // Round allowances, each beside what it mostly covers.
    constexpr double per_entry = 16;           // the counts, twice if they outgrow the room made for them
    constexpr double per_loaded_entry = 16;    // a branch's values, and a copy if genes are filled in or sorted
    constexpr double per_trained_cell = 2500;  // its components, states and first layer
    constexpr double per_gene_and_unit = 40;   // weights, their gradients and Adam's moments
    constexpr double per_gene_and_batch = 48;  // each batch's moments and factors
    constexpr double per_offset = 8;           // of one state and one batch in one variable gene
    constexpr double overhead = 5e7;
    const double loaded = options.embedding_only ? variable_share(options.variable_genes, size.genes) : 1;
    const double of_sketch =
        (per_entry + per_loaded_entry * loaded) * size.trained_entries + per_trained_cell * size.trained_cells;
    const double per_gene = per_gene_and_unit * static_cast<double>(options.hidden) + per_gene_and_batch * size.batches;
    const double pairs = std::min(size.batches * static_cast<double>(options.correction.states), size.trained_cells);
    const double of_offsets = per_offset * pairs * std::min(size.genes, static_cast<double>(options.variable_genes));
    const double of_cells = bytes_to_embed(static_cast<std::size_t>(size.cells), options.dimensions);
    return of_sketch + per_gene * size.genes + of_offsets + of_cells + overhead;
}

}  // namespace detail

/// The most that a fit and its graph are likely to need, where only the size of its matrix is known, and at least so
/// many `batches`.
inline double most_bytes_needed(const MatrixSize& size, std::size_t batches, const Options& options) {
    constexpr std::size_t unseen_batches = 64;  // a column may hold them
    constexpr double deepest = 10'000;          // genes of a cell
    const std::size_t most_batches = batches + unseen_batches;
    const auto sketched = [&](double genes) {
        return static_cast<double>(detail::sketch_size(genes, most_batches, options));
    };
    return most_bytes_of_graph(size.barcodes) +
           detail::bytes_needed({.cells = size.barcodes,
                                 .genes = size.genes,
                                 .batches = static_cast<double>(most_batches),
                                 .trained_cells = std::min(size.barcodes, sketched(1)),
                                 .trained_entries = std::min(size.entries, deepest * sketched(deepest))},
                                options);
}

}  // namespace limpid::cardec
