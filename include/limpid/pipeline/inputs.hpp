#pragma once

// The files that `integrate` and `apply` read: their names, and their reading under one memory budget.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/spots.hpp>
#include <limpid/pipeline/cleaned_counts.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/detail/whole_need.hpp>
#include <limpid/study/join.hpp>

namespace limpid::pipeline {

/// A matrix of cells, or a quantifier's folder.
struct Input {
    Path path;
    std::string name = {};   ///< by default from the path
    std::string batch = {};  ///< of all its cells; by default the name, with obs['batch'] and the GEM well
    /// Each is a name and a value, which all its cells get in obs. An empty value is missing.
    std::vector<std::pair<std::string, std::string>> columns = {};
    bool may_divide = false;  ///< as in study::Input
};

/// In the same order.
inline std::vector<Path> paths_of(const std::vector<Input>& inputs) {
    std::vector<Path> paths;
    paths.reserve(inputs.size());
    for (const Input& input : inputs) paths.push_back(input.path);
    return paths;
}

namespace detail {

/// Files of one name are told apart by their folders.
inline std::vector<std::string> input_names(const std::vector<Input>& inputs) {
    std::map<std::string, std::size_t> uses;
    for (const Input& input : inputs) ++uses[io::sample_name(input.path)];
    const auto name_from = [&](const Path& path) {
        const std::string own = io::sample_name(path);
        const std::string folder = io::sample_name(std::filesystem::absolute(path).parent_path());
        return uses[own] > 1 && folder != own ? fmt::format("{}_{}", folder, own) : own;
    };
    std::vector<std::string> names;
    names.reserve(inputs.size());
    for (const Input& input : inputs) names.push_back(input.name.empty() ? name_from(input.path) : input.name);
    return names;
}

inline io::Column constant_column(const std::string& name, const std::string& value, std::size_t rows) {
    if (value.empty()) return io::categorical(name, {}, std::vector<std::uint32_t>(rows, no_label));
    return io::categorical(name, {value}, std::vector<std::uint32_t>(rows, 0));
}

inline void require_new(const Path& source, const std::vector<study::Input>& earlier) {
    for (const study::Input& input : earlier) {
        if (std::filesystem::equivalent(input.data.source, source)) {
            throw io::FileError(source, "it is given twice; give each input once");
        }
    }
}

/// Spots off the tissue can be as deep as those under it, so only the positions show them. However few they are, no
/// user chose to keep them.
inline void require_under_tissue(const Path& input, io::Dataset& data) {
    const io::Located found = io::locate(input, /*prefer_raw=*/false);
    if (!found.is_of_tissue) return;
    if (!found.positions.empty()) {
        io::add_spots(found.positions, data);
        if (std::ranges::count(std::get<io::Flags>(data.obs.at("in_tissue").values), 0) == 0) return;
    }
    throw io::FileError(data.source,
                        "it is the raw matrix of a slide, with the spots off the tissue. Run `limpid sweep` on its "
                        "folder first, or `limpid run` for both steps");
}

/// What one input holds in memory is no longer free for the next. The design's `columns` are checked in
/// each, so that a fault is found early and with its file. `bytes_of_work` is for the refusal of one that is too large.
inline std::vector<study::Input> read_inputs(const std::vector<Input>& inputs, const study::DesignColumns& columns,
                                             const BytesOfWork& bytes_of_work, const Settings& settings,
                                             study::Provenance& provenance) {
    const std::vector<std::string> names = input_names(inputs);
    const std::vector<Path> paths = paths_of(inputs);
    io::ReadOptions reading = settings.reading;
    std::vector<study::Input> read;
    read.reserve(inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        notify(settings.progress, {"reading", i, inputs.size() > 1 ? inputs.size() : 0});
        // In equal shares, since to hold a few of many inputs would take much memory and save little.
        reading.most_held = reading.already_held + settings.reading.most_held / static_cast<double>(inputs.size());
        const auto read_one = [&] { return io::read(inputs[i].path, reading); };
        io::Dataset data = reading_for_work(paths, reading, read_one, bytes_of_work);
        data = not_from_before_cleaning(std::move(data), matrices_of(inputs[i].path, settings), settings);
        require_new(data.source, read);
        require_under_tissue(inputs[i].path, data);
        reading.already_held += data.bytes_held;
        note_source(data, provenance);
        for (const auto& [name, value] : inputs[i].columns) {
            study::put(data.obs, constant_column(name, value, data.obs.size()), provenance.notes);
        }
        io::naming(data.source, [&] { columns.check(data.obs); });
        read.push_back({.data = std::move(data),
                        .name = names[i],
                        .batch = inputs[i].batch,
                        .origin = inputs[i].path,
                        .may_divide = inputs[i].may_divide});
    }
    return read;
}

}  // namespace detail
}  // namespace limpid::pipeline
