#pragma once

// The parts of a result beyond its counts and annotations, which only h5ad can hold.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/dataset/json.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/dataset/table.hpp>

namespace limpid::io {

/// Fills rows [first, first + out.rows) of a cells x genes matrix. It is called from several threads at once.
using DenseLayer = std::function<void(std::size_t first, View<float> out)>;

/// AnnData's `layers`, `uns` and `obsp`. Layers are lazy, and are computed while they are written.
struct Extras {
    std::map<std::string, AnyCounts> sparse_layers = {};
    std::map<std::string, DenseLayer> dense_layers = {};
    Json uns = Json::object();                   ///< objects, scalars, lists of one type, and binary
    std::vector<Column> uns_arrays = {};         ///< also under `uns`
    std::map<std::string, AnyCounts> obsp = {};  ///< cells x cells
};

/// Rows of a dense layer to compute at once: tall enough for a matrix product, and 8 MiB if that allows.
inline std::size_t rows_per_dense_block(std::size_t genes) {
    constexpr std::size_t wanted_values = 1 << 21;
    constexpr std::size_t fewest_rows = 16;
    return std::clamp(wanted_values / genes, fewest_rows, detail::most_cells_per_block);
}

/// A list's items as flags, integers or reals if they all are, and otherwise as text.
inline Values json_values(const Json& list) {
    const auto all_are = [&](auto is_kind) { return std::all_of(list.begin(), list.end(), std::mem_fn(is_kind)); };
    if (!list.empty() && all_are(&Json::is_boolean)) return list.get<Flags>();
    if (!list.empty() && all_are(&Json::is_number_integer)) return list.get<std::vector<std::int64_t>>();
    if (all_are(&Json::is_number)) return list.get<std::vector<double>>();
    Strings strings;
    for (const Json& item : list) {
        const std::string text = json_text(item);  // which mends what is not UTF-8
        strings.push_back(item.is_string() ? Json::parse(text).get<std::string>() : text);
    }
    return strings;
}

/// The entry of `uns` in which a result says how it was made. A new one replaces the input's.
inline constexpr const char* record_key = "limpid";

/// Gives that entry its last form, once it is known what became of the input's elements.
using RecordMaker = std::function<Json(const Remarks&)>;

}  // namespace limpid::io
