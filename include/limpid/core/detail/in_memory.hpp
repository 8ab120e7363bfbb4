#pragma once

// Some cells of a matrix, for a method that reads them many times and in an order of its own.

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/chosen_cells.hpp>

namespace limpid::detail {

/// Where each of the `barcodes` stands in the `ascending` list, which holds them all.
inline std::vector<std::uint32_t> places_in(const std::vector<std::uint32_t>& ascending,
                                            const std::vector<std::uint32_t>& barcodes) {
    std::vector<std::uint32_t> places;
    places.reserve(barcodes.size());
    for (const auto barcode : barcodes) {
        places.push_back(std::lower_bound(ascending.begin(), ascending.end(), barcode) - ascending.begin());
    }
    return places;
}

/// Whether the counts are read from disk, so that the cells are copied. A caller's own matrix never is.
template <SparseCounts Counts>
bool needs_copy(const Counts& counts) {
    if constexpr (std::is_same_v<Counts, AnyCounts>) return !counts.resident();
    return false;
}

/// Returns `use(cells)`, where the cells are the `barcodes` as a matrix in memory. Any copy lasts for the call.
template <SparseCounts Counts, class Use>
auto with_cells_in_memory(const Counts& counts, const std::vector<std::uint32_t>& barcodes, const Use& use) {
    if constexpr (std::is_same_v<Counts, AnyCounts>) {
        if (needs_copy(counts)) {
            std::vector<std::uint32_t> ascending = barcodes;
            std::sort(ascending.begin(), ascending.end());
            const AnyCounts copied = held_in_memory(select_cells(counts, ascending));
            return use(ChosenCells(copied, places_in(ascending, barcodes)));
        }
    }
    return use(ChosenCells(counts, barcodes));
}

}  // namespace limpid::detail
