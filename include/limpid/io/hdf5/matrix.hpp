#pragma once

// Sparse and dense matrices in HDF5, as counts that are read on demand.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/io/hdf5/array.hpp>

namespace limpid::io {

/// Checks what every reader must, and sorts each cell's genes.
inline void make_canonical(Csr<>& matrix) {
    detail::for_blocks(matrix.n_stored(), 1 << 21, [&](std::size_t first, std::size_t last) {
        const auto width = static_cast<std::uint32_t>(matrix.width);
        std::uint32_t outside = 0, not_finite = 0;
        for (std::size_t j = first; j < last; ++j) outside |= matrix.indices[j] >= width;
        for (std::size_t j = first; j < last; ++j) not_finite |= !(std::abs(matrix.values[j]) <= 1e30F);
        detail::require(outside == 0, "the matrix has an index outside its shape: ", h5::damaged);
        detail::require(not_finite == 0, "the matrix holds NaN or infinite values; give the raw counts");
    });
    detail::sort_genes(matrix);
}

struct StoredMatrix {
    AnyCounts counts;
    double bytes = 0;  ///< once loaded; infinite if not known
    bool loaded = false;
    std::size_t natural_block = 0;  ///< cells that share the file's chunks; 0 if one read of them all is best

    /// Gives `data` the counts, in memory if the options allow.
    void move_into(Dataset& data, const ReadOptions& options) {
        const std::size_t n = counts.n_cells();
        if (!loaded && natural_block > 0) return load_dense(data, options);
        if (!loaded && options.holds(bytes)) {
            counts = AnyCounts(counts.block(0, n));
            loaded = true;
        }
        data.counts = std::move(counts);
        data.bytes_held = loaded ? bytes : 8.0 * static_cast<double>(n);
    }

private:
    /// Every pass over a dense matrix reads all its zeros, so it is held if it fits at all.
    void load_dense(Dataset& data, const ReadOptions& options) const {
        std::vector<Csr<>> parts;
        double held = 0;
        for (std::size_t first = 0; first < counts.n_cells(); first += natural_block) {
            Csr<>& part = parts.emplace_back();
            visit_cells(counts, first, std::min(counts.n_cells(), first + natural_block),
                        [&](std::size_t, const auto& genes, const auto& values) { part.append_cell(genes, values); });
            held += 8.0 * static_cast<double>(part.n_stored());
            if (held > options.memory / 4) return static_cast<void>(data.counts = counts);
        }
        data.hold(stack_cells(std::move(parts), counts.n_genes()));
    }
};

/// A group of `data`, `indices` and `indptr`, compressed by cell or else by gene.
inline StoredMatrix sparse_matrix(const h5::Node& group, std::size_t cells, std::size_t genes, bool by_cell,
                                  const Path& file, const ReadOptions& options) {
    struct Arrays {
        h5::Array indices, values;
        std::vector<std::uint64_t> offsets = {};
        Arrays(const h5::Node& from) : indices(from["indices"]), values(from["data"]) {}
    };
    check_limits(cells, genes, group["data"].size());
    const std::size_t rows = by_cell ? cells : genes, width = by_cell ? genes : cells;
    const auto arrays = std::make_shared<Arrays>(group);
    const h5::Array pointers(group["indptr"]);
    const std::size_t stored = arrays->values.size();
    detail::require(pointers.size() == rows + 1 && arrays->indices.size() == stored, shown(group.path()),
                    " has a shape of ", cells, " barcodes by ", genes, " features, but ", pointers.size(), " offsets, ",
                    arrays->indices.size(), " indices and ", stored, " values: ", h5::damaged);
    auto& offsets = arrays->offsets;
    offsets.resize(rows + 1);
    pointers.read_in_parallel(0, rows + 1, offsets.data());
    bool ordered = offsets.front() == 0 && offsets.back() == stored;
    for (std::size_t i = 0; i < rows; ++i)
        ordered &= offsets[i] <= offsets[i + 1] && offsets[i + 1] - offsets[i] <= 4 * width + 1024;
    detail::require(ordered, "the offsets in ", shown(group.path() + "/indptr"),
                    " do not rise from 0 to the number of entries. They may "
                    "have wrapped past 2^31: write the file again with 64-bit offsets");
    const auto read = [arrays, width, file](std::size_t first, std::size_t last) {
        return naming(file, [&] {
            const std::uint64_t from = arrays->offsets[first], to = arrays->offsets[last];
            Csr<> part{.width = width, .offsets = {&arrays->offsets[first], &arrays->offsets[last] + 1}};
            for (auto& offset : part.offsets) offset -= from;
            part.indices.resize(to - from);
            part.values.resize(to - from);
            arrays->indices.read_in_parallel(from, to, part.indices.data());
            arrays->values.read_in_parallel(from, to, part.values.data());
            make_canonical(part);
            return part;
        });
    };
    const double bytes = 8.0 * static_cast<double>(stored + cells);
    if (by_cell) {
        return {AnyCounts(cells, genes,
                          [read](std::size_t first, std::size_t last) { return AnyCounts::Block(read(first, last)); }),
                bytes};
    }
    detail::require_memory(2 * bytes, options.memory,
                           "reading a matrix that is stored by gene (CSC; CSR would stream)");
    return {AnyCounts(transposed(read(0, rows))), bytes, true};
}

inline StoredMatrix dense_matrix(const h5::Node& dataset, bool cells_in_rows, const Path& file) {
    const auto shape = dataset.shape();
    detail::require(shape.size() == 2, shown(dataset.path()), " is not a matrix");
    const std::size_t cells = shape[cells_in_rows ? 0 : 1], genes = shape[cells_in_rows ? 1 : 0];
    check_limits(cells, genes, cells * genes / 10);
    const h5::Id layout(h5::get(H5Dget_create_plist, dataset.id()));
    hsize_t chunk[2] = {1, 1};
    if (h5::get(H5Pget_layout, *layout) == H5D_CHUNKED) h5::get(H5Pget_chunk, *layout, 2, chunk);
    const std::size_t together = std::max<hsize_t>(chunk[cells_in_rows ? 0 : 1], 1),
                      widest = (1 << 25) / (genes + 1) + 1;
    const std::size_t block = std::min(together * detail::ceil_div(256, together), widest);
    const auto read = [=](std::size_t first, std::size_t last) {
        Csr<> part{.width = genes};
        for (hsize_t n = 0; first < last; first += n) {
            n = std::min(block, last - first);
            Buffer<float> values(n * genes);
            const h5::Slab slab =
                cells_in_rows ? h5::Slab(dataset, {first, 0}, {n, genes}) : h5::Slab(dataset, {0, first}, {genes, n});
            detail::require(h5::attempt(H5Dread, dataset.id(), h5::native_type<float>(), *slab.memory, *slab.file,
                                        H5P_DEFAULT, values.data()) >= 0,
                            shown(dataset.path()), " cannot be read: it has an unknown type or compression, or ",
                            h5::damaged);
            const std::size_t length = cells_in_rows ? genes : n;
            Csr<> lines{.width = length};
            for (std::size_t start = 0; start < values.size(); start += length, lines.end_cell()) {
                for (std::size_t j = 0; j < length; ++j) {
                    if (values[start + j] != 0) lines.push(j, values[start + j]);
                }
            }
            if (!cells_in_rows) lines = transposed(lines);
            for (std::size_t i = 0; i < n; ++i) part.append_cell(lines.genes(i), lines.counts(i));
        }
        make_canonical(part);
        return AnyCounts::Block(std::move(part));
    };
    detail::require(genes > 0, "the matrix has no features");
    return {
        AnyCounts(cells, genes,
                  [=](std::size_t first, std::size_t last) { return naming(file, [&] { return read(first, last); }); }),
        INFINITY, false, block};
}

}  // namespace limpid::io
