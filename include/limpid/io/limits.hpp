#pragma once

// The largest matrix that is read. A damaged file can claim any size, so readers check before they allocate.

#include <cstddef>
#include <cstdint>

#include <limpid/dataset/format.hpp>

namespace limpid::io {

/// Barcodes in a matrix. Cells are numbered in 32 bits, which this leaves far from full.
inline constexpr std::size_t most_barcodes = 200'000'000;

/// Features in a matrix, of all types.
inline constexpr std::size_t most_features = 5'000'000;

/// Stored counts in a matrix.
inline constexpr std::uint64_t most_entries = 100'000'000'000;

/// Refuses a matrix that is past any of those limits.
inline void check_limits(std::uint64_t barcodes, std::uint64_t features, std::uint64_t entries = 0) {
    detail::expect(barcodes <= most_barcodes && features <= most_features && entries <= most_entries,
                   "it claims {} barcodes, {} features and {} entries; the limits are {}, {} and {}. "
                   "If the file is not damaged, split it",
                   barcodes, features, entries, most_barcodes, most_features, most_entries);
}

namespace detail {

/// A value of greater size is refused as if it were infinite. This leaves room for sums in a float.
inline constexpr double largest_value = 1e30;

}  // namespace detail
}  // namespace limpid::io
