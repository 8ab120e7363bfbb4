#pragma once

// The job of `limpid sweep`: a raw sample to its cleaned cells.

#include <optional>
#include <string>
#include <utility>

#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/known.hpp>
#include <limpid/study/detail/summarise_sweep.hpp>
#include <limpid/study/detail/sweep_fields.hpp>
#include <limpid/study/detail/swept.hpp>
#include <limpid/study/job.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::study {

/// Which barcodes are cells, and who says so.
struct CellCalls {
    io::Flags is_cell = {};   ///< of each barcode; empty to have limpid call the cells
    std::string source = {};  ///< for SweepSummary::calls
};

/// How to clean a sample, and what is known of it.
struct SweepRequest {
    sweep::Options options = {};
    std::optional<CellCalls> calls = {};          ///< by default obs['is_empty'] or obs['in_tissue'], else limpid's
    std::string labels = {};                      ///< a column of obs; by default 'celltype', else limpid finds types
    std::optional<io::Groups> given_labels = {};  ///< of each barcode, in place of a column; `labels` then names them
    std::string load_groups = {};                 ///< a column of obs; by default 'bc1_well', else patches of tissue
    Provenance provenance = {};
};

/// The options that the result records.
inline io::Json options_of(const SweepRequest& request) {
    const bool published = request.options.estimator == sweep::Estimator::published;
    const io::Json choices = {{"method", published ? "published" : "default"},
                              {"fractional", request.options.fractional},
                              {"expect-cells", request.options.calling.expect_cells},
                              {"labels", request.labels},
                              {"load-groups", request.load_groups}};
    return with_fields(choices, request.options);
}

namespace detail {

inline CellCalls calls_in(const io::Table& obs) {
    const io::Column* column = calls_column(obs);
    if (column == nullptr) return {.source = "limpid"};
    return {.is_cell = cells_called_in(*column), .source = fmt::format("obs['{}']", column->name)};
}

/// Keeps the cells of `data`, and gives them their cleaned counts and the result's other fields.
inline Result<SweepSummary> swept_result(io::Dataset data, const Swept& swept, SweepSummary summary) {
    const SweepResults& results = *swept.results;
    const std::size_t width = data.var.size();
    io::keep_cells(data, results.calls.cells);
    for (io::Column& column : cell_columns(swept)) put(data.obs, std::move(column), summary.notes);
    for (io::Column& column : gene_columns(swept, width)) put(data.var, std::move(column), summary.notes);
    summarise_sweep(summary, swept, places_of(data));

    io::Extras extras;
    extras.sparse_layers["raw"] = data.counts;
    extras.uns["limpid"] = stored_record(summary);
    extras.uns["beta_hat"] = results.mixture.beta;
    extras.uns["loglike"] = results.convergence.log_likelihood;
    extras.uns_arrays.push_back(type_profiles(swept, width));
    data.counts = cleaned_counts(swept, data.counts);
    return {std::move(data), std::move(extras), std::move(summary)};
}

}  // namespace detail

/// Calls the cells of a raw sample and removes their contamination. Features of other types pass through untouched.
inline Result<SweepSummary> sweep(io::Dataset data, SweepRequest request = {}, const Settings& settings = {}) {
    io::check_annotations_fit(data);
    detail::Features genes = detail::features_of(data, settings.feature_type);
    io::Groups labels =
        request.given_labels ? std::move(*request.given_labels) : detail::labels_in(data.obs, request.labels);
    CellCalls calls = request.calls ? std::move(*request.calls) : detail::calls_in(data.obs);
    const sweep::Known known{.is_cell = std::move(calls.is_cell),
                             .labels = std::move(labels.labels),
                             .load_groups = detail::load_groups_in(data, request.load_groups),
                             .mitochondrial = detail::mitochondrial_among(genes.symbols)};
    const sweep::Options options = detail::with_settings(request.options, settings, data);
    const auto fit = [&] { return detail::fit_sample(std::move(genes), known, labels.names, options); };
    const detail::Swept swept = detail::beside_held_input(data.bytes_held, fit);

    auto summary = detail::begin_summary<SweepSummary>("sweep", options_of(request), request.provenance, settings);
    summary.input = data.source.string();
    summary.fingerprint = request.provenance.fingerprint;
    summary.calls = calls.source;
    return detail::swept_result(std::move(data), swept, std::move(summary));
}

}  // namespace limpid::study
