#pragma once

// Batch correction of a study. Each round finds the states that the batches share among the principal components, the
// offsets between the batches within those states, and then the components of the values so corrected.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/correct/detail/likeness.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/correct/options.hpp>
#include <limpid/correct/state_finder.hpp>
#include <limpid/correct/states.hpp>
#include <limpid/correct/values.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::correct {

/// What a batch's offsets are.
enum class Method {
    like_cells,   ///< its differences from other batches, state by state
    batch_means,  ///< its mean, which assumes that all batches hold the same mix of types
};

/// What is asked of `find_correction`, beside its Options.
struct Request {
    Method method = Method::like_cells;
    std::size_t components = 32;  ///< of the PCA
    double shrink = 0.3;          ///< each component is weighted by its share of signal, to this power
    bool needs_pca = true;        ///< if not, and no states are sought, the axes are left 0 and the scores empty
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};  ///< told of each round
};

/// A study's correction, and the principal components of its corrected values.
template <class T>
struct Correction {
    Offsets<T> offsets;        ///< corrects any values of these cells
    StateFinder<T> finder;     ///< gives any cell its states, from its values times `axes`
    Matrix<T> axes;            ///< genes x components
    Matrix<T> scores;          ///< cells x components, corrected and centred
    std::vector<bool> joined;  ///< for each batch: false if it has no cells like the others', and so no offsets
};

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
            .joined = std::vector<bool>(batches, true)};
}

/// As many as the options allow and the study can fill.
inline std::size_t number_of_states(const BatchedCells& cells, const Options& options) {
    constexpr std::size_t cells_per_state = 30;  // trades the detail of the offsets against their noise
    constexpr std::size_t most_pairs = 16'384;   // each has an offset for every gene
    const std::size_t n = cells.batch.size();
    const std::size_t wanted = std::min({options.states, n / cells_per_state, most_pairs / cells.n_batches});
    return std::clamp<std::size_t>(wanted, 2, n);
}

/// Cells x pairs, from `memberships(first, last)`, which returns r for those cells.
template <class T, class Memberships>
Csr<T> members_of_pairs(const BatchedCells& cells, std::size_t states, const Memberships& memberships) {
    std::vector<Csr<T>> parts(ceil_div(cells.batch.size(), cells_per_task));
    for_blocks(cells.batch.size(), cells_per_task, [&](std::size_t first, std::size_t last) {
        const Matrix<T> r = memberships(first, last);
        Csr<T>& part = parts[first / cells_per_task];
        for (std::size_t cell = first; cell < last; ++cell) {
            const T* own = view(r)[cell - first];
            for (std::size_t k = 0; k < states; ++k) {
                if (own[k] > 0) part.push(cells.batch[cell] * states + k, own[k]);
            }
            part.end_cell();
        }
    });
    return stack_cells(std::move(parts), cells.n_batches * states);
}

/// The rounds of Method::like_cells. It borrows its arguments.
template <class T>
class LikeCells {
public:
    LikeCells(const Values<T>& values, const BatchedCells& cells, const Options& options, const Request& request)
        : values_(values), cells_(cells), options_(options), request_(request) {
        options_.states = number_of_states(cells, options);
        // A single batch has nothing to correct, but later batches will need its states.
        if (cells.n_batches == 1) options_.rounds = 1;
    }

    Correction<T> correction() const {
        Round round = run_round(0, first_pca());
        for (std::size_t number = 1; number < options_.rounds; ++number) {
            // Two iterations, since it starts from the last round's axes.
            Pca<T> pca = CorrectedValues(values_, round.offsets)
                             .pca({.components = request_.components, .iterations = 2}, std::move(round.pca.subspace));
            round = run_round(number, std::move(pca));
        }
        return settled(std::move(round));
    }

private:
    struct Round {
        Pca<T> pca;
        std::vector<T> weights;  // of its components
        Matrix<T> uncorrected;   // the values times its axes
        States<T> states;
        std::vector<bool> joined;
        Offsets<T> offsets;
    };

