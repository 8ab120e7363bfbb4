#pragma once

// The rounds of Method::like_cells. The first matches the batches on the axes of the variation within them. Each later
// one finds states among the principal components of the values as they are corrected so far.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/core/detail/statistics.hpp>
#include <limpid/correct/detail/evidence.hpp>
#include <limpid/correct/detail/families.hpp>
#include <limpid/correct/detail/probe.hpp>
#include <limpid/correct/options.hpp>
#include <limpid/correct/results.hpp>
#include <limpid/correct/states.hpp>
#include <limpid/correct/values.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::correct::detail {

/// As many as the options allow and the study can fill.
inline std::size_t number_of_states(const BatchedCells& cells, const Options& options) {
    constexpr std::size_t cells_per_state = 30;  // trades the detail of the offsets against their noise
    constexpr std::size_t most_pairs = 16'384;   // each has an offset for every gene
    const std::size_t n = cells.batch.size();
    const std::size_t wanted = std::min({options.states, n / cells_per_state, most_pairs / cells.n_batches});
    return std::max(wanted, std::min<std::size_t>(options.states, 2));
}

/// The first rounds must bridge the whole batch effect, so their states are softer and pull harder. The later ones only
/// refine, and let go of what was matched wrongly.
inline Options options_of_round(Options options, std::size_t round) {
    // These trade a type that a strong effect leaves unmatched against neighbouring types that are merged.
    constexpr std::size_t bold_rounds = 2;
    constexpr double bold_softness = 1.3;
    constexpr double bold_diversity = 4;
    if (round >= bold_rounds || round + 1 == options.rounds) return options;
    options.softness *= bold_softness;
    options.diversity *= bold_diversity;
    return options;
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

/// It borrows its arguments.
template <class T>
class LikeCells {
public:
    LikeCells(const Values<T>& values, const BatchedCells& cells, const Options& options, const Request& request)
        : values_(values), cells_(cells), options_(options), request_(request), trust_(cells.n_batches, 1) {
        options_.states = number_of_states(cells, options);
        // A single batch has nothing to correct, but later batches will need its states.
        if (cells.n_batches == 1) options_.rounds = 1;
    }

    Correction<T> correction(const Rescale<T>& rescale) && {
        notify(request_.progress, {"correcting batches", 0, options_.rounds});
        Pca<T> pca = first_pca();
        Round round = cells_.n_batches == 1 ? round_on(pca.scores, pca, 0) : first_round(pca);
        for (std::size_t number = 1; number < options_.rounds; ++number) {
            notify(request_.progress, {"correcting batches", number, options_.rounds});
            if (rescale && number == options_.rounds / 2) {
                rescale(round.members, trust_);
                probe_ = probe_of<T>(values_, cells_, pca.axes, request_.seed);
            }
            // Two iterations, since it starts from the last round's axes.
            pca = CorrectedValues(values_, offsets_for(std::move(round.members)))
                      .pca({.components = request_.components, .iterations = 2}, std::move(pca.subspace));
            round = round_on(pca.scores, pca, number);
        }
        return settled(std::move(round), std::move(pca));
    }

private:
    struct Round {
        States<T> states;
        Csr<T> members;  // cells x pairs
    };

    struct Trial {
        Round round;
        std::vector<double> evidence;  // of each batch
    };

    /// The axes of the variation within batches, which most of a batch effect misses.
    Pca<T> first_pca() const {
        constexpr std::size_t rough_iterations = 4;  // later rounds go on from them
        PcaOptions settings{.components = request_.components, .seed = request_.seed};
        if (options_.rounds > 1) settings.iterations = rough_iterations;
        const auto means = Offsets<T>::batch_means(cells_.batch, cells_.n_batches);
        return CorrectedValues(values_, means).pca(settings);
    }

    /// Along those axes a batch's mean tells of its mix of types where the effect is mild, and of the effect where that
    /// is strong. So the batches are matched with their means and without, and the evidence decides.
    Round first_round(const Pca<T>& within) {
        Matrix<T> raw = multiply(values_.by_cell, within.axes);
        centre_columns(view(raw));
        probe_ = probe_of<T>(values_, cells_, within.axes, request_.seed);
        families_ = families_of(probe_, cells_);
        effect_ = effect_shown(probe_, cells_);

        Trial with_means = trial_on(raw, within);
        Trial without_means = trial_on(within.scores, within);
        const auto sizes = label_sizes(cells_.batch, cells_.n_batches);
        double preference = 0;  // for the latter
        for (std::size_t b = 0; b < sizes.size(); ++b) {
            const double with = with_means.evidence[b];
            const double without = without_means.evidence[b];
            trust_[b] = std::max(trust_from(std::max(with, without)), options_.least_trust);
            preference += static_cast<double>(sizes[b]) * trust_[b] * std::log(without / with);
        }
        return std::move(preference > 0 ? without_means.round : with_means.round);
    }

    /// A gentle matching misses a wide gap, and a bold one can force a likeness on a lone type. The evidence is the
    /// geometric mean of theirs, in which the gentle one counts as at least half of the bold.
    Trial trial_on(const Matrix<T>& points, const Pca<T>& within) const {
        constexpr double least = 0.01;  // any less is none
        const std::vector<T> weights = signal_weights<T>(within.variances, 1);
        const Matrix<T> signal = within.scores * as_array(weights);
        Trial trial{.round = round_on(points, within, 0)};
        trial.evidence = evidence_for(trial.round.members, signal);
        const auto gentle = evidence_for(round_on(points, within, options_.rounds - 1).members, signal);
        for (std::size_t b = 0; b < gentle.size(); ++b) {
            const double bold = std::max(trial.evidence[b], least);
            trial.evidence[b] = std::sqrt(bold * std::max(gentle[b], bold / 2));
        }
        return trial;
    }

    /// `points` are the cells on the axes of the `pca`.
    Round round_on(Matrix<T> points, const Pca<T>& pca, std::size_t number) const {
        to_sphere<T>(points, signal_weights<T>(pca.variances, request_.shrink));
        States<T> states =
            fit_states<T>(points, cells_.batch, trust_, options_of_round(options_, number), request_.seed + number);
        Csr<T> members = members_of_pairs<T>(cells_, states.size(), [&](std::size_t first, std::size_t last) {
            auto r = uninitialised<T>(last - first, states.size());
            states.assign(view(points).row_range(first, last), cells_.batch.subspan(first), r);
            return r;
        });
        return {std::move(states), std::move(members)};
    }

    /// `signal` is the cells about their batch's mean, with the noise played down.
    std::vector<double> evidence_for(const Csr<T>& members, In<T> signal) const {
        const Csr<T> by_pair = transposed(members);
        const Matching matching{.mass = masses_of(by_pair, cells_.n_batches),
                                .scores = converted<double>(multiply(by_pair, signal)),
                                .probe = converted<double>(multiply(by_pair, probe_.values))};
        return evidence_of(matching, families_);
    }

    Offsets<T> offsets_for(Csr<T> members) const {
        Offsets<T> offsets(std::move(members), trust_);
        if (cells_.n_batches == 1) return offsets;
        offsets.add_factors(factors_in_order(cells_, families_), probe_.values, probe_.noise, options_.ridge);
        return offsets;
    }

    /// `uncorrected` is the values times the axes of the `pca`.
    StateFinder<T> finder_of(Round round, const Pca<T>& pca, const Matrix<T>& uncorrected) const {
        Matrix<T> corrected = uncorrected;
        Matrix<T> offsets = correct_and_centre(offsets_for(std::move(round.members)), view(corrected)).offsets;
        const Matrix<T> removed = uncorrected - corrected;
        return {.states = std::move(round.states),
                .weights = signal_weights<T>(pca.variances, request_.shrink),
                .offsets = std::move(offsets),
                .shifts = group_means<T>(removed, cells_.batch, cells_.n_batches)};
    }

    /// The study's cells get their last states the way that any later cell will.
    Correction<T> settled(Round round, Pca<T> pca) const {
        Matrix<T> uncorrected = multiply(values_.by_cell, pca.axes);
        StateFinder<T> finder = finder_of(std::move(round), pca, uncorrected);
        const auto memberships = [&](std::size_t first, std::size_t last) {
            return finder.memberships(view(uncorrected).row_range(first, last), cells_.batch.subspan(first));
        };
        Offsets<T> offsets = offsets_for(members_of_pairs<T>(cells_, finder.states.size(), memberships));
        Matrix<T> scores = offsets.corrected(std::move(uncorrected));
        centre_columns(view(scores));
        return {.offsets = std::move(offsets),
                .finder = std::move(finder),
                .axes = std::move(pca.axes),
                .scores = std::move(scores),
                .trust = trust_,
                .families = families_,
                .factors = {cells_.factors.begin(), cells_.factors.end()},
                .effect = effect_};
    }

    const Values<T>& values_;
    const BatchedCells& cells_;
    Options options_;  // with the rounds and states that this study gets
    const Request& request_;
    std::vector<double> trust_;
    // The first round sets these, unless there is only one batch.
    Levels families_ = {0};
    double effect_ = 0;
    Probe<T> probe_;
};

}  // namespace limpid::correct::detail
