#pragma once

// A caller's counts, checked on the way in by work that reads them only once.

#include <cstddef>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/check_counts.hpp>

namespace limpid::detail {

/// The same counts, which check each cell as they lend it. An error gives the cell's number in `counts`, however they
/// are cut into blocks or sampled afterwards.
inline AnyCounts checked(const AnyCounts& counts) {
    const auto lend = [counts](std::size_t first, std::size_t last) {
        AnyCounts::Block block = counts.block(first, last);
        for (std::size_t cell = first; cell < last; ++cell) {
            check_cell(cell, block.genes(cell - first), block.counts(cell - first), counts.n_genes());
        }
        return block;
    };
    return {counts.n_cells(), counts.n_genes(), lend};
}

}  // namespace limpid::detail
