#pragma once

// Count matrices, to and from numpy and scipy. One that comes in is borrowed, and one that goes out is handed over.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/sparse_product.hpp>
#include <limpid/io/anndata/store.hpp>

#include "python.hpp"

namespace python {

/// The end of a message on an input that contradicts itself.
inline constexpr const char* inconsistent = "its parts do not agree; make it again with the tool that made it";

/// An array of any type of number and any strides, read as `Number`.
template <class Number>
class Numbers {
public:
    explicit Numbers(nb::handle array) : array_(nb::cast<nb::ndarray<nb::ro, nb::device::cpu>>(array)) {
        choose_reader<bool, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                      std::int64_t, std::uint64_t, float, double>();
        expect(read_ != nullptr, "the matrix holds no real numbers");
    }

    std::size_t size() const { return array_.size(); }

    /// Null unless the values lie side by side, and are of that type.
    template <class Stored>
    const Number* in_place_as() const {
        const bool fits = array_.dtype() == nb::dtype<Stored>() && array_.stride(0) == 1;
        return fits ? static_cast<const Number*>(array_.data()) : nullptr;
    }

    /// Of one dimension, the values from `first` on; of two, row `first`.
    void read(std::size_t first, std::span<Number> out) const {
        read_(array_.data(), static_cast<std::int64_t>(first) * array_.stride(0), array_.stride(array_.ndim() - 1),
              out);
    }

private:
    /// An index that does not fit becomes the largest, and is then refused like any other outside the matrix.
    template <class Stored>
    static Number converted(Stored value) {
        if constexpr (std::is_same_v<Number, std::uint32_t> && std::is_same_v<Stored, std::int64_t>) {
            return static_cast<Number>(std::min<std::uint64_t>(value, UINT32_MAX));
        }
        return static_cast<Number>(value);
    }

    template <class Stored>
    static void read_as(const void* data, std::int64_t start, std::int64_t stride, std::span<Number> out) {
        const Stored* from = static_cast<const Stored*>(data) + start;
        for (std::int64_t i = 0; i < std::ssize(out); ++i) out[i] = converted(from[i * stride]);
    }

    template <class Stored, class... Others>
    void choose_reader() {
        if (array_.dtype() == nb::dtype<Stored>()) read_ = read_as<Stored>;
        if constexpr (sizeof...(Others) > 0) choose_reader<Others...>();
    }

    nb::ndarray<nb::ro, nb::device::cpu> array_;
    void (*read_)(const void*, std::int64_t, std::int64_t, std::span<Number>) = nullptr;
};

/// The arrays of a CSR matrix, or those of a CSC one as its transpose.
class CompressedRows {
public:
    CompressedRows(nb::handle matrix, std::size_t rows, std::size_t width)
        : width_(width),
          offsets_(vector_of<std::uint64_t, std::int64_t>(matrix.attr("indptr"))),
          indices_(matrix.attr("indices")),
          values_(matrix.attr("data")) {
        const bool rise = offsets_.size() == rows + 1 && offsets_[0] == 0 && std::ranges::is_sorted(offsets_);
        expect(rise && n_stored() <= std::min(indices_.size(), values_.size()),
               "the matrix's indptr does not rise from 0 to the number of entries: {}", inconsistent);
    }

    std::size_t n_rows() const { return offsets_.size() - 1; }
    std::size_t n_stored() const { return offsets_.back(); }

    /// Rows [first, last), converted.
    limpid::Csr<> read(std::size_t first, std::size_t last) const {
        limpid::Csr<> part{.width = width_, .offsets = {&offsets_[first], &offsets_[last] + 1}};
        for (std::uint64_t& offset : part.offsets) offset -= offsets_[first];
        part.indices.resize(part.offsets.back());
        part.values.resize(part.offsets.back());
        indices_.read(offsets_[first], part.indices);
        values_.read(offsets_[first], part.values);
        io::make_canonical(part, inconsistent);
        return part;
    }

