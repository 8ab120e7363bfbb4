#pragma once

// Several inputs as one study: one matrix, with a batch and a panel for each cell. A panel is the set of genes that an
// input measured.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/join.hpp>
#include <limpid/study/detail/batches.hpp>
#include <limpid/study/detail/earlier_fields.hpp>
#include <limpid/study/detail/gene_panels.hpp>
#include <limpid/study/detail/own_labels.hpp>
#include <limpid/study/detail/shared_genes.hpp>
#include <limpid/study/detail/within_panels.hpp>
#include <limpid/study/job.hpp>
#include <limpid/study/raw_input.hpp>

namespace limpid::study {

/// Cells to integrate or to place.
struct Input {
    io::Dataset data;
    std::string name = {};   ///< tells its barcodes from another input's; by default input0, input1, ...
    std::string batch = {};  ///< of all its cells; by default the name, with obs['batch'] and the GEM well
    io::Path origin = {};    ///< what an error about all the inputs calls this one, such as the path that was typed
    /// Whether `batch` is only its sample's name. It is then divided as BATCH|PART where its cells show several
    /// batches, GEM wells or libraries.
    bool may_divide = false;
};

/// The name that was `given` to the input at that place among all, or else the default.
inline std::string input_name(const std::string& given, std::size_t place) {
    return given.empty() ? fmt::format("input{}", place) : given;
}

/// The columns of obs that describe a study.
struct DesignColumns {
    /// Batch factors, crossed or nested. With none, the inputs, obs['batch'] and the GEM wells tell the batches.
    std::vector<std::string> batches = {};
    std::string condition = {};  ///< a difference under study, or empty

    /// Those of a request or a job, from its fields `batch`, `more_batches` and `condition`.
    template <class Request>
    static DesignColumns of(const Request& request) {
        DesignColumns columns{.condition = request.condition};
        const auto add = [&](const std::string& name) {
            if (!name.empty() && std::ranges::count(columns.batches, name) == 0) columns.batches.push_back(name);
        };
        add(request.batch);
        std::ranges::for_each(request.more_batches, add);
        return columns;
    }

    /// As a result records them among its options.
    io::Json recorded() const {
        return {{"batch", fmt::format("{}", fmt::join(batches, ","))}, {"condition", condition}};
    }

    /// Throws unless `obs` has each, with a value for every cell.
    void check(const io::Table& obs) const {
        for (const std::string& column : batches) detail::levels_in(obs, column, "batch label");
        if (!condition.empty()) detail::levels_in(obs, condition, "condition");
    }
};

/// The cells of all inputs in their order, with every gene of any.
struct Study {
    io::Dataset data;             ///< with obs['batch'], and obs['model_batch'] where that is not each cell's batch
    cardec::Design design;        ///< each cell's batch and panel; features of other types are in no panel
    io::Strings batches;          ///< their names
    io::Strings conditions = {};  ///< the names of the numbers in `design.condition`
    bool has_probe_sets = false;  ///< whether an input has genes outside its probe set, which may have counts
    bool has_own_map = false;     ///< whether obsm['X_umap_input'] is the X_umap that the user gave a single input

