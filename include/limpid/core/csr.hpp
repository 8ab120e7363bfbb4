#pragma once

// Count matrices in compressed sparse rows: one that borrows its arrays, and one that owns them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/error.hpp>

namespace limpid {

/// In a map from genes to columns, a gene that has none.
inline constexpr std::uint32_t no_column = UINT32_MAX;

/// Borrows the three arrays of a CSR cells x genes matrix, or equally of a CSC genes x cells one. It models
/// SparseCounts, and is its own block.
template <class Value = float, class Index = std::uint32_t, class Offset = std::uint64_t>
class CsrView {
public:
    CsrView() = default;

    /// `offsets` has `n_cells + 1` entries.
    CsrView(std::size_t n_cells, std::size_t n_genes, const Offset* offsets, const Index* indices, const Value* values)
        : n_cells_(n_cells), n_genes_(n_genes), offsets_(offsets), indices_(indices), values_(values) {}

    std::size_t n_cells() const { return n_cells_; }
    std::size_t n_genes() const { return n_genes_; }
    std::span<const Index> genes(std::size_t cell) const { return {indices_ + offsets_[cell], length(cell)}; }
    std::span<const Value> counts(std::size_t cell) const { return {values_ + offsets_[cell], length(cell)}; }

    /// Cells [first, last), numbered from 0.
    CsrView block(std::size_t first, std::size_t last) const {
        return CsrView(last - first, n_genes_, offsets_ + first, indices_, values_);
    }

private:
    std::size_t length(std::size_t cell) const { return static_cast<std::size_t>(offsets_[cell + 1] - offsets_[cell]); }

    std::size_t n_cells_ = 0;
    std::size_t n_genes_ = 0;
    const Offset* offsets_ = nullptr;
    const Index* indices_ = nullptr;
    const Value* values_ = nullptr;
};

/// An owning CSR cells x genes matrix that models SparseCounts. Fill it with `push` and `end_cell`, or size its arrays
/// and write to them.
template <class Value = float, class Index = std::uint32_t>
struct Csr {
    std::size_t width = 0;                     ///< number of genes
    std::vector<std::uint64_t> offsets = {0};  ///< where each cell's entries start, and where the last one's end
    Buffer<Index> indices = {};                ///< each entry's gene
    Buffer<Value> values = {};                 ///< each entry's count

    std::size_t n_cells() const { return offsets.size() - 1; }
    std::size_t n_genes() const { return width; }
    std::size_t n_stored() const { return values.size(); }
    CsrView<Value, Index> view() const {
        return CsrView<Value, Index>(n_cells(), width, offsets.data(), indices.data(), values.data());
    }
    CsrView<Value, Index> block(std::size_t first, std::size_t last) const { return view().block(first, last); }
    std::span<const Index> genes(std::size_t cell) const { return view().genes(cell); }
    std::span<const Value> counts(std::size_t cell) const { return view().counts(cell); }

    /// Adds an entry to the cell that is being filled.
    void push(std::size_t gene, Value value) {
        indices.push_back(static_cast<Index>(gene));
        values.push_back(value);
    }

    /// Closes that cell.
    void end_cell() { offsets.push_back(values.size()); }

    /// Makes room for so many entries.
    void reserve(std::size_t entries) {
        indices.reserve(entries);
        values.reserve(entries);
    }

    /// Makes room for `cells` cells that are about as long as one of `entries`.
    void reserve_like(std::size_t entries, std::size_t cells) {
        constexpr std::size_t most_entries = 1 << 22;  // the one cell may be far longer than the others
        const std::size_t expected = entries * cells;
        reserve(std::min(expected + expected / 2, most_entries));
    }

    /// Adds a whole cell from arrays of any number types.
    template <class Genes, class Values>
    void append_cell(const Genes& cell_genes, const Values& cell_values) {
        const std::size_t start = values.size();
        const std::size_t n = cell_genes.size();
        indices.resize(start + n);
        values.resize(start + n);
        for (std::size_t j = 0; j < n; ++j) indices[start + j] = static_cast<Index>(cell_genes[j]);
        for (std::size_t j = 0; j < n; ++j) values[start + j] = static_cast<Value>(cell_values[j]);
        end_cell();
    }

    /// Adds a whole cell without its zeros.
    void append_nonzero(std::span<const Index> cell_genes, std::span<const Value> cell_values) {
        std::size_t end = n_stored();
        indices.resize(end + cell_values.size());
        values.resize(end + cell_values.size());
        // Without a branch: every entry is written, and the end moves only past those that are kept.
        for (std::size_t j = 0; j < cell_values.size(); ++j) {
            indices[end] = cell_genes[j];
            values[end] = cell_values[j];
            end += cell_values[j] != 0;
        }
        indices.resize(end);
        values.resize(end);
        end_cell();
    }

    /// Takes `offsets[cell + 1]` as each cell's length, turns the lengths into offsets and sizes the other arrays.
    void allocate_from_lengths() {
        for (std::size_t cell = 0; cell < n_cells(); ++cell) offsets[cell + 1] += offsets[cell];
        indices.resize(offsets.back());
        values.resize(offsets.back());
    }
};

/// Joins matrices of `width` genes one below another, freeing each as it is copied.
template <class Value, class Index>
Csr<Value, Index> stack_cells(std::vector<Csr<Value, Index>> parts, std::size_t width) {
    Csr<Value, Index> whole{.width = width};
    std::vector<std::uint64_t> starts;
    for (const auto& part : parts) {
        const std::uint64_t start = whole.offsets.back();
        starts.push_back(start);
        for (std::size_t cell = 0; cell < part.n_cells(); ++cell) {
            whole.offsets.push_back(start + part.offsets[cell + 1]);
        }
    }
    whole.indices.resize(whole.offsets.back());
    whole.values.resize(whole.offsets.back());
    for_tasks(parts.size(), [&](std::size_t p) {
        const auto part = std::move(parts[p]);
        std::copy(part.indices.begin(), part.indices.end(), whole.indices.data() + starts[p]);
        std::copy(part.values.begin(), part.values.end(), whole.values.data() + starts[p]);
    });
    return whole;
}

namespace detail {

/// Builds a matrix of `width` genes in one parallel pass: `emit(out, cell, genes, counts)` pushes what it wants of a
/// cell and calls `out.end_cell()`, or leaves the cell out.
template <class Value = float, class Index = std::uint32_t, SparseCounts Counts, class Emit>
Csr<Value, Index> transform_cells(const Counts& counts, std::size_t width, const Emit& emit) {
    const std::size_t n = counts.n_cells();
    const std::size_t block = cells_per_block(n);
    std::vector<Csr<Value, Index>> parts(ceil_div(n, block));
    for_blocks(n, block, [&](std::size_t first, std::size_t last) {
        auto& out = parts[first / block];
        visit_cells(counts, first, last,
                    [&](std::size_t cell, const auto& genes, const auto& values) { emit(out, cell, genes, values); });
        out.indices.shrink_to_fit();
        out.values.shrink_to_fit();
    });
    return stack_cells(std::move(parts), width);
}

}  // namespace detail
}  // namespace limpid
