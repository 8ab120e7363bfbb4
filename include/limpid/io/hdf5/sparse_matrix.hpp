#pragma once

// A compressed sparse matrix in HDF5, as 10x and h5ad both store it: a group of `data`, `indices` and `indptr`.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/memory.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/detail/matrix_shape.hpp>
#include <limpid/io/hdf5/array.hpp>
#include <limpid/io/hdf5/large_chunks.hpp>
#include <limpid/io/limits.hpp>
#include <limpid/io/read_options.hpp>
#include <limpid/io/stored_matrix.hpp>

namespace limpid::io::detail {

/// Reads such a group's rows on demand, and holds only its offsets.
class SparseRows {
public:
    SparseRows(const h5::Node& group, const MatrixShape& shape)
        : shape_(shape), indices_(group["indices"]), values_(group["data"]), offsets_(read_offsets(group)) {}

    std::size_t n_stored() const { return values_.size(); }

    /// Rows [first, last).
    Csr<> read(std::size_t first, std::size_t last) const {
        const std::uint64_t from = offsets_[first];
        const std::uint64_t to = offsets_[last];
        Csr<> part{.width = shape_.columns(), .offsets = {&offsets_[first], &offsets_[last] + 1}};
        for (auto& offset : part.offsets) offset -= from;
        part.indices.resize(to - from);
        part.values.resize(to - from);
        indices_.read(from, to, part.indices.data());
        values_.read(from, to, part.values.data());
        make_canonical(part, h5::damaged);
        return part;
    }

private:
    std::vector<std::uint64_t> read_offsets(const h5::Node& group) const {
        const h5::Array indptr(group["indptr"]);
        expect(indptr.size() == shape_.rows() + 1 && indices_.size() == n_stored(),
               "{} has a shape of {} barcodes by {} features, but {} offsets, {} indices and {} values: {}",
               shown(group.path()), shape_.cells, shape_.genes, indptr.size(), indices_.size(), n_stored(),
               h5::damaged);
        std::vector<std::uint64_t> offsets(indptr.size());
        indptr.read(0, offsets.size(), offsets.data());
        expect(rise_soundly(offsets),
               "the offsets in {} do not rise from 0 to the number of entries. They may have wrapped past 2^31: "
               "write the file again with 64-bit offsets",
               shown(fmt::format("{}/indptr", group.path())));
        return offsets;
    }

    /// A row may list a column more than once, and so be longer than the matrix is wide, but not without bound.
    bool rise_soundly(const std::vector<std::uint64_t>& offsets) const {
        constexpr std::size_t repeats_allowed = 4;
        constexpr std::size_t always_allowed = 1024;  // entries, however narrow the matrix
        const std::size_t longest_row = repeats_allowed * shape_.columns() + always_allowed;
        bool sound = offsets.front() == 0 && offsets.back() == n_stored();
        for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
            sound &= offsets[i] <= offsets[i + 1] && offsets[i + 1] - offsets[i] <= longest_row;
        }
        return sound;
    }

    MatrixShape shape_;
    h5::Array indices_;
    h5::Array values_;
    std::vector<std::uint64_t> offsets_;  // last, since reading them needs the others
};

/// One that is compressed by cell is read on demand, and its faults then name the `file`. One that is compressed by
/// gene, or in very large chunks, is read now.
inline StoredMatrix sparse_matrix(const h5::Node& group, const MatrixShape& shape, const Path& file,
                                  const ReadOptions& options) {
    check_limits(shape.cells, shape.genes, group["data"].size());
    const auto rows = std::make_shared<const SparseRows>(group, shape);
    const double bytes = csr_bytes(rows->n_stored(), shape.cells);
    const MatrixSize size = shape.with_entries(rows->n_stored());
    const double decoding = bytes_to_decode(group["data"]) + bytes_to_decode(group["indices"]);
    if (!shape.cells_in_rows) {
        options.require_room(size, "reading a matrix that is stored by gene (CSC; CSR would stream)", decoding);
        return {.counts = AnyCounts(transposed(rows->read(0, shape.genes))), .bytes = bytes};
    }
    if (cannot_stream(decoding, bytes)) {
        options.require_room(size, reading_large_chunks, decoding);
        return {.counts = AnyCounts(rows->read(0, shape.cells)), .bytes = bytes};
    }
    const auto lend = [rows, file](std::size_t first, std::size_t last) {
        return AnyCounts::Block(naming(file, [&] { return rows->read(first, last); }));
    };
    constexpr double within_a_thread = 4e6;  // is part of what the budget allows for a thread
    return {.counts = AnyCounts(shape.cells, shape.genes, lend),
            .bytes = bytes,
            .bytes_to_stream = decoding > within_a_thread ? 2 * decoding : 0,
            .entries_to_inflate = decoding > 0 ? rows->n_stored() : 0};
}

}  // namespace limpid::io::detail