    /// Nothing unless the arrays are just what `read` would make of them.
    std::optional<limpid::CsrView<>> in_place() const {
        const std::uint32_t* indices = indices_.in_place_as<std::int32_t>();
        const float* values = values_.in_place_as<float>();
        if (indices == nullptr || values == nullptr) return std::nullopt;
        const limpid::CsrView<> whole(n_rows(), width_, offsets_.data(), indices, values);
        return io::is_canonical(whole) ? std::optional(whole) : std::nullopt;
    }

private:
    std::size_t width_;
    std::vector<std::uint64_t> offsets_;
    Numbers<std::uint32_t> indices_;
    Numbers<float> values_;
};

/// Other types than limpid's own, and genes in another order, are converted a block at a time.
inline io::StoredMatrix stored_by_cell(const std::shared_ptr<const CompressedRows>& rows, std::size_t genes,
                                       const io::Path& source) {
    const double bytes = io::csr_bytes(rows->n_stored(), rows->n_rows());
    if (const auto whole = rows->in_place()) return {limpid::AnyCounts({*whole, rows}), bytes};
    const auto lend = [rows, source](std::size_t first, std::size_t last) {
        return limpid::AnyCounts::Block(io::naming(source, [&] { return rows->read(first, last); }));
    };
    return {limpid::AnyCounts(rows->n_rows(), genes, lend), bytes};
}

/// This is the one form that is copied.
inline io::StoredMatrix stored_by_gene(const CompressedRows& genes, std::size_t cells) {
    const auto whole = genes.in_place();
    limpid::Csr<> by_cell = whole ? limpid::transposed(*whole) : limpid::transposed(genes.read(0, genes.n_rows()));
    return {limpid::AnyCounts(std::move(by_cell)), io::csr_bytes(genes.n_stored(), cells)};
}

inline io::StoredMatrix stored_dense(const Numbers<float>& values, const io::Extent& shape, const io::Path& source) {
    const auto lend = [values, genes = shape[1], source](std::size_t first, std::size_t last) {
        limpid::Csr<> cells{.width = genes};
        std::vector<float> row(genes);
        for (std::size_t cell = first; cell < last; ++cell) {
            values.read(cell, row);
            io::append_dense_cell(row, cells);
        }
        io::naming(source, [&] { io::make_canonical(cells, inconsistent); });
        return limpid::AnyCounts::Block(std::move(cells));
    };
    return {.counts = limpid::AnyCounts(shape[0], shape[1], lend), .dense_block = io::rows_per_dense_block(shape[1])};
}

/// A dense, CSR or CSC matrix of cells by genes. Faults that show when it is read name its `source`.
inline io::StoredMatrix stored_matrix(const Shared& given, const io::Path& source) {
    const Shared matrix = with_gil([&] { return Shared(call("_matrices", "readable", *given)); });
    const auto shape = with_gil([&] { return nb::cast<io::Extent>((*matrix).attr("shape")); });
    const auto format =
        with_gil([&] { return nb::cast<std::string>(nb::getattr(*matrix, "format", nb::str("dense"))); });
    io::check_limits(shape[0], shape[1]);
    expect(shape[0] > 0 && shape[1] > 0, "it has no barcodes or no features");
    const auto compressed = [&](std::size_t rows, std::size_t width) {
        return with_gil([&] { return std::make_shared<const CompressedRows>(*matrix, rows, width); });
    };
    if (format == "csr") return stored_by_cell(compressed(shape[0], shape[1]), shape[1], source);
    if (format == "csc") return stored_by_gene(*compressed(shape[1], shape[0]), shape[0]);
    return stored_dense(with_gil([&] { return Numbers<float>(*matrix); }), shape, source);
}

/// A dense layer, worked out row after row straight into the array that numpy will own.
inline limpid::Buffer<float> gathered(const io::DenseLayer& layer, const io::Extent& shape,
                                      const limpid::ProgressCallback& progress) {
    limpid::Buffer<float> values(shape[0] * shape[1]);
    const auto make = [&](std::size_t first, std::size_t last) {
        layer(first, {&values[first * shape[1]], last - first, shape[1]});
        return last;
    };
    const auto report = [&](std::size_t done) { limpid::detail::notify(progress, {"writing", done, shape[0]}); };
    limpid::detail::stream_blocks(
        shape[0], io::rows_per_dense_block(shape[1]), make, [](std::size_t) {}, report);
    return values;
}

inline nb::object csr_matrix_of(limpid::Csr<> counts) {
    const io::Extent shape{counts.n_cells(), counts.n_genes()};
    return call("_matrices", "csr_of", array_over<float>(std::move(counts.values)),
                array_over<std::int32_t>(std::move(counts.indices)),
                array_over<std::int64_t>(std::move(counts.offsets)), shape);
}

}  // namespace python
