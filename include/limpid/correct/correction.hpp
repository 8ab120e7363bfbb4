#pragma once

// Batch correction of a study. Each round finds the states that the batches share among the principal components, the
// offsets between the batches within those states, and then the components of the values so corrected.

#include <cstddef>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/correct/detail/like_cells.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/correct/options.hpp>
#include <limpid/correct/results.hpp>
#include <limpid/correct/values.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::correct {

namespace detail {

/// A correction that has only one state.
template <class T>
Correction<T> fixed_correction(Offsets<T> offsets, const Values<T>& values, const Request& request) {
    const std::size_t batches = offsets.members().n_genes();
    const std::size_t dims = request.components;
    Pca<T> pca{.axes = zeros<T>(values.n_genes(), dims)};
    std::vector<T> weights(dims);
    if (request.needs_pca) {
        pca = CorrectedValues(values, offsets).pca({.components = dims, .seed = request.seed});
        weights = signal_weights<T>(pca.variances, request.shrink);
    }
    StateFinder<T> finder{.states = {.centres = zeros<T>(1, dims), .log_bonuses = zeros<T>(batches, 1)},
                          .weights = std::move(weights),
                          .offsets = zeros<T>(batches, dims),
                          .shifts = zeros<T>(batches, dims)};
    return {.offsets = std::move(offsets),
            .finder = std::move(finder),
            .axes = std::move(pca.axes),
            .scores = std::move(pca.scores),
            .trust = std::vector<double>(batches, 1),
            .families = indices_below(batches)};
}

}  // namespace detail

/// The correction of `values`, which are usually the scaled variable genes. There must be at least two cells.
template <class T>
Correction<T> find_correction(const Values<T>& values, const BatchedCells& cells, const Options& options = {},
                              const Request& request = {}, const Rescale<T>& rescale = {}) {
    check(options);
    const std::size_t n = values.n_cells();
    detail::require(n >= 2 && cells.batch.size() == n && detail::count_labels(cells.batch) <= cells.n_batches,
                    "correction needs two cells or more, each with a batch");
    for (const auto& levels : cells.factors) check_levels(levels, cells.n_batches);
    if (request.method == Method::batch_means) {
        return detail::fixed_correction(Offsets<T>::batch_means(cells.batch, cells.n_batches), values, request);
    }
    if (options.rounds == 0) {
        return detail::fixed_correction(Offsets<T>::none(cells.batch, cells.n_batches), values, request);
    }
    return detail::LikeCells<T>(values, cells, options, request).correction(rescale);
}

}  // namespace limpid::correct
