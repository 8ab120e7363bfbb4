#pragma once

// One branch's genes in the training cells: log-normalised and scaled, and still sparse.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/genes.hpp>
#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/values.hpp>
#include <limpid/preprocess/gene_stats.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec::detail {

template <class T>
struct BranchData {
    GeneScaling<T> scaling;
    correct::Values<T> values;
};

/// Adds that `share` of their mean, so that a gene of a few stray counts does not weigh as a marker does.
inline void raise_variances(std::span<double> variances, double share) {
    const double added = share * sum_of(variances.data(), variances.size()) / std::max<double>(variances.size(), 1);
    for (double& variance : variances) variance += added;
}

/// Of log-normalised values, over all cells or within batches.
template <class T>
GeneScaling<T> scaling_of(const Csr<T>& values, const TrainingCells& cells, const Options& options) {
    const auto batch = options.scale_within_batches ? std::span(cells.batch) : std::span<const std::uint32_t>();
    GeneMoments moments = gene_moments(values, batch, [](std::size_t, T y) { return y; });
    for (std::size_t b = 0; b < n_rows(moments.variances); ++b) {
        raise_variances(view(moments.variances).row(b), options.variance_floor);
    }
    if (options.scale_within_batches) {  // the last batches may have no cells to train on
        grow_to_rows(moments.means, cells.n_batches);
        grow_to_rows(moments.variances, cells.n_batches);
    }
    return gene_scaling<T>(moments, ceiling_of(options.clip));
}

template <class T>
void zero_columns(Csr<T>& values, std::span<const std::uint32_t> columns) {
    if (columns.empty()) return;
    const auto places = columns_of(columns, values.n_genes());
    for (std::size_t j = 0; j < values.n_stored(); ++j) {
        if (places[values.indices[j]] != no_column) values.values[j] = 0;
    }
}

/// A gene counts as average where it is unknown, as it does by itself under its batch's own scaling. Partial genes get
/// a scaling, but their values are 0, since they would tell the panels apart.
template <class T>
BranchData<T> load_branch(std::size_t branch, const BranchGenes& genes, const TrainingCells& cells,
                          const Options& options, Matrix<T> boosts = {}) {
    GeneScaling<T> boosting{.boost = std::move(boosts)};
    const auto boost = [&](std::size_t cell, std::span<const std::uint32_t> columns, T* counts) {
        boosting.apply_boosts(cells.batch[cell], columns, counts);
    };
    Csr<T> values = log_normalise<T>(cells.counts, cells.size_factors, genes.of_branch[branch], boost);
    const auto partial = branch == lvg ? std::span(genes.partial) : std::span<const std::uint32_t>();
    if (!options.scale_within_batches) fill_unmeasured(values, cells.panels(), genes.of_branch[branch], partial);
    GeneScaling<T> scaling = scaling_of(values, cells, options);
    scaling.boost = std::move(boosting.boost);
    for_cells(values, [&](std::size_t cell, const auto& columns, const auto&) {
        scaling.apply(cells.batch[cell], columns, values.values.data() + values.offsets[cell]);
    });
    zero_columns(values, partial);
    return {std::move(scaling), correct::Values<T>(std::move(values))};
}

}  // namespace limpid::cardec::detail
