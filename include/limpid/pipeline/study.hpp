#pragma once

// Several inputs as one matrix with a batch for each cell.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/join.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::pipeline {

struct Input {
    Path path;
    std::string name = {};                                          ///< by default from the path
    std::string batch = {};                                         ///< by default the name
    std::vector<std::pair<std::string, std::string>> columns = {};  ///< given to all its cells
};

inline std::vector<Path> paths_of(const std::vector<Input>& inputs) {
    std::vector<Path> paths;
    paths.reserve(inputs.size());
    for (const Input& input : inputs) paths.push_back(input.path);
    return paths;
}

struct Study {
    io::Dataset data;
    cardec::Design design;
    io::Strings batches;
};

namespace detail {

/// Inputs of one name are told apart by their folders, and failing that by a number.
inline io::Strings input_names(const std::vector<Input>& inputs) {
    std::map<std::string, std::size_t> uses;
    for (const Input& input : inputs) ++uses[io::sample_name(input.path)];
    io::Strings names;
    for (const Input& input : inputs) {
        const std::string own = io::sample_name(input.path),
                          folder = io::sample_name(std::filesystem::absolute(input.path).parent_path());
        names.push_back(!input.name.empty()              ? input.name
                        : uses[own] > 1 && folder != own ? concat(folder, '_', own)
                                                         : own);
    }
    return io::made_unique(names);
}

/// Cells of a sweep result that are doublets are embedded but not trained on.
inline io::Flags doublets_of(const io::Table& obs) {
    const io::Column* column = obs.find("is_doublet");
    io::Flags flags;
    for (std::size_t i = 0; column != nullptr && i < obs.size(); ++i) flags.push_back(column->text(i) == "True");
    return flags;
}

}  // namespace detail

/// Each input is a batch, unless `batch_column` names the column that tells.
inline Study read_study(const std::vector<Input>& inputs, const std::string& batch_column, const Settings& settings,
                        Json& summary) {
    detail::require(!inputs.empty(), "there is no input");
    const io::Strings names = detail::input_names(inputs);
    std::vector<io::Dataset> parts;
    io::ReadOptions reading = settings.reading;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        detail::notify(settings.progress, {"reading", i, inputs.size() > 1 ? inputs.size() : 0});
        io::Dataset& data = parts.emplace_back(io::read(inputs[i].path, reading));
        for (std::size_t earlier = 0; earlier < i; ++earlier) {
            if (std::filesystem::equivalent(parts[earlier].source, data.source))
                throw io::FileError(data.source, "it is given twice; give each input once");
        }
        reading.most_held -= data.bytes_held, reading.memory -= data.bytes_held;
        note_source(summary, data);
        const std::vector<std::uint32_t> all_alike(data.obs.size());
        for (const auto& [name, value] : inputs[i].columns) {
            put(data.obs,
                value.empty() ? io::categorical(name, {}, std::vector(data.obs.size(), UINT32_MAX))
                              : io::categorical(name, {value}, all_alike),
                summary);
        }
        io::naming(data.source, [&] {
            if (batch_column.empty()) return;
            const std::size_t missing = io::groups_of(data.obs.at(batch_column)).n_missing;
            detail::require(missing == 0, "the batch label ", io::shown(batch_column), " is missing for ", missing,
                            " of its ", data.obs.size(), " cells; fill them in, or drop those cells");
        });
    }
    const Path first_source = parts[0].source;
    io::Joined joined = io::join(std::move(parts), names);
    Study study{std::move(joined.data)};
    io::Table& obs = study.data.obs;
    if (batch_column.empty() && inputs.size() == 1 && obs.find("batch") != nullptr && inputs[0].batch.empty()) {
        add_warnings(summary, {{"batch_column_unused",
                                "The input has a column 'batch', but it is taken as one batch. To correct for that "
                                "column, add --batch batch."}});
    }
    io::Groups batches = io::groups_of(
        !batch_column.empty() ? obs.at(batch_column) : io::categorical_of("", obs.size(), [&](std::size_t cell) {
            return inputs[joined.input[cell]].batch.empty() ? names[joined.input[cell]]
                                                            : std::string_view(inputs[joined.input[cell]].batch);
        }));
    io::naming(first_source, [&] {
        detail::require(batches.names.size() <= cardec::most_batches, "there are ", batches.names.size(),
                        " batches, and the limit is ", cardec::most_batches,
                        "; check that --batch names the right column");
        const auto of_type =
            detail::columns_of(io::features_of_type(study.data.var, settings.feature_type), study.data.var.size());
        auto& panels = study.design.measured;
        std::vector<std::uint32_t> panel_of;
        for (io::Flags& measured : joined.measured) {
            for (std::size_t g = 0; g < measured.size(); ++g)
                measured[g] &= static_cast<std::uint8_t>(of_type[g] != no_column);
            panel_of.push_back(std::find(panels.begin(), panels.end(), measured) - panels.begin());
            if (panel_of.back() == panels.size()) panels.push_back(measured);
        }
        study.design.panel = detail::take(panel_of, joined.input);
    });
    put(obs, io::categorical("batch", batches.names, batches.labels), summary);
    study.design.batch = std::move(batches.labels), study.design.held_out = detail::doublets_of(obs);
    study.batches = std::move(batches.names);
    return study;
}

}  // namespace limpid::pipeline
