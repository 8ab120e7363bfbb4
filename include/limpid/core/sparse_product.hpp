#pragma once

// A sparse matrix, or its transpose, times a dense one; and the sparse transpose itself.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>

#define LIMPID_KERNELS <limpid/core/detail/sparse_product.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid {
namespace detail {

/// out = sum_j values[j] * dense[indices[j]]: one row of a sparse matrix times a dense one.
template <class T>
void combine_rows(std::span<const std::uint32_t> indices, const T* values, In<T> dense, T* out) {
    LIMPID_DISPATCH(combine_rows(indices.data(), values, indices.size(), dense.data, dense.stride, dense.cols, out));
}

/// Blocks x genes: how many entries each `block` of cells has of each gene.
template <class T>
Matrix<std::uint32_t> entries_by_block(CsrView<T> in, std::size_t block) {
    auto entries = zeros<std::uint32_t>(ceil_div(in.n_cells(), block), in.n_genes());
    for_blocks(in.n_cells(), block, [&](std::size_t first, std::size_t last) {
        std::uint32_t* own = view(entries)[first / block];
        for (std::size_t i = first; i < last; ++i) {
            for (const std::uint32_t gene : in.genes(i)) ++own[gene];
        }
    });
    return entries;
}

/// Turns those entries into the sum of the blocks before each, and adds each gene's total to `lengths`.
inline void accumulate_blocks(View<std::uint32_t> entries, std::uint64_t* lengths) {
    for (std::size_t b = 0; b < entries.rows; ++b) {
        for (std::size_t g = 0; g < entries.cols; ++g) {
            const std::uint32_t own = entries[b][g];
            entries[b][g] = static_cast<std::uint32_t>(lengths[g]);
            lengths[g] += own;
        }
    }
}

}  // namespace detail

/// sparse x dense, in parallel.
template <class T>
Matrix<T> multiply(const Csr<T>& sparse, In<T> dense) {
    constexpr std::size_t rows_per_task = 64;  // few, since rows differ much in length
    detail::require(sparse.n_genes() == dense.rows, "the shapes of a matrix product do not agree");
    auto out = uninitialised<T>(sparse.n_cells(), dense.cols);
    for_blocks(sparse.n_cells(), rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            detail::combine_rows(sparse.genes(i), sparse.counts(i).data(), dense, view(out)[i]);
        }
    });
    return out;
}

/// sparse' x dense, without a copy of `sparse`, each of whose cells must have its genes ascending. A task takes a range
/// of genes through all the cells in order, so no sum depends on how many tasks there are.
template <class T>
Matrix<T> multiply_transposed(const Csr<T>& sparse, In<T> dense) {
    detail::require(sparse.n_cells() == dense.rows, "the shapes of a matrix product do not agree");
    auto out = uninitialised<T>(sparse.n_genes(), dense.cols);
    const std::size_t genes_per_task = sparse.n_genes() / detail::wave_size() + 1;
    for_blocks(sparse.n_genes(), genes_per_task, [&](std::size_t first, std::size_t last) {
        fill(view(out).row_range(first, last), 0);
        for (std::size_t i = 0; i < sparse.n_cells(); ++i) {
            const std::span<const std::uint32_t> genes = sparse.genes(i);
            const std::size_t from = std::ranges::lower_bound(genes, first) - genes.begin();
            const std::size_t to = std::ranges::lower_bound(genes, last) - genes.begin();
            LIMPID_DISPATCH(scatter_row(genes.data() + from, sparse.counts(i).data() + from, to - from, dense[i],
                                        dense.cols, out.data(), dense.cols));
        }
    });
    return out;
}

/// The transpose, with ascending indices in each row.
template <class T>
Csr<T> transposed(CsrView<T> in) {
    constexpr std::size_t most_blocks = 32;  // each has a counter for every gene
    const std::size_t n = in.n_cells();
    const std::size_t block = std::max(detail::ceil_div(n, most_blocks), detail::most_cells_per_block);
    Csr<T> out{.width = n, .offsets = std::vector<std::uint64_t>(in.n_genes() + 1)};
    auto places = detail::entries_by_block(in, block);
    detail::accumulate_blocks(places, out.offsets.data() + 1);  // now where in a gene's row each block starts
    out.allocate_from_lengths();
    for_blocks(n, block, [&](std::size_t first, std::size_t last) {
        std::uint32_t* next = view(places)[first / block];
        for (std::size_t i = first; i < last; ++i) {
            const auto genes = in.genes(i);
            const auto values = in.counts(i);
            for (std::size_t j = 0; j < genes.size(); ++j) {
                const std::uint32_t gene = genes[j];
                const auto place = out.offsets[gene] + next[gene];
                ++next[gene];
                out.indices[place] = static_cast<std::uint32_t>(i);
                out.values[place] = values[j];
            }
        }
    });
    return out;
}

/// The same of a matrix that owns its arrays.
template <class T>
Csr<T> transposed(const Csr<T>& in) {
    return transposed(in.view());
}

}  // namespace limpid