    /// The counts as the model takes them: none outside a cell's panel, where another input's may have the gene.
    AnyCounts measured_counts() const {
        return has_probe_sets ? detail::within_panels(data.counts, design) : data.counts;
    }
};

namespace detail {

inline bool has_probe_set(const Input& input) { return std::ranges::count(io::in_probe_set(input.data.var), 0) > 0; }

/// A name for each input, no two alike.
inline io::Strings names_of(const std::vector<Input>& inputs) {
    io::Strings names;
    for (const Input& input : inputs) names.push_back(input_name(input.name, names.size()));
    return io::made_unique(names);
}

/// As io::join, so that the whole stands alone: it says which genes each cell has, and whose each of limpid's labels
/// is.
inline io::Joined join_parts(std::vector<io::Dataset> parts, const io::Strings& names) {
    if (parts.size() == 1) return io::join(std::move(parts), names);
    std::vector<GenePanels> of_parts;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        of_parts.push_back(take_gene_panels(parts[i]));
        mark_own_labels(parts[i], names[i]);
    }
    io::Joined joined = io::join(std::move(parts), names);
    GenePanels panels;
    for (std::size_t i = 0; i < names.size(); ++i) panels.append(of_parts[i], joined.places[i], joined.data.var.size());
    put_gene_panels(joined.data, panels);
    return joined;
}

/// Inputs that measured the same features of the wanted type share a panel.
inline cardec::Design panels_of(const io::Joined& joined, std::string_view feature_type) {
    const auto wanted = io::features_of_type(joined.data.var, feature_type);
    GenePanels panels;
    std::vector<std::uint32_t> panel_of_input;
    for (const io::Flags& measured : joined.measured) {
        io::Flags panel(measured.size());
        for (const auto g : wanted) panel[g] = measured[g];
        panel_of_input.push_back(panels.number_of(std::move(panel)));
    }
    return {.panel = take(panel_of_input, joined.input), .measured = std::move(panels.measured)};
}

/// The cells' groups by all that tells their batches apart.
struct Grouping {
    Preparations preparations;
    io::Groups conditions;  ///< without names if there is no condition
    io::Groups batches;
};

inline Grouping grouping_of(const io::Table& obs, const DesignColumns& columns, const Clues& clues) {
    Grouping found{.preparations = columns.batches.empty() ? shown_preparations(obs, clues)
                                                           : named_preparations(obs, columns.batches)};
    found.batches = found.preparations.groups;
    if (!columns.condition.empty()) {
        found.conditions = levels_in(obs, columns.condition, "condition");
        found.batches = crossed(found.batches, found.conditions);
    }
    expect(found.batches.names.size() <= cardec::most_batches,
           "there are {} batches, and the limit is {}; name the right columns with --batch and --condition",
           found.batches.names.size(), cardec::most_batches);
    return found;
}

/// Says which batches were found within the inputs, since nobody asked for those.
inline void note_shown_batches(const Preparations& shown, bool of_samples, Record& record) {
    const io::Groups& inputs = shown.factors[0];
    if (shown.groups.names.size() == inputs.names.size()) return;
    const std::string names = io::listed(shown.groups.names, /*most=*/2);
    const std::size_t n = shown.groups.names.size();
    record.notes.push_back(
        of_samples
            ? fmt::format("The samples show {} batches: {}. Choose others in the sheet's column 'batch'.", n, names)
            : fmt::format("obs['batch'] or the GEM wells show {} batches: {}. Choose others with --batch, or a "
                          "single one with --batch-name. If they are conditions under study, say so with --condition, "
                          "or denoised counts lose their difference.",
                          n, names));
}

/// A batch whose name the caller did not choose is a new one, even if the name is `taken`. It gets the next free of
/// NAME-1, NAME-2, ...
inline void rename_namesakes(io::Groups& batches, const std::vector<Input>& inputs,
                             const std::vector<std::uint32_t>& input_of_cell, io::Strings taken, Record& record) {
    io::Flags chosen(batches.names.size());
    for (std::size_t cell = 0; cell < input_of_cell.size(); ++cell) {
        if (!inputs[input_of_cell[cell]].batch.empty()) chosen[batches.labels[cell]] = 1;
    }
    const std::size_t n_taken = taken.size();
    for (const auto name : batches.names) taken.push_back(name);
    const io::Strings unique = io::made_unique(taken);
    io::Strings names;
    for (std::size_t b = 0; b < chosen.size(); ++b) {
        names.push_back(chosen[b] != 0 ? batches.names[b] : unique[n_taken + b]);
        if (names[b] == batches.names[b]) continue;
        record.notes.push_back(fmt::format("The model has a batch {} already, so the new one is called {}.",
                                           io::shown(batches.names[b]), io::shown(names[b])));
    }
    batches.names = std::move(names);
}

/// obs['batch'] leaves out the condition, and a column of that name that the batches were made from is not touched.
inline void put_batches(io::Table& obs, const Grouping& grouping, const DesignColumns& columns, Record& record) {
    const auto column_of = [](const char* name, const io::Groups& groups) {
        return io::categorical(name, groups.names, groups.labels);
    };
    if (!grouping.preparations.from_own_column && columns.condition != "batch") {
        const io::Groups& shown = columns.condition.empty() ? grouping.batches : grouping.preparations.groups;
        put(obs, column_of("batch", shown), record.notes);
    }
    const io::Groups said = io::groups_of(obs.at("batch"));
    const bool says_all = said.labels == grouping.batches.labels && said.names == grouping.batches.names;
    if (says_all && obs.find(model_batch_column) == nullptr) return;
    put(obs, column_of(model_batch_column, grouping.batches), record.notes);
}

/// Inputs that share a batch are replicates in it, which no column may tell apart.
inline void put_replicate_inputs(io::Table& obs, const io::Groups& inputs, const io::Groups& batches, Record& record) {
    const bool share_batches = inputs.names.size() > batches.names.size();
    if (!share_batches || obs.find("sample") != nullptr) return;
    if (crossed(inputs, batches).names.size() > inputs.names.size()) return;
    put(obs, io::categorical("input", inputs.names, inputs.labels), record.notes);
}

inline Study study_of(io::Dataset data, cardec::Design panels, Grouping grouping) {
    cardec::Design design = std::move(panels);
    design.factors = telling_factors(grouping.preparations.factors, grouping.batches);
    if (!grouping.conditions.names.empty()) design.condition = levels_by_batch(grouping.conditions, grouping.batches);
    design.batch = std::move(grouping.batches.labels);
    return {.data = std::move(data),
            .design = std::move(design),
            .batches = std::move(grouping.batches.names),
            .conditions = std::move(grouping.conditions.names)};
}

}  // namespace detail

