#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/counts.hpp>
#include <limpid/core/error.hpp>

namespace limpid {

/// In a map from genes to columns, a gene that has none.
inline constexpr std::uint32_t no_column = UINT32_MAX;

/// Borrows the three arrays of a CSR cells x genes matrix, or equally of a CSC genes x cells one.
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
    CsrView block(std::size_t first, std::size_t last) const {
        return {last - first, n_genes_, offsets_ + first, indices_, values_};
    }

private:
    std::size_t length(std::size_t cell) const { return static_cast<std::size_t>(offsets_[cell + 1] - offsets_[cell]); }

    std::size_t n_cells_ = 0, n_genes_ = 0;
    const Offset* offsets_ = nullptr;
    const Index* indices_ = nullptr;
    const Value* values_ = nullptr;
};

/// An owning CSR cells x genes matrix. Fill it with `push` and `end_cell`, or size its arrays and write to them.
template <class Value = float, class Index = std::uint32_t>
struct Csr {
    std::size_t width = 0;  ///< number of genes
    std::vector<std::uint64_t> offsets = {0};
    Buffer<Index> indices = {};
    Buffer<Value> values = {};

    std::size_t n_cells() const { return offsets.size() - 1; }
    std::size_t n_genes() const { return width; }
    std::size_t n_stored() const { return values.size(); }

    CsrView<Value, Index> view() const { return {n_cells(), width, offsets.data(), indices.data(), values.data()}; }
    CsrView<Value, Index> block(std::size_t first, std::size_t last) const { return view().block(first, last); }
    std::span<const Index> genes(std::size_t cell) const { return view().genes(cell); }
    std::span<const Value> counts(std::size_t cell) const { return view().counts(cell); }

    void push(std::size_t gene, Value value) {
        indices.push_back(static_cast<Index>(gene));
        values.push_back(value);
    }
    void end_cell() { offsets.push_back(values.size()); }

    /// Room for `cells` cells that are about as long as one of `entries`.
    void reserve_like(std::size_t entries, std::size_t cells) {
        indices.reserve(std::min<std::size_t>(entries * cells * 3 / 2, 1 << 22));
        values.reserve(indices.capacity());
    }

    template <class Genes, class Values>
    void append_cell(const Genes& cell_genes, const Values& cell_values) {
        const std::size_t start = values.size(), n = cell_genes.size();
        indices.resize(start + n);
        values.resize(start + n);
        for (std::size_t j = 0; j < n; ++j) indices[start + j] = static_cast<Index>(cell_genes[j]);
        for (std::size_t j = 0; j < n; ++j) values[start + j] = static_cast<Value>(cell_values[j]);
        end_cell();
    }

    /// Takes `offsets[cell + 1]` as each cell's length, turns the lengths into offsets and sizes the other arrays.
    void allocate_from_lengths() {
        for (std::size_t cell = 0; cell < n_cells(); ++cell) offsets[cell + 1] += offsets[cell];
        indices.resize(offsets.back());
        values.resize(offsets.back());
    }
};

/// Sorts each cell's genes, and adds up the values of a gene that is listed twice.
inline void sort_genes(Csr<>& matrix) {
    const auto sort_block = [&](std::size_t first, std::size_t last) {
        std::vector<std::pair<std::uint32_t, float>> entries;
        double repeats = 0;
        for (std::size_t cell = first; cell < last; ++cell) {
            std::uint32_t* genes = matrix.indices.data() + matrix.offsets[cell];
            float* values = matrix.values.data() + matrix.offsets[cell];
            const std::size_t n = matrix.offsets[cell + 1] - matrix.offsets[cell];
            std::uint32_t rises = 1, falls = 1;
            for (std::size_t j = 1; j < n; ++j) rises += genes[j] > genes[j - 1], falls += genes[j] < genes[j - 1];
            if (rises >= n) continue;
            if (falls == n) {
                std::reverse(genes, genes + n);
                std::reverse(values, values + n);
                continue;
            }
            entries.resize(n);
            for (std::size_t j = 0; j < n; ++j) entries[j] = {genes[j], values[j]};
            std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
            for (std::size_t j = 0; j < n; ++j) std::tie(genes[j], values[j]) = entries[j];
            repeats += std::adjacent_find(genes, genes + n) != genes + n;
        }
        return repeats;
    };
    if (sum_blocks(matrix.n_cells(), 1024, sort_block) == 0) return;
    std::size_t kept = 0;
    for (std::size_t cell = 0, j = 0; cell < matrix.n_cells(); matrix.offsets[++cell] = kept) {
        for (; j < matrix.offsets[cell + 1]; ++j) {
            if (kept > matrix.offsets[cell] && matrix.indices[kept - 1] == matrix.indices[j]) {
                matrix.values[kept - 1] += matrix.values[j];
            } else {
                matrix.indices[kept] = matrix.indices[j];
                matrix.values[kept++] = matrix.values[j];
            }
        }
    }
    matrix.indices.resize(kept);
    matrix.values.resize(kept);
}

/// Joins matrices of `width` genes one below another, freeing each as it is copied.
template <class Value, class Index>
Csr<Value, Index> stack_cells(std::vector<Csr<Value, Index>> parts, std::size_t width) {
    Csr<Value, Index> whole{.width = width};
    std::vector<std::uint64_t> starts;
    for (const auto& part : parts) {
        const std::uint64_t start = starts.emplace_back(whole.offsets.back());
        for (std::size_t cell = 0; cell < part.n_cells(); ++cell)
            whole.offsets.push_back(start + part.offsets[cell + 1]);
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

/// Builds a matrix of `width` genes in one parallel pass: `emit(out, cell, genes, counts)` pushes what it wants of a
/// cell and calls `out.end_cell()`, or leaves the cell out.
template <class Value = float, class Index = std::uint32_t, SparseCounts Counts, class Emit>
Csr<Value, Index> transform_cells(const Counts& counts, std::size_t width, const Emit& emit) {
    const std::size_t n = counts.n_cells(), block = cells_per_block(n);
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

/// Adding 2^23 rounds a smaller float to a whole number. Unlike std::floor, this vectorises on any processor.
inline bool is_whole(float x) {
    const float size = std::abs(x);
    const bool rounds_to_itself = size + 0x1p23F - 0x1p23F == size, large = size >= 0x1p23F;
    return rounds_to_itself | large;
}

/// Throws unless every gene index of a cell is below `n_genes` and every count is finite and not negative.
template <class Genes, class Values>
void check_cell(std::size_t cell, const Genes& genes, const Values& values, std::size_t n_genes) {
    using Index = std::conditional_t<sizeof(genes[0]) <= 4, std::uint32_t, std::size_t>;  // narrow ones vectorise
    std::uint32_t genes_fit = 1, values_fit = 1;
    for (std::size_t j = 0; j < genes.size(); ++j) {
        genes_fit &= static_cast<Index>(genes[j]) < static_cast<Index>(n_genes);
        values_fit &= static_cast<float>(values[j]) >= 0;
        values_fit &= static_cast<float>(values[j]) <= 1e30F;
    }
    require(genes_fit, "cell ", cell, " has a gene index outside the matrix's ", n_genes, " genes");
    require(values_fit, "cell ", cell, " has a negative or non-finite value; give raw counts");
}

}  // namespace limpid
