#pragma once

// Between the trainings of the autoencoder and of the count models: what was learnt from the training cells becomes a
// Model, which serves any cell.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/cardec/detail/autoencoder_fit.hpp>
#include <limpid/cardec/detail/boosts.hpp>
#include <limpid/cardec/detail/least_squares.hpp>
#include <limpid/cardec/detail/profiles.hpp>
#include <limpid/cardec/detail/projector.hpp>
#include <limpid/cardec/detail/refinement.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/correct/corrector.hpp>

namespace limpid::cardec::detail {

/// A model that can embed, and what its count models are trained on.
template <class T>
struct Assembled {
    Model<T> model;  ///< with the count models that have been trained so far
    TrainingCells cells;
    Matrix<T> embedding;                       ///< of those cells
    std::vector<std::uint32_t> batches_apart;  ///< as in Fitted
};

/// After a warm start, the decoders are to give z-scores as they were before any gain, so each output layer is fitted
/// to those. `embedding` must be set for the branch.
template <class T>
void refit_output(AutoencoderFit<T>& fit, std::size_t branch, const BranchData<T>& data, In<T> embedding) {
    constexpr double ridge = 3;  // trades the fit against large weights on units that are hardly ever on
    Autoencoder<T>& net = fit.network;
    const Branch& layers = net.branches[branch];
    const Targets<T> zscores{
        .transposed_times = [&](const Matrix<T>& units) { return fit.corrected(data).transposed_times(units); },
        .means = std::vector<T>(data.values.n_genes())};
    Matrix<T> hidden = layers.decoder.predictions(net.parameters, net.decoded_by(branch, embedding));
    fit_least_squares(layers.output, net.parameters, std::move(hidden), zscores, ridge);
}

/// Completes the network and the `embedding`, and returns the branches' scalings. The rest of each branch's data is
/// freed before the next is loaded.
template <class T>
Scaling<T> finish_branches(AutoencoderFit<T>& fit, View<T> embedding, const Options& options) {
    Scaling<T> scaling{.within_batches = options.scale_within_batches, .clip = options.clip};
    const auto finish = [&](std::size_t branch, BranchData<T> data) {
        if (branch == lvg) fit.embed(lvg, data, embedding);  // refinement kept only the HVGs' columns up to date
        if (options.warm_start && !options.embedding_only) refit_output<T>(fit, branch, data, embedding);
        scaling.of_branch[branch] = std::move(data.scaling);
    };
    for (std::size_t branch = 0; branch < fit.trained.size(); ++branch) {
        finish(branch, std::move(fit.trained[branch].data));
    }
    const bool lvg_was_not_trained = fit.trained.size() < fit.network.n_branches();
    fit.trained.clear();
    if (lvg_was_not_trained) finish(lvg, start_lvg_branch(fit, options));
    return scaling;
}

/// Adds the batches that had no cell to train on as if they were new. Returns all those that stay apart.
template <class T>
std::vector<std::uint32_t> join_untrained_batches(Model<T>& model, std::vector<double> trust,
                                                  const TrainingCells& cells, const FitInput& input) {
    const auto trained_sizes = label_sizes(cells.batch, cells.n_batches);
    for (std::size_t batch = 0; batch < cells.n_batches; ++batch) {
        if (trained_sizes[batch] > 0) continue;
        const auto own = input.design.on_commonest_panel(
            indices_where(input.counts.n_cells(), [&](std::size_t i) { return input.design.batch_of(i) == batch; }));
        if (own.empty()) continue;
        const auto measured = cells.panels().measured[input.design.panel_of(own[0])];
        trust[batch] = add_batch(model, select_cells(input.counts, own), batch, measured, input.options.seed) ? 1 : 0;
    }
    return indices_where(cells.n_batches, [&](std::size_t batch) { return trust[batch] < 0.5; });
}

template <class T>
Assembled<T> assemble_model(Clustered<T> refined, const FitInput& input) {
    AutoencoderFit<T>& fit = refined.fit;
    correct::Correction<T>& found = fit.correction;
    Scaling<T> scaling = finish_branches(fit, view(refined.embedding), input.options);
    Model<T> model{.gene_shares = {fit.cells.gene_shares.begin(), fit.cells.gene_shares.end()},
                   .median_total = fit.cells.median_total,
                   .genes = std::move(fit.genes.of_branch),
                   .partial = std::move(fit.genes.partial),
                   .scaling = std::move(scaling),
                   .axes = std::move(found.axes),
                   .condition = input.design.condition,
                   .gain = fit.gain,
                   .network = std::move(fit.network)};
    model.profiles = profiles_of<T>(model, fit.cells.counts, refined.embedding, input.options.seed);
    if (!model.scaling.within_batches) {
        const Matrix<T>& boosts = model.scaling.of_branch[hvg].boost;
        model.state_rates = state_rates_of(fit.cells, model.genes[hvg], found.offsets.members(), boosts);
    }
    // The correction comes last, since it is stored in the projection that the rest of the model defines.
    Matrix<T> projected = Projector<T>(model, fit.cells.panels()).all(fit.cells.counts, fit.cells.batch).values;
    model.correction = correct::make_corrector(found.offsets, std::move(found.finder), std::move(projected));
    std::vector<std::uint32_t> apart = join_untrained_batches(model, found.trust, fit.cells, input);
    return {.model = std::move(model),
            .cells = std::move(fit.cells),
            .embedding = std::move(refined.embedding),
            .batches_apart = std::move(apart)};
}

}  // namespace limpid::cardec::detail
