#pragma once

// The parts of a result beyond its counts and annotations, which only h5ad can hold.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/dataset/json.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/dataset/table.hpp>

namespace limpid::io {

/// Fills rows [first, first + out.rows) of a cells x genes matrix. It is called from several threads at once.
using DenseLayer = std::function<void(std::size_t first, View<float> out)>;

/// A matrix with a row for each cell, which is worked out on demand.
struct LazyArray {
    std::size_t width = 0;
    DenseLayer fill = {};

    /// The first `columns` of a matrix, in which it keeps a share.
    static LazyArray of(std::shared_ptr<const Matrix<float>> matrix, std::size_t columns) {
        const auto copy_rows = [matrix = std::move(matrix)](std::size_t first, View<float> out) {
            limpid::detail::copy<float>(view(*matrix).row_range(first, first + out.rows).col_range(0, out.cols), out);
        };
        return {columns, copy_rows};
    }

    /// A whole matrix.
    static LazyArray of(Matrix<float> matrix) {
        const std::size_t columns = n_cols(matrix);
        return of(std::make_shared<const Matrix<float>>(std::move(matrix)), columns);
    }

    /// Rows [first, last).
    Matrix<float> rows(std::size_t first, std::size_t last) const {
        auto values = uninitialised<float>(last - first, width);
        fill(first, values);
        return values;
    }
};

/// AnnData's `layers`, `uns` and `obsp`, and more of `obsm`. Matrices may be lazy, and computed while they are written.
struct Extras {
    std::map<std::string, AnyCounts> sparse_layers = {};
    std::map<std::string, DenseLayer> dense_layers = {};
    Json uns = Json::object();                   ///< objects, scalars, lists of one type, and binary
    std::vector<Column> uns_arrays = {};         ///< also under `uns`
    std::map<std::string, AnyCounts> obsp = {};  ///< cells x cells
    std::map<std::string, LazyArray> obsm = {};  ///< under names that the data set's own obsm does not have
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
