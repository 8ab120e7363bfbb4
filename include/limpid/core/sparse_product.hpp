#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/simd.hpp>

#define LIMPID_KERNELS <limpid/core/sparse_product.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid {

/// out = sum_j values[j] * dense[indices[j]]: one row of a sparse matrix times a dense one.
template <class T>
void combine_rows(std::span<const std::uint32_t> indices, const T* values, In<T> dense, T* out) {
    LIMPID_DISPATCH(combine_rows(indices.data(), values, indices.size(), dense.data, dense.stride, dense.cols, out));
}

template <class T>
Matrix<T> multiply(const Csr<T>& sparse, In<T> dense) {
    require(sparse.n_genes() == dense.rows, "the shapes of a matrix product do not agree");
    auto out = uninitialised<T>(sparse.n_cells(), dense.cols);
    for_blocks(sparse.n_cells(), 64, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i)
            combine_rows(sparse.genes(i), sparse.counts(i).data(), dense, view(out)[i]);
    });
    return out;
}

/// The transpose, with ascending indices in each row.
template <class T>
Csr<T> transposed(const Csr<T>& in) {
    const std::size_t n = in.n_cells(), genes = in.n_genes();
    const std::size_t block = std::max<std::size_t>(ceil_div(n, 32), 1024), blocks = ceil_div(n, block);
    auto places = zeros<std::uint32_t>(blocks, genes);  // first each block's entries, then where in the row they start
    for_blocks(n, block, [&](std::size_t first, std::size_t last) {
        std::uint32_t* entries = view(places)[first / block];
        for (auto j = in.offsets[first]; j < in.offsets[last]; ++j) ++entries[in.indices[j]];
    });
    Csr<T> out{.width = n, .offsets = std::vector<std::uint64_t>(genes + 1)};
    for (std::size_t b = 0; b < blocks; ++b) {
        for (std::size_t g = 0; g < genes; ++g) {
            std::uint32_t& place = view(places)[b][g];
            out.offsets[g + 1] += std::exchange(place, static_cast<std::uint32_t>(out.offsets[g + 1]));
        }
    }
    out.allocate_from_lengths();
    for_blocks(n, block, [&](std::size_t first, std::size_t last) {
        std::uint32_t* next = view(places)[first / block];
        for (std::size_t i = first; i < last; ++i) {
            for (auto j = in.offsets[i]; j < in.offsets[i + 1]; ++j) {
                const auto place = out.offsets[in.indices[j]] + next[in.indices[j]]++;
                out.indices[place] = static_cast<std::uint32_t>(i);
                out.values[place] = in.values[j];
            }
        }
    });
    return out;
}

}  // namespace limpid
