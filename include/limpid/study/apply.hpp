#pragma once

// The job of `limpid apply`: new cells into a fitted model, without training.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/memory.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/align_genes.hpp>
#include <limpid/study/detail/follow_reference.hpp>
#include <limpid/study/detail/novel_cells.hpp>
#include <limpid/study/embedded_result.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/join.hpp>
#include <limpid/study/model.hpp>
#include <limpid/study/reference.hpp>

namespace limpid::study {

/// How to place new cells. A batch keeps the model's offsets if the columns or an Input's `batch` give it the
/// name of one of the model's. Any other, and every batch that the inputs only show, gets offsets of its own, under a
/// name that no other batch of the model has.
struct ApplyRequest {
    std::string batch = {};                      ///< a column of obs; by default the batches that the inputs show
    std::vector<std::string> more_batches = {};  ///< further columns, crossed with `batch` or nested
    std::string condition = {};                  ///< the column of a difference under study
    OutputOptions output = {};
    Provenance provenance = {};
};

/// To place cells of that size in a model, in so many batches, and to write them.
inline double bytes_to_place(const Model& model, const MatrixSize& size, std::size_t batches) {
    constexpr double most_compared = 1e4;      // the cells of a batch by which its novelty is judged
    constexpr double per_compared_entry = 16;  // their counts, and the pieces that those are gathered in
    constexpr double per_gene = 1000;          // the sums by state and by set of like cells
    constexpr double per_gene_and_batch = 60;  // its factors, in each copy of the model
    const double compared = size.entries * std::min(1.0, most_compared / size.barcodes);
    const double of_genes =
        (per_gene + per_gene_and_batch * static_cast<double>(batches)) * static_cast<double>(model.n_genes());
    return per_compared_entry * compared + of_genes + bytes_to_write(model, static_cast<std::size_t>(size.barcodes));
}

namespace detail {

inline void require_room_to_place(const Study& study, const Model& model, const Reference& reference,
                                  const Settings& settings) {
    const MatrixSize size{.barcodes = static_cast<double>(study.data.obs.size()),
                          .entries = expected_entries(study.data.counts)};
    const auto budget = Budget::of(study.data, settings.memory);
    const double to_follow = bytes_to_follow_reference(reference.cells, size.barcodes, model);
    budget.require(bytes_to_place(model, size, study.batches.size()) + to_follow, "placing these cells");
}

inline void note_reused_batches(const io::Strings& names, Record& record) {
    if (names.empty()) return;
    record.notes.push_back(
        fmt::format("The model knows these batches, and its offsets were used: {}.", io::listed(names)));
}

/// Fits the offsets of a new batch, which takes the model's next number. Returns what cardec::add_batch does.
/// That takes one panel, so the one with the most cells stands for the batch. All cells on the genes that the panels
/// share would do a little better where the panels are nearly alike, and far worse where one is much smaller.
inline bool add_offsets(Model& model, const Study& study, const std::vector<std::uint32_t>& batch, std::uint64_t seed) {
    const std::vector<std::uint32_t> cells = study.design.on_commonest_panel(batch);
    const std::uint32_t panel = study.design.panel[cells[0]];
    const AnyCounts counts = select_cells(checked(study.measured_counts()), cells);
    return cardec::add_batch(model, counts, model.n_batches(), study.design.measured[panel], seed);
}

/// Gives the model's next batch the condition of the study's batch `b`, if the model knows that one.
inline void add_condition(Model& model, const Study& study, std::size_t b) {
    if (model.condition.empty()) return;
    model.condition.resize(model.n_batches() + 1, no_label);
    if (study.conditions.empty()) return;
    model.condition.back() = number_among(model.condition_names, study.conditions[study.design.condition[b]]);
}

/// `numbers` has the model's number for each of the study's batches.
inline void note_unknown_conditions(const Model& model, const std::vector<std::uint32_t>& numbers, Record& record) {
    const auto is_unknown = [&](std::uint32_t b) { return model.condition_of(b) == no_label; };
    if (model.condition_names.empty() || std::ranges::none_of(numbers, is_unknown)) return;
    record.notes.push_back(
        fmt::format("Some cells are of none of the model's conditions, which are {}. If they are, name the column "
                    "that says so with --condition.",
                    io::listed(model.condition_names)));
}

/// Each of a study's batches in a model.
struct BatchesInModel {
    std::vector<std::uint32_t> numbers;
    io::Flags joined;  ///< false for a new one with no cells like the model's
};

/// Adds to the model the batches whose names it lacks.
inline BatchesInModel add_batches(Model& model, const Study& study, std::uint64_t seed, Record& record) {
    model.batch_names.resize(model.n_batches());  // a model made by the library may name none
    std::vector<std::uint32_t> numbers;
    const auto batches = members_by_label(study.design.batch, study.batches.size());
    io::Strings reused;
    io::Flags joined(batches.size(), 1);
    for (std::size_t b = 0; b < batches.size(); ++b) {
        const std::string name(study.batches[b]);
        if (const std::uint32_t known = number_among(model.batch_names, name); known != no_label) {
            numbers.push_back(known);
            reused.push_back(name);
        } else {
            numbers.push_back(static_cast<std::uint32_t>(model.n_batches()));
            add_condition(model, study, b);
            joined[b] = add_offsets(model, study, batches[b], seed) ? 1 : 0;
            model.batch_names.push_back(name);
        }
    }
    note_reused_batches(reused, record);
    note_unknown_conditions(model, numbers, record);
    const auto apart = indices_where(joined.size(), [&](std::size_t b) { return joined[b] == 0; });
    warn_of_batches_apart(take(study.batches, apart), record);
    return {std::move(numbers), std::move(joined)};
}

/// The study's design, with the model's `numbers` for its batches.
inline cardec::Design design_in_model(const Study& study, const std::vector<std::uint32_t>& numbers) {
    return {.batch = take(numbers, study.design.batch), .panel = study.design.panel, .measured = study.design.measured};
}

}  // namespace detail

/// Places the inputs' cells in a model. The result holds the model with the new batches and genes in it.
/// The cells get what the `reference` has: its names, and places on its map. Only without that map does
/// `request.output.umap` give them one of their own.
template <class = void>
Result<EmbeddingSummary> apply(Model model, std::vector<Input> inputs, const ApplyRequest& request = {},
                               const Settings& settings = {}, const Reference& reference = {}) {
    check(request.output, model.can_decode());
    const auto columns = DesignColumns::of(request);
    auto summary = detail::begin_summary<EmbeddingSummary>("apply", columns.recorded(), request.provenance, settings);
    const io::Path subject = inputs.empty() ? io::Path() : inputs[0].origin;
    Study study = join(std::move(inputs), columns, settings, summary, detail::as_strings(model.batch_names));
    io::naming(subject, [&] { detail::align_genes(model, study, summary); });
    detail::require_room_to_place(study, model, reference, settings);

    const auto [numbers, joined] = detail::add_batches(model, study, settings.seed, summary);
    const cardec::Design design = detail::design_in_model(study, numbers);
    cardec::note_unmeasured(model, design);
    Embedded cells = cardec::Embedder<float>(model, study.measured_counts(), design)
                         .all(model.network.embedding_width(), settings.progress);
    const std::vector<float> novelty = detail::novelty_of(model, study, cells, joined, settings);
    detail::put_novelty(study.data.obs, novelty, model, summary);
    detail::follow_reference(reference, detail::main_embedding(cells, model), novelty, study.data, summary, settings);

    OutputOptions output = request.output;
    if (reference.map) output.umap = false;
    EmbeddedStudy embedded{.study = std::move(study), .model = std::move(model), .cells = std::move(cells)};
    auto result = embedded_result(std::move(embedded), std::move(summary), output, settings);
    detail::put_colours(reference, result);
    return result;
}

}  // namespace limpid::study