/// The column of a result that names each cell's batch in the model.
inline const io::Column& batch_column(const io::Table& obs) {
    const io::Column* column = detail::whole_batch_column(obs);
    return column != nullptr ? *column : obs.at("batch");
}

/// Remarks are added to `record`. Only a batch that a column or an Input's `batch` names may have one of the `taken`
/// names, which are those of a model that the study is for. A raw matrix is refused.
template <class = void>
Study join(std::vector<Input> inputs, const DesignColumns& columns, const Settings& settings, Record& record,
           const io::Strings& taken = {}) {
    detail::expect(!inputs.empty(), "there is no input");
    const bool as_shown = columns.batches.empty();
    const io::Strings names = detail::names_of(inputs);
    std::vector<io::Path> sources;
    io::Flags swept;
    detail::Clues clues;
    std::vector<io::Dataset> parts;
    bool has_probe_sets = false;
    bool has_own_map = false;
    for (Input& input : inputs) {
        io::naming(input.data.source, [&] { io::check_annotations_fit(input.data); });
        if (as_shown && input.may_divide) clues.add_sample(input.data.obs, input.batch);
        if (as_shown && !input.may_divide) clues.add(input.data.obs, names[parts.size()], input.batch);
        has_probe_sets = has_probe_sets || detail::has_probe_set(input);
        has_own_map = detail::set_map_aside(input.data, record.notes) && inputs.size() == 1;
        sources.push_back(input.data.source);
        swept.push_back(input.data.swept ? 1 : 0);
        parts.push_back(std::move(input.data));
    }
    io::Joined joined = detail::join_parts(std::move(parts), names);

    auto panels = io::naming(sources[0], [&] { return detail::panels_of(joined, settings.feature_type); });
    detail::require_shared_genes(joined, panels, sources);
    detail::warn_of_letter_case(detail::take(names, joined.in_other_case), record);
    auto grouping = io::naming(sources[0], [&] { return detail::grouping_of(joined.data.obs, columns, clues); });
    detail::refuse_raw_inputs(joined, sources, swept, grouping.batches.labels, settings.feature_type);
    if (as_shown) {
        detail::note_shown_batches(grouping.preparations, clues.keep_names, record);
        detail::rename_namesakes(grouping.batches, inputs, joined.input, taken, record);
    }
    detail::put_batches(joined.data.obs, grouping, columns, record);
    detail::put_replicate_inputs(joined.data.obs, {.names = names, .labels = joined.input}, grouping.batches, record);
    Study study = detail::study_of(std::move(joined.data), std::move(panels), std::move(grouping));
    study.has_probe_sets = has_probe_sets;
    study.has_own_map = has_own_map;
    return study;
}

}  // namespace limpid::study
