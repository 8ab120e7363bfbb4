#pragma once

// Finding the states that batches share, in turn with the principal components of the data corrected by them.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/genes.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/correct/states.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::cardec {

/// PCA of scaled values less their offsets: a sparse matrix plus one of low rank, never formed.
template <class T>
Pca<T> corrected_pca(const Csr<T>& values, const Csr<T>& by_gene, const Offsets<T>& offsets, const PcaOptions& options,
                     Matrix<T> start = {}) {
    return truncated_pca<T>(
        values.n_genes(), [&](const Matrix<T>& v) { return offsets.corrected(multiply(values, v)); },
        [&](const Matrix<T>& u) { return multiply(by_gene, offsets.corrected_transposed(u)); }, options,
        std::move(start));
}

/// Gives any cell its states from its scores. Which offset it has depends on its states, and the reverse, so the two
/// are iterated, starting from the shift of its batch.
template <class T>
struct StateFinder {
    States<T> states;
    std::vector<T> weights;  ///< of the components
    Matrix<T> offsets;       ///< (batches * states) x components, the data's centre included
    Matrix<T> shifts;        ///< batches x components

    Matrix<T> operator()(In<T> scores, std::span<const std::uint32_t> batch) const {
        const std::size_t count = states.size();
        auto r = uninitialised<T>(scores.rows, count), points = uninitialised<T>(scores.rows, scores.cols);
        if (count == 1) return fill(view(r), 1), r;
        for (int round = 0; round < 4; ++round) {
            detail::copy(scores, view(points));
            for (std::size_t i = 0; i < scores.rows; ++i) {
                if (round == 0) detail::add_scaled(view(points)[i], -1, view(shifts)[batch[i]], scores.cols);
                for (std::size_t k = 0; round > 0 && k < count; ++k) {
                    if (view(r)[i][k] > 0)
                        detail::add_scaled(view(points)[i], -view(r)[i][k], view(offsets)[batch[i] * count + k],
                                           scores.cols);
                }
            }
            to_sphere<T>(points, weights.data());
            states.assign(points, batch, r);
        }
        return r;
    }
};

/// Sums over a batch's cells of u . c and c . c, for uncorrected scores u and the centres c that they were matched to.
/// A batch effect adds to a cell's type and leaves it legible, so the slope of u on c is near 1. It is near 0 for a
/// batch of a type of its own, which those axes do not show at all.
struct Likeness {
    double along = 0, matched = 0;

    /// A shallow batch has a weaker signal.
    bool holds(double relative_depth) const {
        return along >= 0.3 * std::sqrt(std::min(relative_depth, 1.0)) * matched;
    }
};

namespace detail {

/// `raw` and `corrected` are scores about their means. A batch is matched to the other batches' cells alone.
template <class T>
std::vector<char> batches_with_like_cells(const Csr<T>& members, In<T> raw, In<T> corrected,
                                          const TrainingCells& cells) {
    const std::size_t batches = cells.n_batches, count = members.n_genes() / batches, dims = raw.cols;
    const Csr<T> by_pair = transposed(members);
    const Matrix<T> raw_sums = multiply(by_pair, raw), sums = multiply(by_pair, corrected);
    auto totals = zeros<T>(count, dims);
    std::vector<double> mass(batches * count), state_mass(count), depths(batches), sizes(batches);
    for (std::size_t pair = 0; pair < mass.size(); ++pair) {
        state_mass[pair % count] += mass[pair] = sum_of(by_pair.counts(pair).data(), by_pair.counts(pair).size());
        add_scaled(view(totals)[pair % count], 1, view(sums)[pair], dims);
    }
    for (std::size_t i = 0; i < cells.size(); ++i)
        depths[cells.batch[i]] += std::log(cells.size_factors[i]), ++sizes[cells.batch[i]];
    std::vector<char> joined(batches);
    std::vector<T> centre(dims);
    for (std::size_t b = 0; b < batches; ++b) {
        Likeness likeness;
        for (std::size_t k = 0, pair = b * count; k < count; ++k, ++pair) {
            const double others = state_mass[k] - mass[pair], weight = others / (others + 3);
            for (std::size_t d = 0; d < dims; ++d)
                centre[d] = static_cast<T>((view(totals)[k][d] - view(sums)[pair][d]) / std::max(others, 1.0));
            likeness.along += weight * dot(view(raw_sums)[pair], centre.data(), dims);
            likeness.matched += weight * mass[pair] * dot(centre.data(), centre.data(), dims);
        }
        joined[b] = static_cast<char>(batches == 1 || likeness.holds(std::exp(depths[b] / std::max(sizes[b], 1.0))));
    }
    return joined;
}

template <class T, class Find>
Csr<T> members_from(std::span<const std::uint32_t> batch, std::size_t pairs, const Find& find) {
    std::vector<Csr<T>> parts(ceil_div(batch.size(), 256));
    for_blocks(batch.size(), 256, [&](std::size_t first, std::size_t last) {
        append_members<T>(find(first, last), batch.subspan(first), parts[first / 256]);
    });
    return stack_cells(std::move(parts), pairs);
}

}  // namespace detail

