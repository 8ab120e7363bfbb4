#pragma once

// The job of `limpid integrate`: batches of cells to one embedding, its clusters and a model.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/cardec/fit.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/metrics/sample_sides.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/model.hpp>
#include <limpid/study/samples.hpp>

namespace limpid::study {

/// How to integrate.
struct IntegrateRequest {
    std::string batch = {};                      ///< a column of obs; by default the batches that the inputs show
    std::vector<std::string> more_batches = {};  ///< further columns, crossed with `batch` or nested
    std::string condition = {};                  ///< the column of a difference under study
    cardec::Options options = {};
    OutputOptions output = {};
    /// Keep only the cells trained on, for `apply` to place the rest. obs['study_row'] then says which they were.
    bool sketch_only = false;
    Provenance provenance = {};
};

/// Refuses a request that no input could satisfy.
inline void check(const IntegrateRequest& request) {
    check(request.output, /*can_decode=*/!request.options.embedding_only);
    cardec::check(request.options);
}

/// The options that the result records.
inline io::Json options_of(const IntegrateRequest& request) {
    io::Json choices = {{"embedding-only", request.options.embedding_only},
                        {"layers", fmt::format("{}", fmt::join(request.output.layers, ","))},
                        {"umap", request.output.umap},
                        {"sketch-only", request.sketch_only}};
    choices.update(DesignColumns::of(request).recorded());
    return with_fields(choices, request.options);
}

namespace detail {

using Fitted = cardec::Fitted<float>;

/// What an error of the fit is about; empty if the inputs came from no file.
inline io::Path subject_of(const std::vector<Input>& inputs) {
    if (inputs.size() == 1) return inputs[0].data.source;
    if (inputs.empty() || inputs[0].origin.empty()) return {};
    return fmt::format("{} and the other inputs", inputs[0].origin.string());
}

/// A fit whose model knows the names of its genes and batches.
inline Fitted fit_study(const Study& study, const IntegrateRequest& request, const Settings& settings) {
    auto budget = Budget::of(study.data, settings.memory);
    budget.to_write =
        std::max(budget.to_write, bytes_of_places(study.data.obs.size(), request.options.dimensions, request.output));
    const cardec::Options options = with_settings(request.options, settings, budget);
    const AnyCounts counts = study.measured_counts();
    const auto fit = [&] { return cardec::Fit<float>(counts, study.design, options).finish(); };
    Fitted fitted = budget.answer_for(fit);
    name_genes(fitted.model, study.data);
    fitted.model.batch_names = as_vector(study.batches);
    fitted.model.condition_names = as_vector(study.conditions);
    return fitted;
}

inline void warn_of_shallow_cells(const Fitted& fitted, const Study& study, Record& record) {
    constexpr std::size_t cells_for_each_shallow_one = 20;  // most samples have a few, so up to 5% pass in silence
    const std::size_t n = study.data.obs.size();
    if (fitted.too_shallow <= n / cells_for_each_shallow_one) return;
    record.warnings.push_back(
        {"shallow_cells", fmt::format("{} of {} cells have too few genes to train on. They are embedded all the same, "
                                      "with trained_on false. If they are empty droplets, run `limpid sweep` first.",
                                      fitted.too_shallow, n)});
}

inline void warn_of_divergence(const Fitted& fitted, Record& record) {
    const auto recovered = [](const auto& stage) { return stage.second.recoveries > 0; };
    if (std::ranges::none_of(fitted.curves, recovered)) return;
    record.warnings.push_back(
        {"training_recovered",
         "Training diverged and went on at a lower rate. Look at the training curves, or lower the rates."});
}

/// Warns of batches with cells that lack most of the variable genes.
inline void warn_of_small_panels(const Model& model, const Study& study, Record& record) {
    const auto& variable = model.genes[cardec::hvg];
    io::Flags is_small;
    for (const auto& panel : study.design.measured) {
        is_small.push_back(2 * std::ranges::count(take(panel, variable), 1) < std::ssize(variable) ? 1 : 0);
    }
    io::Flags affected(study.batches.size());
    for (std::size_t i = 0; i < study.design.batch.size(); ++i) {
        affected[study.design.batch[i]] |= is_small[study.design.panel[i]];
    }
    const auto batches = indices_where(affected.size(), [&](std::size_t b) { return affected[b] != 0; });
    if (batches.empty()) return;
    record.warnings.push_back(
        {"few_shared_genes", fmt::format("Cells of {} lack over half of the variable genes, so their places are rough. "
                                         "If they matter most, cut all inputs down to the genes that they share.",
                                         io::listed(take(study.batches, batches)))});
}

/// Samples that were put in one matrix look like one batch, unless a column is named.
inline void warn_of_one_batch(const io::Table& obs, Record& record) {
    std::vector<std::string> passed_over;
    const io::Column* column = replicate_column(obs, passed_over);
    const bool has_several = column != nullptr && io::groups_of(*column).names.size() > 1;
    if (!has_several && !differ_in_affixes(obs.index)) return;
    record.warnings.push_back(
        {"one_batch",
         fmt::format("Nothing was corrected, since all cells are of one batch, but {} several samples. Name the "
                     "column of the batches with --batch, or confirm a single one with --batch-name.",
                     has_several ? fmt::format("obs[{}] has", io::shown(column->name)) : "the barcodes show")});
}

inline void note_partial_genes(const Model& model, Record& record) {
    if (model.partial.empty()) return;
    record.notes.push_back(
        fmt::format("{} modelled genes take no part in the embedding, since some inputs lack them. Their "
                    "zeros in X there are not measurements.",
                    model.partial.size()));
}

inline void summarise_fit(IntegrationSummary& summary, const Fitted& fitted, const Study& study) {
    TrainingPlots plots;
    for (const auto& [stage, curve] : fitted.curves) plots.curves[stage] = {curve.training, curve.validation};
    summary.plots = std::move(plots);
    summary.trained_on = fitted.trained_on.size();
    warn_of_shallow_cells(fitted, study, summary);
    warn_of_divergence(fitted, summary);
    warn_of_small_panels(fitted.model, study, summary);
    note_partial_genes(fitted.model, summary);
}

/// Beside one foreign batch, even batches that are alike may all go uncorrected. The warning names those that also lie
/// apart, if any do. Only the cells trained on count, so that a sketch gives the same.
inline io::Strings names_apart(const Fitted& fitted, const Study& study, const Embedded& cells) {
    if (fitted.batches_apart.empty()) return {};
    const metrics::MakeUp make_up(take(cells.clusters, fitted.trained_on), count_labels(cells.clusters),
                                  take(study.design.batch, fitted.trained_on), study.batches.size());
    const std::vector<std::uint32_t> apart = metrics::batches_apart(make_up, fitted.batches_apart);
    return take(study.batches, apart.empty() ? fitted.batches_apart : apart);
}

inline Embedded place_cells(const Model& model, const Study& study, const OutputOptions& output,
                            const Settings& settings) {
    const std::size_t all = model.network.embedding_width();
    const std::size_t columns =
        output.lazy_arrays ? columns_to_hold(study.data.obs.size(), model.dimensions(), all) : all;
    return cardec::Embedder<float>(model, study.measured_counts(), study.design).all(columns, settings.progress);
}

/// Keeps the ascending `cells`, and says in obs['study_row'] which they were.
inline void keep_sketch(Study& study, const std::vector<std::uint32_t>& cells, std::vector<std::string>& notes) {
    study.data.origins = {};  // the inputs' other elements go with all the cells, once those are placed
    io::keep_cells(study.data, cells);
    put(study.data.obs, {"study_row", std::vector<std::int64_t>(cells.begin(), cells.end())}, notes);
    study.design.batch = take(study.design.batch, cells);
    study.design.held_out = take(study.design.held_out, cells);
    study.design.panel = take(study.design.panel, cells);
}

}  // namespace detail

/// Fits a model to the inputs and places all their cells. Those with is_doublet or without qc_pass are not trained on.
template <class = void>
Result<IntegrationSummary> integrate(std::vector<Input> inputs, const IntegrateRequest& request = {},
                                     const Settings& settings = {}) {
    check(request);
    auto summary =
        detail::begin_summary<IntegrationSummary>("integrate", options_of(request), request.provenance, settings);
    summary.fingerprint = request.provenance.fingerprint;
    const io::Path subject = detail::subject_of(inputs);
    const DesignColumns columns = DesignColumns::of(request);
    const bool is_left_to_input = columns.batches.empty() && inputs.size() == 1 && inputs[0].batch.empty();
    Study study = join(std::move(inputs), columns, settings, summary);
    if (is_left_to_input && study.batches.size() == 1) detail::warn_of_one_batch(study.data.obs, summary);
    study.design.held_out = io::naming(subject, [&] { return detail::unfit_cells(study.data.obs); });

    detail::Fitted fitted = io::naming(subject, [&] { return detail::fit_study(study, request, settings); });
    detail::summarise_fit(summary, fitted, study);
    if (request.sketch_only) {
        detail::keep_sketch(study, fitted.trained_on, summary.notes);
        fitted.trained_on = detail::indices_below(fitted.trained_on.size());
    }

    Embedded cells = detail::place_cells(fitted.model, study, request.output, settings);
    detail::warn_of_batches_apart(detail::names_apart(fitted, study, cells), summary);
    EmbeddedStudy embedded{.study = std::move(study),
                           .model = std::move(fitted.model),
                           .cells = std::move(cells),
                           .trained_on = std::move(fitted.trained_on)};
    return embedded_result(std::move(embedded), std::move(summary), request.output, settings);
}

}  // namespace limpid::study
