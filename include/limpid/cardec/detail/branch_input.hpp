#pragma once

// What a branch is trained on. It is dense only for one tile of genes of one minibatch.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/detail/twins.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// A cell's row is  gain * (its sparse values - its blend of offsets). It borrows all.
template <class T>
struct BranchInput {
    TwinSource<T> cells;       ///< with each cell's genes ascending
    CsrView<T> members;        ///< cells x rows of `offsets`
    View<const T> offsets;     ///< pairs x genes
    std::span<const T> gains;  ///< of each cell

    /// Sets `out`, which has a row for each of `chosen`. Their values are the rows of `twins`, unless that is null.
    void fill_tile(std::span<const std::uint32_t> chosen, const Csr<T>* twins, nn::Tile tile, View<T> out) const {
        const View<const T> tile_offsets = offsets.col_range(tile.first, tile.last);
        std::vector<T> weights;
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            const std::size_t cell = chosen[i];
            weights.clear();
            for (const T weight : members.counts(cell)) weights.push_back(-gains[cell] * weight);
            combine_rows<T>(members.genes(cell), weights.data(), tile_offsets, out[i]);
            const CsrView<T> own = twins != nullptr ? twins->block(i, i + 1) : cells.values.block(cell, cell + 1);
            add_values(own, gains[cell], tile, out[i]);
        }
    }

private:
    static void add_values(CsrView<T> cell, T gain, nn::Tile tile, T* out) {
        const auto genes = cell.genes(0);
        const auto own = cell.counts(0);
        const std::size_t start = std::lower_bound(genes.begin(), genes.end(), tile.first) - genes.begin();
        for (std::size_t j = start; j < genes.size() && genes[j] < tile.last; ++j) {
            out[genes[j] - tile.first] += gain * own[j];
        }
    }
};

}  // namespace limpid::cardec::detail
