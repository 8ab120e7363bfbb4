#pragma once

// What every command shares: its settings, and the record that it leaves in a result.

#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/version.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/write.hpp>

namespace limpid::pipeline {

using io::Json, io::Path;

/// The layout of result files. docs/formats.md lists the versions.
inline constexpr int result_format = 1;

/// These override the fields of the same names in a method's options.
struct Settings {
    io::ReadOptions reading = {};  ///< holds the memory budget
    std::string feature_type = {};
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};
};

/// The fields that `for_each_field` lists, under their names on the command line.
template <class Options>
Json fields_of(const Options& options) {
    Json fields = Json::object();
    for_each_field(options, [&](const char* name, const auto& value, const char*) { fields[name] = value; });
    return fields;
}

inline void add_warnings(Json& summary, const std::vector<Warning>& warnings) {
    if (!summary.contains("warnings")) summary["warnings"] = Json::array();
    for (const Warning& warning : warnings)
        summary["warnings"].push_back({{"code", warning.code}, {"message", warning.message}});
}

/// The start of a command's summary: what the terminal, the report and summary.json are made from.
inline Json begin_summary(std::string_view command, const Settings& settings, Json options) {
    options["layer"] = settings.reading.layer;
    options["feature-type"] = settings.feature_type;
    return {{"command", command},        {"version", version},
            {"seed", settings.seed},     {"options", std::move(options)},
            {"warnings", Json::array()}, {"notes", Json::array()}};
}

inline void note_source(Json& summary, const io::Dataset& data) {
    if (!data.matrix.empty() && data.matrix != "X" && data.matrix != "matrix") {
        summary["notes"].push_back(
            concat("The counts of ", data.source.string(), " were taken from ", data.matrix, "."));
    }
}

/// Adds a result's column, and notes where an input's column of that name went.
inline void put(io::Table& table, io::Column column, Json& summary) {
    const std::string name = column.name, kept = table.put(std::move(column));
    if (!kept.empty())
        summary["notes"].push_back(concat("The input's ", io::shown(name), " is kept as ", io::shown(kept), "."));
}

/// What goes under uns['limpid'].
inline Json record_of(const Json& summary) {
    Json warnings = Json::object();
    for (const Json& warning : summary["warnings"]) warnings[warning["code"].get<std::string>()] = warning["message"];
    return {{"format", result_format},          {"command", summary["command"]}, {"version", summary["version"]},
            {"seed", summary["seed"]},          {"options", summary["options"]}, {"warnings", warnings},
            {"summary", io::json_text(summary)}};
}

/// The uns['limpid'] group of a result.
inline io::h5::Node open_record(const Path& result) {
    detail::require(std::filesystem::is_regular_file(result), "there is no such file");
    detail::require(io::is_hdf5(result), "it is not an h5ad file");
    const io::h5::Node root = io::h5::open(result);
    detail::require(io::h5::has_path(root, "uns/limpid"), "it is not a result of limpid's: it has no uns['limpid']");
    const auto format = io::h5::read_numbers<std::int64_t>(root["uns/limpid"]["format"]);
    detail::require(format.size() == 1 && format[0] <= result_format,
                    "a later version of limpid wrote it; upgrade to read it");
    return root["uns/limpid"];
}

inline Json read_summary(const Path& result) {
    return io::naming(result, [&] {
        const io::Strings text = io::h5::read_strings(open_record(result)["summary"]);
        Json summary = Json::parse(text.empty() ? "" : text[0], nullptr, false);
        detail::require(summary.is_object(), io::h5::damaged);
        return summary;
    });
}

/// Every file that reading these inputs may open, so that no output takes the place of one.
inline std::vector<Path> files_behind(const std::vector<Path>& inputs, bool prefer_raw) {
    std::vector<Path> files;
    for (const Path& input : inputs) {
        for (Path& file : io::naming(input, [&] { return io::files_of(io::locate(input, prefer_raw)); }))
            files.push_back(std::move(file));
    }
    return files;
}

/// Three significant digits, which keeps a summary short.
inline double rounded(double x) {
    if (x == 0 || !std::isfinite(x)) return x;
    const double scale = std::pow(10, 2 - std::floor(std::log10(std::abs(x))));
    return scale >= 1 ? std::round(x * scale) / scale : std::round(x);
}

}  // namespace limpid::pipeline