template <class T>
struct Correction {
    Offsets<T> offsets;
    StateFinder<T> finder;
    Pca<T> pca;                ///< of the corrected values; empty if nothing needs it
    std::vector<char> joined;  ///< batches that share cells with the others
};

/// `values` are the scaled variable genes.
template <class T>
Correction<T> find_correction(const Csr<T>& values, const Csr<T>& by_gene, const TrainingCells& cells,
                              const Options& options) {
    const std::size_t batches = cells.n_batches, dims = options.dimensions;
    const CorrectionOptions& settings = options.correction;
    const bool between_like_cells = !options.scale_within_batches && settings.rounds > 0;
    // A single batch has nothing to correct, but later batches will need its states.
    const std::size_t rounds = !between_like_cells ? 0 : batches > 1 ? settings.rounds : 1;
    Correction<T> result{.offsets = {cells.batch, batches}, .joined = std::vector<char>(batches, 1)};
    StateFinder<T>& finder = result.finder = {{zeros<T>(1, dims), zeros<T>(batches, 1)},
                                              std::vector<T>(dims),
                                              zeros<T>(batches, dims),
                                              zeros<T>(batches, dims)};
    if (!options.scale_within_batches && !between_like_cells)
        result.offsets = {Csr<T>(result.offsets.members()), 1, settings.ridge, std::vector<char>(batches, 0)};
    if (!between_like_cells && !options.warm_start) return result;
    result.pca = corrected_pca(values, by_gene, result.offsets,
                               {.components = dims, .iterations = rounds > 1 ? 4U : 7U, .seed = options.seed});
    finder.weights = signal_weights<T>(result.pca.variances, options.shrink);
    const std::size_t count =
        std::clamp<std::size_t>(std::min({cells.size() / 30, settings.states, 16'384 / batches}), 2, cells.size());
    for (std::size_t round = 0; round < rounds; ++round) {
        detail::notify(options.progress, {"correcting batches", round, rounds});
        const Matrix<T> uncentred = multiply(values, result.pca.axes);
        Matrix<T> raw = uncentred;
        centre_columns(view(raw));
        // The first axes are those of the variation within batches, which most of a batch effect misses. The batches'
        // means stay in the scores: along these axes they mostly tell of the mix of types.
        Matrix<T> scores = round == 0 ? raw : result.pca.scores, points = scores;
        to_sphere<T>(points, finder.weights.data());
        finder.states = fit_states<T>(points, cells.batch, batches, count, settings, options.seed + round);
        Csr<T> members =
            detail::members_from<T>(cells.batch, batches * count, [&](std::size_t first, std::size_t last) {
                auto r = uninitialised<T>(last - first, count);
                finder.states.assign(view(points).row_range(first, last), std::span(cells.batch).subspan(first), r);
                return r;
            });
        result.joined = detail::batches_with_like_cells<T>(members, raw, scores, cells);
        result.offsets = {std::move(members), count, settings.ridge, result.joined};
        if (round + 1 < rounds) {
            result.pca = corrected_pca(values, by_gene, result.offsets, {.components = dims, .iterations = 2},
                                       std::move(result.pca.subspace));
            finder.weights = signal_weights<T>(result.pca.variances, options.shrink);
            continue;
        }
        // The training cells get their last states the way that any later cell will.
        finder.offsets = result.offsets.of(uncentred);
        scores = result.offsets.corrected(uncentred);
        const auto centre = centre_columns(view(scores));
        for (std::size_t pair = 0; pair < batches * count; ++pair)
            detail::add_scaled(view(finder.offsets)[pair], 1, centre.data(), dims);
        for (std::size_t i = 0; i < scores.size(); ++i) scores.data()[i] = uncentred.data()[i] - scores.data()[i];
        finder.shifts = detail::group_means<T>(scores, cells.batch, batches);
        members = detail::members_from<T>(cells.batch, batches * count, [&](std::size_t first, std::size_t last) {
            return finder(view(uncentred).row_range(first, last), std::span(cells.batch).subspan(first));
        });
        result.offsets = {std::move(members), count, settings.ridge, result.joined};
        result.pca.scores = result.offsets.corrected(uncentred);
        centre_columns(view(result.pca.scores));
    }
    return result;
}

}  // namespace limpid::cardec
