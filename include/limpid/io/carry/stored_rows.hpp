#pragma once

// Chosen rows of a dense, CSR or CSC matrix in a file. Values are bytes here, so that every type is served alike.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/hdf5/array.hpp>
#include <limpid/io/hdf5/copy.hpp>
#include <limpid/io/hdf5/entry_writer.hpp>

namespace limpid::io::detail {

/// How a matrix lies in its file: as one line after another, which are its rows or its columns.
struct MatrixLayout {
    h5::Shape shape;  ///< rows first; a dense one may have any number of dimensions
    bool sparse = false;
    bool by_column = false;
    h5::Id type = h5::Id();
    std::size_t entries = 0;

    std::size_t rows() const { return shape[0]; }
    /// The values of a row.
    std::size_t width() const { return std::reduce(shape.begin() + 1, shape.end(), hsize_t{1}, std::multiplies<>()); }

    /// Reads the same lines as the other of rows and columns.
    void transpose() {
        std::swap(shape[0], shape[1]);
        by_column = !by_column;
    }
};

/// Nothing unless the node is a matrix or an array, of values that do not point elsewhere.
inline std::optional<MatrixLayout> matrix_layout(const h5::Node& node) {
    const bool old = node.has_attribute("h5sparse_format");  // up to anndata 0.6
    const std::string encoding = h5::text_attribute(node, old ? "h5sparse_format" : "encoding-type");
    const bool dense = node.is_dataset() && (encoding.empty() || encoding == "array" || encoding == "rec-array");
    if (!dense && !encoding.starts_with("csr") && !encoding.starts_with("csc")) return std::nullopt;
    const h5::Node values = dense ? node : node["data"];
    h5::check_claim(values);
    const char* const shape_key = old ? "h5sparse_shape" : "shape";
    MatrixLayout layout{.shape = dense ? node.shape() : h5::read_numbers<hsize_t>(node.attribute(shape_key)),
                        .sparse = !dense,
                        .by_column = encoding.starts_with("csc"),
                        .type = values.type(),
                        .entries = values.size()};
    if (layout.shape.empty() || !h5::is_self_contained(*layout.type)) return std::nullopt;
    h5::check_sound(dense || (layout.shape.size() == 2 && layout.width() <= INT32_MAX));
    return layout;
}

/// The entries of one row.
struct StoredRow {
    std::vector<std::uint32_t> columns;  ///< empty in a dense matrix
    std::vector<char> values;
};

/// Reads rows, with their values as one type.
class StoredRows {
public:
    StoredRows(const h5::Node& node, MatrixLayout layout, h5::Id type)
        : layout_(std::move(layout)),
          values_(layout_.sparse ? node["data"] : node),
          type_(std::move(type)),
          item_(h5::attempt(H5Tget_size, *type_)),
          chunk_extent_(chunk_extent()) {
        if (!layout_.sparse) return;
        indices_.emplace(node["indices"]);
        if (needs_no_converting()) plain_values_.emplace(values_);
        const h5::Array indptr(node["indptr"]);
        h5::check_sound(indptr.size() == (layout_.by_column ? layout_.width() : layout_.rows()) + 1);
        offsets_.resize(indptr.size());
        indptr.read(0, offsets_.size(), offsets_.data());
        const std::size_t stored = std::min(layout_.entries, indices_->size());
        h5::check_sound(values_.shape().size() == 1 && std::ranges::is_sorted(offsets_) && offsets_.back() <= stored);
    }

    /// The share of a block that a row takes. Each block of a CSC matrix costs a pass over it, so those are larger.
    double share_of_block(std::size_t row) const {
        constexpr double pieces_by_column = 16;
        const double bytes = static_cast<double>(sizeof(std::uint32_t) + item_) / h5::piece_bytes;
        if (!layout_.sparse) return static_cast<double>(layout_.width() * item_) / h5::piece_bytes;
        if (!layout_.by_column) return bytes * static_cast<double>(offsets_[row + 1] - offsets_[row]);
        return bytes * static_cast<double>(layout_.entries) / static_cast<double>(layout_.rows()) / pieces_by_column;
    }

    /// Different rows, in any order.
    std::vector<StoredRow> read(std::span<const std::uint32_t> wanted) {
        std::vector<StoredRow> rows(wanted.size());
        if (layout_.sparse && layout_.by_column) {
            scan_columns(wanted, rows);
            return rows;
        }
        std::vector<std::uint32_t> order = indices_below(wanted.size());
        std::ranges::sort(order, {}, [&](std::uint32_t i) { return wanted[i]; });
        for (const std::uint32_t i : order) {
            const Window& window = window_with(wanted[i]);
            const std::size_t from = offset(wanted[i]) - offset(window.first);
            const std::size_t to = offset(wanted[i] + 1) - offset(window.first);
            if (layout_.sparse) rows[i].columns.assign(window.places.data() + from, window.places.data() + to);
            rows[i].values.assign(window.values.data() + from * item_, window.values.data() + to * item_);
        }
        return rows;
    }

    /// Of a sparse matrix: where each line starts, and where the last one ends.
    const std::vector<std::uint64_t>& offsets() const { return offsets_; }

