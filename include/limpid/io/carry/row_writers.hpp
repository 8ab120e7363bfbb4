#pragma once

// The two forms in which a carried matrix is written, a row after another and with values of any type.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/io/carry/stored_rows.hpp>
#include <limpid/io/formats/write_h5ad_elements.hpp>
#include <limpid/io/hdf5/entry_writer.hpp>

namespace limpid::io::detail {

/// Where each column of a stored matrix goes, or no_column.
struct ColumnPlaces {
    std::span<const std::uint32_t> places;
    bool unchanged = false;  ///< each stays where it is
};

/// Writes a dense dataset, with zeros where no value is given.
class DenseRowWriter {
public:
    DenseRowWriter(const h5::Node& parent, const std::string& name, const MatrixLayout& layout)
        : layout_(layout),
          item_(h5::attempt(H5Tget_size, *layout.type)),
          dataset_(h5::create_dataset(parent, name, *layout.type, layout.shape)) {
        mark(dataset_, encoding::array);
    }

    /// The row must be dense or empty.
    void add(const StoredRow& row, const ColumnPlaces& columns) {
        const std::size_t start = values_.size();
        values_.resize(start + layout_.width() * item_);
        if (columns.unchanged) {
            std::ranges::copy(row.values, values_.data() + start);
        } else {
            for (std::size_t j = 0; j < row.values.size() / item_; ++j) {
                if (columns.places[j] == no_column) continue;
                std::memcpy(&values_[start + columns.places[j] * item_], &row.values[j * item_], item_);
            }
        }
        if (values_.size() >= h5::piece_bytes) finish();
    }

    /// Writes the rows that are waiting.
    void finish() {
        if (values_.empty()) return;
        h5::Shape start(layout_.shape.size());
        h5::Shape extent = layout_.shape;
        start[0] = rows_written_;
        extent[0] = values_.size() / (layout_.width() * item_);
        h5::write_slab_as(dataset_, h5::Slab(dataset_, start, extent), *layout_.type, values_.data());
        rows_written_ += extent[0];
        values_.clear();
    }

private:
    MatrixLayout layout_;
    std::size_t item_;
    h5::Node dataset_;
    std::vector<char> values_;
    std::size_t rows_written_ = 0;
};

/// Writes a CSR matrix or, if the layout is by column, the CSC matrix whose columns the rows are.
class SparseRowWriter {
public:
    /// The layout's `entries` must be no fewer than there will be.
    SparseRowWriter(const h5::Node& parent, const std::string& name, const MatrixLayout& layout)
        : item_(h5::attempt(H5Tget_size, *layout.type)),
          writer_(create_sparse_element(parent, name, layout.shape, layout.by_column),
                  {*layout.type, static_cast<double>(layout.entries), /*wide_indices=*/layout.entries > INT32_MAX}) {}

    /// A dense row loses its zeros, and a sparse one keeps those that it stores.
    void add(const StoredRow& row, const ColumnPlaces& columns) {
        if (columns.unchanged && !row.columns.empty()) {
            places_.insert(places_.end(), row.columns.begin(), row.columns.end());
            values_.insert(values_.end(), row.values.begin(), row.values.end());
        } else {
            add_moved(row, columns.places);
        }
        offsets_.push_back(written_ + places_.size());
        if (values_.size() + places_.size() * sizeof(std::int32_t) >= h5::piece_bytes) flush();
    }

    /// Adds every line of a sparse matrix as it is. `report(lines so far)` is called now and then.
    template <class Report>
    void add_all(StoredRows& stored, const Report& report) {
        flush();
        const std::vector<std::uint64_t>& offsets = stored.offsets();
        for (std::size_t i = 1; i < offsets.size(); ++i) offsets_.push_back(written_ + offsets[i] - offsets[0]);
        written_ = offsets_.back();
        stored.visit_all([&](const h5::Entries& entries, std::size_t lines) {
            writer_.append({entries});
            report(lines);
        });
    }

    /// Call it once, after the last row.
    void finish() {
        flush();
        writer_.finish(offsets_);
    }

private:
    /// In the order of their new places, which R needs.
    void add_moved(const StoredRow& row, std::span<const std::uint32_t> places) {
        const bool dense = row.columns.empty();
        const auto place_of = [&](std::uint32_t j) { return places[dense ? j : row.columns[j]]; };
        const auto value_of = [&](std::size_t j) { return std::span(row.values).subspan(j * item_, item_); };
        const auto is_kept = [&](std::uint32_t j) {
            if (place_of(j) == no_column) return false;
            return !dense || std::ranges::any_of(value_of(j), [](char byte) { return byte != 0; });
        };
        std::vector<std::uint32_t> kept = indices_where(row.values.size() / item_, is_kept);
        if (!std::ranges::is_sorted(kept, {}, place_of)) std::ranges::stable_sort(kept, {}, place_of);
        std::size_t end = values_.size();
        values_.resize(end + kept.size() * item_);
        for (const std::uint32_t j : kept) {
            places_.push_back(place_of(j));
            std::memcpy(&values_[end], value_of(j).data(), item_);
            end += item_;
        }
    }

    void flush() {
        if (places_.empty()) return;
        writer_.append({{places_, values_.data()}});
        written_ += places_.size();
        values_.clear();
        places_.clear();
    }

    std::size_t item_;
    h5::EntryWriter writer_;
    std::vector<char> values_;
    std::vector<std::uint32_t> places_;
    std::vector<std::uint64_t> offsets_{0};
    std::uint64_t written_ = 0;
};

}  // namespace limpid::io::detail
