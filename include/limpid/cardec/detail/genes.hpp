#pragma once

// Which genes each branch gets.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <vector>

#include <limpid/cardec/autoencoder.hpp>
#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/preprocess/excess_variance.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/preprocess/variable_genes.hpp>

namespace limpid::cardec::detail {

/// As the fields `genes` and `partial` of Model.
struct BranchGenes {
    std::array<std::vector<std::uint32_t>, 2> of_branch;
    std::vector<std::uint32_t> partial;
};

inline Matrix<double> take_columns(const Matrix<double>& matrix, const std::vector<std::uint32_t>& columns) {
    auto chosen = uninitialised<double>(n_rows(matrix), columns.size());
    for (std::size_t i = 0; i < n_rows(matrix); ++i) {
        for (std::size_t j = 0; j < columns.size(); ++j) chosen(i, j) = matrix(i, columns[j]);
    }
    return chosen;
}

/// Those of the `candidates` within each batch, of `value(count over size factor)`.
template <class Value>
GeneMoments moments_of(const std::vector<std::uint32_t>& candidates, const TrainingCells& cells, const Value& value) {
    const std::vector<double> scales = vector_of(1.0 / as_array(cells.size_factors));
    const auto normalised = [&](std::size_t cell, double count) { return value(count * scales[cell]); };
    GeneMoments moments = gene_moments(cells.counts, cells.batch, normalised);
    moments.means = take_columns(moments.means, candidates);
    moments.variances = take_columns(moments.variances, candidates);
    return moments;
}

/// The most variable of the `candidates`, ascending.
inline std::vector<std::uint32_t> most_variable(const std::vector<std::uint32_t>& candidates,
                                                const TrainingCells& cells, const Options& options) {
    const std::size_t count = options.variable_genes;
    if (options.naive || candidates.size() <= count) return candidates;
    if (options.by_dispersion) {
        return take(candidates, variable_genes(moments_of(candidates, cells, std::identity()), {.count = count}));
    }
    const auto logged = [](double x) { return std::log(static_cast<float>(1 + x)); };
    return take(candidates, genes_of_excess_variance(moments_of(candidates, cells, logged), count));
}

/// A gene is modelled if enough cells have it, and can be variable only if most cells' panels measure it.
inline BranchGenes choose_genes(const TrainingCells& cells, const Options& options) {
    constexpr std::size_t one_in = 5;  // in a tiny study, a gene in a fifth of the cells will do
    const std::size_t least = std::max<std::size_t>(std::min(options.least_cells, cells.size() / one_in), 1);
    const auto seen = cells_per_gene(cells.counts);
    const auto lacking = cells.panels().cells_lacking(cells.size(), seen.size());
    const auto is_modelled = [&](std::size_t g) { return seen[g] >= least && lacking[g] < cells.size(); };
    const auto is_shared = [&](std::size_t g) { return cells.shared_genes[g] != 0; };
    const auto candidates = indices_where(seen.size(), [&](std::size_t g) { return is_modelled(g) && is_shared(g); });
    require(!candidates.empty(), "no gene that most inputs have is seen in ", least, " of the ", cells.size(),
            " cells that are deep enough to train on");

    BranchGenes genes;
    genes.of_branch[hvg] = most_variable(candidates, cells, options);
    if (options.embedding_only) return genes;
    auto& others = genes.of_branch[lvg];
    std::ranges::set_difference(indices_where(seen.size(), is_modelled), genes.of_branch[hvg],
                                std::back_inserter(others));
    // Where a gene is unknown its mean is stored, and a faint gene is not worth doubling its entries.
    const auto is_partial = [&](std::size_t g) { return !is_shared(g) || lacking[g] > seen[g]; };
    genes.partial = indices_where(others.size(), [&](std::size_t place) { return is_partial(others[place]); });
    return genes;
}

}  // namespace limpid::cardec::detail