    /// Calls `use(entries, lines so far)` for all the lines of a sparse matrix, many at a time.
    template <class Use>
    void visit_all(const Use& use) {
        std::size_t line = 0;
        while (line + 1 < offsets_.size()) {
            const Window& window = window_with(line);
            line = window.last;
            use(h5::Entries{std::span(window.places).first(window.values.size() / item_), window.values.data()}, line);
        }
    }

private:
    /// Lines [first, last) of a sparse matrix, or those rows of a dense one.
    struct Window {
        std::size_t first = 0;
        std::size_t last = 0;
        Buffer<std::uint32_t> places = {};
        Buffer<char> values = {};
    };

    std::size_t offset(std::size_t line) const { return layout_.sparse ? offsets_[line] : line * layout_.width(); }

    bool needs_no_converting() const {
        return values_.shape().size() == 1 && h5::detail::is_native(values_, h5::detail::storage_of(values_)) &&
               h5::get(H5Tequal, *values_.type(), *type_) > 0;
    }

    /// How far a compressed chunk reaches: in entries of a sparse matrix, and in rows of a dense one.
    std::size_t chunk_extent() const {
        const h5::detail::Storage storage = h5::detail::storage_of(values_);
        if (storage.filters.empty() || storage.chunk_shape.empty()) return 1;
        return std::max<hsize_t>(layout_.by_column ? storage.chunk_shape.back() : storage.chunk_shape[0], 1);
    }

    /// A window is a piece, or as much more as saves decoding its chunks again and again.
    std::size_t end_of_window(std::size_t first) const {
        constexpr std::size_t most_dense_bytes = 1 << 27;  // however tall the chunks are
        if (layout_.sparse) {
            const std::uint64_t end = offsets_[first] + std::max(h5::piece_bytes / item_, chunk_extent_);
            const std::size_t last = std::ranges::lower_bound(offsets_, end) - offsets_.begin();
            return std::min(last, offsets_.size() - 1);
        }
        const std::size_t row_bytes = std::max<std::size_t>(layout_.width() * item_, 1);
        const std::size_t last = ceil_div(first + h5::piece_bytes / row_bytes + 1, chunk_extent_) * chunk_extent_;
        return std::min({last, first + most_dense_bytes / row_bytes + 1, layout_.rows()});
    }

    /// It lasts until the next call.
    const Window& window_with(std::size_t line) {
        if (line >= window_.first && line < window_.last) return window_;
        window_.first = line;
        window_.last = end_of_window(line);
        const std::size_t n = offset(window_.last) - offset(line);
        window_.values.resize(n * item_);
        if (n > 0 && layout_.sparse) load_sparse(window_, n);
        if (n > 0 && !layout_.sparse) load_dense(window_);
        return window_;
    }

    void load_sparse(Window& window, std::size_t entries) const {
        const std::size_t start = offset(window.first);
        if (plain_values_) {
            plain_values_->read_unconverted(start, start + entries, window.values.data());
        } else {
            h5::read_slab_as(values_, {start}, {entries}, type_, window.values.data());
        }
        window.places.resize(entries);
        indices_->read(start, start + entries, window.places.data());
        h5::check_sound(all_below(window.places, layout_.by_column ? layout_.rows() : layout_.width()));
    }

    void load_dense(Window& window) const {
        const std::size_t rows = window.last - window.first;
        const std::size_t width = layout_.width();
        if (!layout_.by_column) {
            h5::Shape start(layout_.shape.size());
            h5::Shape extent = layout_.shape;
            start[0] = window.first;
            extent[0] = rows;
            h5::read_slab_as(values_, start, extent, type_, window.values.data());
            return;
        }
        Buffer<char> columns(window.values.size());
        h5::read_slab_as(values_, {0, window.first}, {width, rows}, type_, columns.data());
        for (std::size_t i = 0; i < rows; ++i) {
            for (std::size_t j = 0; j < width; ++j) {
                std::memcpy(&window.values[(i * width + j) * item_], &columns[(j * rows + i) * item_], item_);
            }
        }
    }

    void scan_columns(std::span<const std::uint32_t> wanted, std::vector<StoredRow>& rows) {
        const std::vector<std::uint32_t> place_of = columns_of(wanted, layout_.rows());
        for (std::uint32_t column = 0; column < layout_.width(); ++column) {
            const Window& window = window_with(column);
            const std::size_t start = offset(window.first);
            for (std::size_t j = offset(column) - start; j < offset(column + 1) - start; ++j) {
                if (place_of[window.places[j]] == no_column) continue;
                StoredRow& row = rows[place_of[window.places[j]]];
                row.columns.push_back(column);
                row.values.insert(row.values.end(), &window.values[j * item_], &window.values[j * item_] + item_);
            }
        }
    }

    MatrixLayout layout_;
    h5::Node values_;
    h5::Id type_;
    std::size_t item_;  // the bytes of a value
    std::size_t chunk_extent_;
    Window window_;                          // the last that was read
    std::optional<h5::Array> indices_;       // of a sparse one,
    std::vector<std::uint64_t> offsets_;     // as are these,
    std::optional<h5::Array> plain_values_;  // and these, if many threads can read them as they are
};

}  // namespace limpid::io::detail