    /// The axes of the variation within batches, which most of a batch effect misses.
    Pca<T> first_pca() const {
        constexpr std::size_t rough_iterations = 4;  // later rounds go on from them
        PcaOptions settings{.components = request_.components, .seed = request_.seed};
        if (options_.rounds > 1) settings.iterations = rough_iterations;
        const auto means = Offsets<T>::batch_means(cells_.batch, cells_.n_batches);
        return CorrectedValues(values_, means).pca(settings);
    }

    Round run_round(std::size_t number, Pca<T> pca) const {
        notify(request_.progress, {"correcting batches", number, options_.rounds});
        std::vector<T> weights = signal_weights<T>(pca.variances, request_.shrink);
        Matrix<T> uncorrected = multiply(values_.by_cell, pca.axes);
        Matrix<T> raw = uncorrected;
        centre_columns(view(raw));
        // The first round keeps the batches' means, since along its axes they mostly tell of the mix of types.
        const Matrix<T>& scores = number == 0 ? raw : pca.scores;

        Matrix<T> points = scores;
        to_sphere<T>(points, weights);
        States<T> states = fit_states<T>(points, cells_.batch, cells_.n_batches, options_, request_.seed + number);
        Csr<T> members = members_of_pairs<T>(cells_, states.size(), [&](std::size_t first, std::size_t last) {
            auto r = uninitialised<T>(last - first, states.size());
            states.assign(view(points).row_range(first, last), cells_.batch.subspan(first), r);
            return r;
        });
        const std::vector<bool> joined = batches_with_like_cells<T>(members, raw, scores, cells_);
        pca.scores = Matrix<T>();  // only the axes are needed from here on
        return {.pca = std::move(pca),
                .weights = std::move(weights),
                .uncorrected = std::move(uncorrected),
                .states = std::move(states),
                .joined = joined,
                .offsets = Offsets<T>(std::move(members), options_.ridge, joined)};
    }

    StateFinder<T> finder_of(const Round& round) const {
        Matrix<T> corrected = round.uncorrected;
        Matrix<T> offsets = correct_and_centre(round.offsets, view(corrected)).offsets;
        const Matrix<T> removed = round.uncorrected - corrected;
        return {.states = round.states,
                .weights = round.weights,
                .offsets = std::move(offsets),
                .shifts = group_means<T>(removed, cells_.batch, cells_.n_batches)};
    }

    /// The study's cells get their last states the way that any later cell will.
    Correction<T> settled(Round round) const {
        StateFinder<T> finder = finder_of(round);
        Csr<T> members = members_of_pairs<T>(cells_, finder.states.size(), [&](std::size_t first, std::size_t last) {
            return finder.memberships(view(round.uncorrected).row_range(first, last), cells_.batch.subspan(first));
        });
        Offsets<T> offsets(std::move(members), options_.ridge, round.joined);
        Matrix<T> scores = offsets.corrected(std::move(round.uncorrected));
        centre_columns(view(scores));
        return {.offsets = std::move(offsets),
                .finder = std::move(finder),
                .axes = std::move(round.pca.axes),
                .scores = std::move(scores),
                .joined = std::move(round.joined)};
    }

    const Values<T>& values_;
    const BatchedCells& cells_;
    Options options_;  // with the rounds and states that this study gets
    const Request& request_;
};

}  // namespace detail

/// The correction of `values`, which are usually the scaled variable genes. There must be at least two cells.
template <class T>
Correction<T> find_correction(const Values<T>& values, const BatchedCells& cells, const Options& options = {},
                              const Request& request = {}) {
    check(options);
    const std::size_t n = values.n_cells();
    detail::require(n >= 2 && cells.batch.size() == n && cells.size_factors.size() == n &&
                        detail::count_labels(cells.batch) <= cells.n_batches,
                    "correction needs two cells or more, each with a batch and a size factor");
    if (request.method == Method::batch_means) {
        return detail::fixed_correction(Offsets<T>::batch_means(cells.batch, cells.n_batches), values, request);
    }
    if (options.rounds == 0) {
        return detail::fixed_correction(Offsets<T>::none(cells.batch, cells.n_batches), values, request);
    }
    return detail::LikeCells<T>(values, cells, options, request).correction();
}

}  // namespace limpid::correct
