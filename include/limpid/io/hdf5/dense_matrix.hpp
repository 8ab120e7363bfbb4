#pragma once

// A dense matrix in HDF5, as loom and some h5ad files store it, read on demand as sparse cells.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <hdf5.h>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/buffer.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/path.hpp>
#include <limpid/io/detail/matrix_shape.hpp>
#include <limpid/io/hdf5/large_chunks.hpp>
#include <limpid/io/hdf5/values.hpp>
#include <limpid/io/limits.hpp>
#include <limpid/io/read_options.hpp>
#include <limpid/io/stored_matrix.hpp>

namespace limpid::io::detail {

/// Rows of `width` values, without their zeros.
inline Csr<> without_zeros(const Buffer<float>& values, std::size_t width) {
    Csr<> rows{.width = width};
    for (std::size_t start = 0; start < values.size(); start += width) {
        append_dense_cell({&values[start], width}, rows);
    }
    return rows;
}

/// Reads a dense dataset's cells, a block of them at a time.
class DenseCells {
public:
    DenseCells(h5::Node dataset, const MatrixShape& shape)
        : dataset_(std::move(dataset)), shape_(shape), block_(best_block()) {}

    /// How many cells are read at once.
    std::size_t block() const { return block_; }

    /// Cells [first, last).
    Csr<> read(std::size_t first, std::size_t last) const {
        Csr<> cells{.width = shape_.genes};
        for (std::size_t start = first; start < last; start += block_) {
            const std::size_t n = std::min(block_, last - start);
            append_cells(read_block(start, n), 0, n, cells);
        }
        make_canonical(cells, h5::damaged);
        return cells;
    }

private:
    /// Whole chunks, so that none is inflated twice, if they fit.
    std::size_t best_block() const {
        constexpr std::size_t wanted_cells = 256;     // trades calls to HDF5 against the memory of each thread
        constexpr std::size_t most_values = 1 << 25;  // 128 MiB of floats
        const h5::Id layout(h5::get(H5Dget_create_plist, dataset_.id()));
        hsize_t chunk[2] = {1, 1};
        if (h5::get(H5Pget_layout, *layout) == H5D_CHUNKED) h5::get(H5Pget_chunk, *layout, 2, chunk);
        const std::size_t cells_in_chunk = std::max<hsize_t>(chunk[shape_.cells_in_rows ? 0 : 1], 1);
        const std::size_t most_cells = most_values / (shape_.genes + 1) + 1;
        return std::min(cells_in_chunk * ceil_div(wanted_cells, cells_in_chunk), most_cells);
    }

    Csr<> read_block(std::size_t first, std::size_t n) const {
        Buffer<float> values(n * shape_.genes);
        if (shape_.cells_in_rows) {
            h5::read_slab(dataset_, {first, 0}, {n, shape_.genes}, values.data());
            return without_zeros(values, shape_.genes);
        }
        h5::read_slab(dataset_, {0, first}, {shape_.genes, n}, values.data());
        return transposed(without_zeros(values, n));
    }

    h5::Node dataset_;
    MatrixShape shape_;
    std::size_t block_;
};

/// Faults that show when it is read name the `file`.
inline StoredMatrix dense_matrix(const h5::Node& dataset, Rows rows, const Path& file, const ReadOptions& options) {
    constexpr std::size_t values_per_entry = 10;  // a guess, since most are zeros and the others are not yet counted
    const h5::Shape extent = dataset.shape();
    expect(extent.size() == 2, "{} is not a matrix", shown(dataset.path()));
    MatrixShape shape{.cells = extent[0], .genes = extent[1], .cells_in_rows = rows == Rows::cells};
    if (!shape.cells_in_rows) std::swap(shape.cells, shape.genes);
    const std::uint64_t entries = shape.cells * shape.genes / values_per_entry;
    check_limits(shape.cells, shape.genes, entries);
    expect(shape.genes > 0, "the matrix has no features");
    const DenseCells cells(dataset, shape);
    const double decoding = bytes_to_decode(dataset);
    const double in_flight =
        decoding + static_cast<double>(sizeof(float) * std::min(cells.block(), shape.cells) * shape.genes);
    if (cannot_stream(decoding, csr_bytes(entries))) {
        options.require_room(shape.with_entries(entries), reading_large_chunks, in_flight);
        Csr<> whole = cells.read(0, shape.cells);
        const double bytes = csr_bytes(whole.n_stored(), shape.cells);
        return {.counts = AnyCounts(std::move(whole)), .bytes = bytes};
    }
    const auto lend = [cells, file](std::size_t first, std::size_t last) {
        return AnyCounts::Block(naming(file, [&] { return cells.read(first, last); }));
    };
    return {.counts = AnyCounts(shape.cells, shape.genes, lend),
            .dense_block = cells.block(),
            .bytes_to_stream = in_flight};
}

}  // namespace limpid::io::detail
