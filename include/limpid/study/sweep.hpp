#pragma once

// The job of `limpid sweep`: a raw sample to its cleaned cells.

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/cleaned_counts.hpp>
#include <limpid/study/detail/genomes.hpp>
#include <limpid/study/detail/known.hpp>
#include <limpid/study/detail/own_labels.hpp>
#include <limpid/study/detail/sweep_fields.hpp>
#include <limpid/study/detail/sweep_libraries.hpp>
#include <limpid/study/detail/swept_sample.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/libraries.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::study {

/// Which barcodes are cells, and who says so.
struct CellCalls {
    io::Flags is_cell = {};      ///< of each barcode; empty to have limpid call the cells
    std::string source = {};     ///< for SweepSummary::calls
    bool by_quantifier = false;  ///< and not by the user
    bool exact = true;           ///< otherwise the default estimator adds its own confident calls
    bool of_pool = false;        ///< whether other samples' cells were dropped from beside them
};

/// How to clean a sample, and what is known of it.
struct SweepRequest {
    sweep::Options options = {};
    std::optional<CellCalls> calls = {};          ///< by default those of a column such as is_empty, else limpid's
    std::string labels = {};                      ///< a column of obs; by default 'celltype', else limpid finds types
    std::optional<io::Groups> given_labels = {};  ///< of each barcode, in place of a column; `labels` then names them
    std::string load_groups = {};                 ///< a column of obs; by default 'bc1_well', else patches of tissue
    Provenance provenance = {};
    LibraryChoice libraries = {};
};

/// The options that the result records.
inline io::Json options_of(const SweepRequest& request) {
    const bool published = request.options.estimator == sweep::Estimator::published;
    const io::Json choices = {{"method", published ? "published" : "default"},
                              {"fractional", request.options.fractional},
                              {"expect-cells", request.options.calling.expect_cells},
                              {"labels", request.labels},
                              {"load-groups", request.load_groups},
                              {"library", request.libraries.column},
                              {"one-library", request.libraries.one}};
    return with_fields(choices, request.options);
}

namespace detail {

inline CellCalls calls_in(const io::Table& obs) {
    const std::optional<io::CallsColumn> column = io::find_calls_column(obs.names());
    if (!column) return {.source = "limpid"};
    return {.is_cell = cells_called_in(obs, *column), .source = fmt::format("obs['{}']", column->name)};
}

/// For obs['called_by'].
inline std::string_view caller_of(const CellCalls& calls) {
    if (calls.is_cell.empty()) return "limpid";
    return calls.by_quantifier ? "quantifier" : "user";
}

inline Given given_of(const io::Dataset& data, const Features& genes, const CellCalls& calls,
                      const SweepRequest& request) {
    Given given{
        .is_cell = calls.is_cell,
        .may_add_cells = !calls.exact,
        .labels = request.given_labels ? *request.given_labels : named_or_usual(data.obs, request.labels, "celltype"),
        .load_groups = named_or_usual(data.obs, request.load_groups, "bc1_well"),
        .places = places_of(data),
        .mitochondrial = mitochondrial_among(genes, data.var),
        .genomes = genomes_among(genes, data.var)};
    for (const std::size_t size : {given.is_cell.size(), given.labels.labels.size()}) {
        expect(size == 0 || size == data.obs.size(), "cell calls and labels must have one entry for each barcode");
    }
    return given;
}

/// For Dataset::given_labels.
inline io::Strings given_labels_of(const io::Dataset& data, const SweepRequest& request, const io::Strings& labels) {
    io::Strings columns;
    const bool are_users = request.given_labels || !request.labels.empty() || is_given(data, "celltype");
    if (are_users && std::any_of(labels.begin(), labels.end(), is_found_type)) columns.push_back("celltype");
    if (is_given(data, "library")) columns.push_back("library");
    return columns;
}

/// Fits each library of a plan, or else the matrix as one.
inline std::shared_ptr<const SweptSample> sweep_sample(const SweepInput& input, const SweepPlan& plan) {
    if (!plan.libraries.empty()) return std::make_shared<const SweptSample>(LibrarySweeper(input, plan).all(), true);
    std::vector<SweptLibrary> whole;
    whole.push_back(sweep_library(input));
    return std::make_shared<const SweptSample>(std::move(whole), false);
}

/// The empty droplets of a pool hold the soup of all its samples, so they tell nothing of one sample's yield.
inline void forget_share_in_cells(SweepSummary& summary) {
    summary.share_in_cells.reset();
    if (!summary.libraries) return;
    for (LibrarySummary& library : *summary.libraries) library.share_in_cells.reset();
}

/// The counts of the `cells` as the layer 'raw', unless they have one with those from before an earlier sweep.
inline std::map<std::string, AnyCounts> raw_layer(const io::Dataset& cells, std::vector<std::string>& notes) {
    if (!cells.swept || !cells.origins.has("layers", "raw")) return {{"raw", cells.counts}};
    notes.emplace_back(
        "The input was cleaned before. The figures and the columns of quality are of this second "
        "cleaning, and layers['raw'] still holds the counts from before the first.");
    return {};
}

inline io::Extras extras_of(const SweptSample& sample, const FittedGenes& genes, const io::Dataset& cells,
                            SweepSummary& summary) {
    const auto log_likelihood = [](const SweepResults& results) { return results.convergence.log_likelihood; };
    io::Extras extras{.sparse_layers = raw_layer(cells, summary.notes), .uns_arrays = arrays_of_uns(sample, genes)};
    extras.uns["limpid"] = stored_record(summary);
    if (!cells.given_labels.empty()) extras.uns["limpid"]["given_labels"] = as_vector(cells.given_labels);
    extras.uns["beta_hat"] = sample.beta();
    extras.uns["loglike"] = sample.mean(log_likelihood, SweptSample::cells_in);
    return extras;
}

}  // namespace detail

