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
#include <limpid/study/job.hpp>

namespace limpid::study {

/// Cells to integrate or to place.
struct Input {
    io::Dataset data;
    std::string name = {};   ///< tells its barcodes from another input's; by default input0, input1, ...
    std::string batch = {};  ///< by default the name
    io::Path origin = {};    ///< what an error about all the inputs calls this one, such as the path that was typed
};

/// The cells of all inputs in their order, with every gene of any.
struct Study {
    io::Dataset data;       ///< with obs['batch']
    cardec::Design design;  ///< each cell's batch and panel; features of other types are in no panel
    io::Strings batches;    ///< their names
};

/// The batches that a column names. Every cell must have one.
inline io::Groups batches_in(const io::Table& obs, const std::string& column) {
    io::Groups batches = io::groups_of(obs.at(column));
    detail::expect(batches.n_missing == 0,
                   "the batch label {} is missing for {} of its {} cells; fill them in, or drop those cells",
                   io::shown(column), batches.n_missing, obs.size());
    return batches;
}

namespace detail {

/// A name for each input, no two alike.
inline io::Strings names_of(const std::vector<Input>& inputs) {
    io::Strings names;
    for (const Input& input : inputs) {
        names.push_back(input.name.empty() ? fmt::format("input{}", names.size()) : input.name);
    }
    return io::made_unique(names);
}

/// Each cell in the batch of its input.
inline io::Groups batches_by_input(const std::vector<Input>& inputs, const io::Strings& names,
                                   const std::vector<std::uint32_t>& input_of_cell) {
    const auto batch_of = [&](std::size_t cell) {
        const std::uint32_t i = input_of_cell[cell];
        return inputs[i].batch.empty() ? names[i] : std::string_view(inputs[i].batch);
    };
    return io::groups_of(io::categorical_of("", input_of_cell.size(), batch_of));
}

/// Inputs that measured the same features of the wanted type share a panel.
inline cardec::Design design_of(const io::Joined& joined, const io::Groups& batches, std::string_view feature_type) {
    expect(batches.names.size() <= cardec::most_batches,
           "there are {} batches, and the limit is {}; check that --batch names the right column", batches.names.size(),
           cardec::most_batches);
    const auto wanted = io::features_of_type(joined.data.var, feature_type);
    std::vector<io::Flags> panels;
    std::vector<std::uint32_t> panel_of_input;
    for (const io::Flags& measured : joined.measured) {
        io::Flags panel(measured.size());
        for (const auto g : wanted) panel[g] = measured[g];
        const auto same = std::find(panels.begin(), panels.end(), panel);
        panel_of_input.push_back(static_cast<std::uint32_t>(same - panels.begin()));
        if (same == panels.end()) panels.push_back(std::move(panel));
    }
    return {.batch = batches.labels, .panel = take(panel_of_input, joined.input), .measured = std::move(panels)};
}

inline void warn_of_unused_batch_column(const std::vector<Input>& inputs, Record& record) {
    if (inputs.size() > 1 || !inputs[0].batch.empty() || inputs[0].data.obs.find("batch") == nullptr) return;
    record.warnings.push_back({"batch_column_unused",
                               "The input has a column 'batch', but it is taken as one batch. To correct for that "
                               "column, add --batch batch."});
}

}  // namespace detail

/// Each input is a batch, unless `batch_column` names the column that tells. Remarks are added to `record`.
inline Study join(std::vector<Input> inputs, const std::string& batch_column, const Settings& settings,
                  Record& record) {
    detail::expect(!inputs.empty(), "there is no input");
    for (const Input& input : inputs) io::naming(input.data.source, [&] { io::check_annotations_fit(input.data); });
    if (batch_column.empty()) detail::warn_of_unused_batch_column(inputs, record);
    const io::Strings names = detail::names_of(inputs);
    const io::Path first_source = inputs[0].data.source;
    std::vector<io::Dataset> parts;
    parts.reserve(inputs.size());
    for (Input& input : inputs) parts.push_back(std::move(input.data));
    io::Joined joined = io::join(std::move(parts), names);

    io::Groups batches = batch_column.empty() ? detail::batches_by_input(inputs, names, joined.input)
                                              : batches_in(joined.data.obs, batch_column);
    cardec::Design design =
        io::naming(first_source, [&] { return detail::design_of(joined, batches, settings.feature_type); });
    put(joined.data.obs, io::categorical("batch", batches.names, batches.labels), record.notes);
    return {.data = std::move(joined.data), .design = std::move(design), .batches = std::move(batches.names)};
}

}  // namespace limpid::study
