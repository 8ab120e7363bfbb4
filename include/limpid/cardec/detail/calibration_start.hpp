#pragma once

// The part of a Calibration that comes before the count models are trained: its states, and the factors of the
// conditions and the batches. Together those factors are the batch term.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cardec/calibration.hpp>
#include <limpid/cardec/detail/assemble.hpp>
#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/cardec/detail/count_groups.hpp>
#include <limpid/cardec/detail/count_start.hpp>
#include <limpid/cardec/detail/pseudobulks.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/graph/kmeans.hpp>

namespace limpid::cardec::detail {

/// How much farther a typical cell is from its second centre than from its first, in squared distance.
template <class T>
double typical_margin(In<T> embedding, const Matrix<T>& centres) {
    constexpr double least = 1e-6;  // the cells may all be alike
    if (n_rows(centres) < 2) return 1;
    std::vector<T> distances(n_rows(centres));
    std::vector<T> margins;
    for (std::size_t i = 0; i < embedding.rows; ++i) {
        for (std::size_t k = 0; k < distances.size(); ++k) {
            distances[k] = squared_distance(embedding[i], view(centres)[k], embedding.cols);
        }
        std::partial_sort(distances.begin(), distances.begin() + 2, distances.end());
        margins.push_back(distances[1] - distances[0]);
    }
    return std::max(median(std::move(margins)), least);
}

template <class T>
CountStates<T> count_states(In<T> embedding, std::size_t conditions, std::uint64_t seed) {
    // These trade the rarest type that has a state against the noise in its factors and the size of the model.
    constexpr std::size_t cells_per_row = 30;
    constexpr std::size_t most_states = 64;
    constexpr std::size_t most_cells = 8000;
    const Matrix<T> sample = take_rows<T>(embedding, Random(seed).sample(embedding.rows, most_cells));
    const std::size_t count = std::clamp<std::size_t>(embedding.rows / (cells_per_row * conditions), 1, most_states);
    Matrix<T> centres = kmeans<T>(sample, count, {.iterations = 5, .trials = 2, .seed = seed}).centres;
    const double softness = typical_margin<T>(sample, centres) / 2;
    return {.centres = std::move(centres), .softness = softness, .conditions = conditions};
}

/// Of the model's batches and all its genes, by comparing like cells.
template <class T>
Totals<T> batch_totals(const Assembled<T>& so_far, const Design& design, const Options& options) {
    const std::vector<std::uint32_t> genes = so_far.model.modelled_genes();
    const std::vector<std::uint32_t> columns = columns_of(genes, so_far.model.n_genes());
    const CountGroups groups(so_far.cells, options);
    const CountData<T> data{.counts = so_far.cells.counts,
                            .columns = columns,
                            .embedding = view(so_far.embedding).col_range(0, so_far.model.dimensions()),
                            .size_factors = so_far.cells.size_factors,
                            .groups = groups.of_cell};
    const Partition pseudobulks = pseudobulks_of<T>(data.embedding, options.seed);
    const Totals<T> totals = group_totals(data, pseudobulks, groups.measured<T>(genes, design));
    return {pooled_rows(totals.observed, groups.batches, so_far.cells.n_batches),
            pooled_rows(totals.expected, groups.batches, so_far.cells.n_batches)};
}

/// Gives all the states of each condition its factors, and puts those into the batches' expected counts.
template <class T>
void set_condition_factors(Calibration<T>& calibration, Totals<T>& batches, const Design& design) {
    const Matrix<T> factors = condition_factors(batches, design);
    const std::size_t states = calibration.states.size();
    for (std::size_t row = 0; row < states * n_rows(factors); ++row) {
        std::ranges::copy(view(factors).row(row / states), view(calibration.state_factors)[row]);
    }
    batches.expected *= take_rows<T>(factors, design.condition);
}

template <class T>
Calibration<T> start_calibration(const Assembled<T>& so_far, const Design& design, const Options& options) {
    const std::size_t conditions = count_labels(design.condition);
    if (!options.batch_term && !options.calibrate && !options.own_counts && conditions == 1) return {};
    const std::size_t genes = so_far.model.modelled_genes().size();
    const View<const T> embedding = view(so_far.embedding).col_range(0, so_far.model.dimensions());
    Calibration<T> calibration{.states = count_states<T>(embedding, conditions, options.seed),
                               .technical = xt::ones<T>({so_far.cells.n_batches, genes})};
    calibration.state_factors = xt::ones<T>({calibration.states.rows(), genes});
    calibration.kept = calibration.technical;
    if (!options.batch_term || so_far.cells.n_batches == 1) return calibration;

    Totals<T> batches = batch_totals(so_far, design, options);
    if (conditions > 1) set_condition_factors(calibration, batches, design);
    if (options.calibrate) {
        for_tasks(so_far.cells.n_batches, [&](std::size_t b) {
            const auto kept = kept_factors<T>(view(batches.observed).row(b), view(batches.expected).row(b));
            std::ranges::copy(kept, view(calibration.kept)[b]);
        });
    }
    // Nothing shows that what sets a batch apart is technical.
    for (const auto b : so_far.batches_apart) {
        const auto whole = vector_of<T>(shrunk_factor(row_of(batches.observed, b), row_of(batches.expected, b)));
        std::ranges::copy(whole, view(calibration.kept)[b]);
    }
    calibration.technical = technical_factors(batches, calibration.kept);
    return calibration;
}

/// Groups x the genes of a branch whose count model is yet to be calibrated. A gene that was not measured has 0.
template <class T>
Matrix<T> batch_term(const Model<T>& model, std::size_t branch, const CountGroups& groups, const Design& design) {
    Matrix<T> term = groups.measured<T>(model.genes[branch], design);
    const Calibration<T>& calibration = model.calibration;
    if (calibration.empty()) return term;
    for (std::size_t group = 0; group < n_rows(term); ++group) {
        const std::uint32_t batch = groups.batches[group];
        const std::size_t row = calibration.states.first_row(model.condition_of(batch));
        for (std::size_t j = 0; j < n_cols(term); ++j) {
            const std::size_t gene = model.first_modelled(branch) + j;
            const T of_batch = calibration.technical(batch, gene) * calibration.kept(batch, gene);
            term(group, j) *= of_batch * calibration.state_factors(row, gene);
        }
    }
    return term;
}

}  // namespace limpid::cardec::detail