/// Calls the cells of a raw sample, removes their contamination and judges their quality, library by library. Features
/// of other types pass through untouched.
template <class = void>
Result<SweepSummary> sweep(io::Dataset data, SweepRequest request = {}, const Settings& settings = {}) {
    io::check_annotations_fit(data);
    const detail::Features genes = detail::features_of(data, settings.feature_type);
    const CellCalls calls = request.calls ? std::move(*request.calls) : detail::calls_in(data.obs);
    const detail::Given given = detail::given_of(data, genes, calls, request);
    auto budget = Budget::of(data, settings.memory);
    sweep::Options options = detail::with_settings(request.options, settings, budget);
    auto summary = detail::begin_summary<SweepSummary>("sweep", options_of(request), request.provenance, settings);
    summary.input = data.source.string();
    summary.fingerprint = request.provenance.fingerprint;
    summary.calls = calls.source;

    const detail::SweepInput input{genes, given, options};
    const auto plan =
        detail::plan_sweep(input, find_libraries(data.obs, request.libraries), request.libraries, summary);
    budget.spent += detail::bytes_of_results(plan, genes);
    options.memory = budget.left();
    const auto sample = budget.answer_for([&] { return detail::sweep_sample(input, plan); });
    detail::summarise_sample(summary, *sample, genes);
    if (calls.of_pool) detail::forget_share_in_cells(summary);

    const detail::FittedGenes fitted{genes.places, data.var.size()};
    io::keep_cells(data, sample->rows);
    data.given_labels = detail::given_labels_of(data, request, given.labels.names);
    for (io::Column& column : detail::cell_columns(*sample, given.labels.names, detail::caller_of(calls))) {
        put(data.obs, std::move(column), summary.notes);
    }
    for (io::Column& column : detail::gene_columns(*sample, fitted)) put(data.var, std::move(column), summary.notes);
    io::Extras extras = detail::extras_of(*sample, fitted, data, summary);
    data.counts = detail::cleaned_counts(sample, genes, data.counts);
    return {std::move(data), std::move(extras), std::move(summary)};
}

}  // namespace limpid::study
