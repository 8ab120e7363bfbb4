#pragma once

// Reading a result again: its cells, its summary and its model.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include <limpid/cardec/storage.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/formats/h5ad_store.hpp>
#include <limpid/io/read.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/study/model.hpp>
#include <limpid/study/summary_json.hpp>

namespace limpid::pipeline {
namespace detail {

inline io::h5::Node open_result(const Path& result) {
    expect(std::filesystem::is_regular_file(result), "there is no such file");
    expect(io::is_hdf5(result), "it is not an h5ad file");
    return io::h5::open(result);
}

/// The dict uns['limpid'] of a result whose format this version knows.
template <io::AnnDataReader Store, class Node>
Node record_in(const Store& store, const Node& root) {
    expect(io::has_path(root, "uns/limpid"), "it is not a result of limpid's: it has no uns['limpid']");
    study::check_format(store.integers(root["uns/limpid"]["format"]));
    return root["uns/limpid"];
}

inline io::h5::Node open_record(const Path& result) { return record_in(io::H5adStore(), open_result(result)); }

}  // namespace detail

/// The summary in the AnnData of a result, if its command makes that kind.
template <class Summary, io::AnnDataReader Store>
Summary summary_in(const Store& store, const typename Store::Node& root) {
    const io::Strings text = store.strings(detail::record_in(store, root)["summary"]);
    std::optional<Summary> summary = study::parse_summary<Summary>(text.empty() ? "" : text[0]);
    detail::expect(summary.has_value(), "{}", Store::damaged);
    return std::move(*summary);
}

/// The model in the AnnData of a result of `integrate` or `apply`.
template <io::AnnDataReader Store>
study::Model model_in(const Store& store, const typename Store::Node& root) {
    const auto record = detail::record_in(store, root);
    detail::expect(record.has("model"), "it holds no model; give a result of `limpid integrate`");
    return cardec::load(store.bytes(record["model"]));
}

/// X as it is, left on disk, with the result's annotations.
inline io::Dataset read_result(const Path& result, const Settings& settings = {}) {
    return io::read(result, {.layer = "X", .any_values = true, .memory = settings.reading.memory, .most_held = 0});
}

/// The summary of a result of the command that makes that kind, such as a study::SweepSummary.
template <class Summary>
Summary read_summary(const Path& result) {
    return io::naming(result, [&] { return summary_in<Summary>(io::H5adStore(), detail::open_result(result)); });
}

/// The model in a result of `integrate` or `apply`.
inline study::Model read_model(const Path& result) {
    return io::naming(result, [&] { return model_in(io::H5adStore(), detail::open_result(result)); });
}

}  // namespace limpid::pipeline
