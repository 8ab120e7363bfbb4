#pragma once

// Reading a result again: its cells, its summary and its model.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include <limpid/cardec/storage.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/read.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/study/model.hpp>
#include <limpid/study/summary_json.hpp>

namespace limpid::pipeline {
namespace detail {

/// The group uns['limpid'] of a result whose format this version knows.
inline io::h5::Node open_record(const Path& result) {
    expect(std::filesystem::is_regular_file(result), "there is no such file");
    expect(io::is_hdf5(result), "it is not an h5ad file");
    const io::h5::Node root = io::h5::open(result);
    expect(io::h5::has_path(root, "uns/limpid"), "it is not a result of limpid's: it has no uns['limpid']");
    study::check_format(io::h5::read_numbers<std::int64_t>(root["uns/limpid"]["format"]));
    return root["uns/limpid"];
}

}  // namespace detail

/// X as it is, left on disk, with the result's annotations.
inline io::Dataset read_result(const Path& result, const Settings& settings = {}) {
    return io::read(result, {.layer = "X", .any_values = true, .memory = settings.reading.memory, .most_held = 0});
}

/// The summary of a result of the command that makes that kind, such as a study::SweepSummary.
template <class Summary>
Summary read_summary(const Path& result) {
    return io::naming(result, [&] {
        const io::Strings text = io::h5::read_strings(detail::open_record(result)["summary"]);
        std::optional<Summary> summary = study::parse_summary<Summary>(text.empty() ? "" : text[0]);
        io::h5::check_sound(summary.has_value());
        return std::move(*summary);
    });
}

/// The model in a result of `integrate` or `apply`.
inline study::Model read_model(const Path& result) {
    return io::naming(result, [&] {
        const io::h5::Node record = detail::open_record(result);
        detail::expect(record.has("model"), "it holds no model; give a result of `limpid integrate`");
        return cardec::load(io::h5::read_numbers<std::uint8_t>(record["model"]));
    });
}

}  // namespace limpid::pipeline
