#pragma once

// Matrices in HDF5 whose chunks are too large to be read on demand.

#include <algorithm>
#include <string_view>

#include <limpid/io/hdf5/library.hpp>
#include <limpid/io/hdf5/storage.hpp>

namespace limpid::io::detail {

/// What it takes to read any part of a dataset: one chunk, as stored and after each filter. 0 if it has no filter.
inline double bytes_to_decode(const h5::Node& dataset) {
    constexpr double copies = 3;
    const h5::detail::Storage storage = h5::detail::storage_of(dataset);
    return storage.filters.empty() ? 0 : copies * static_cast<double>(storage.chunk_bytes());
}

/// Whether a matrix's chunks are so few and large, as R's rhdf5 leaves them, that it is best decoded once and held.
inline bool cannot_stream(double decoding_bytes, double bytes_held) {
    constexpr double harmless = 5e7;
    return decoding_bytes > std::max(harmless, bytes_held / 2);
}

inline constexpr std::string_view reading_large_chunks =
    "reading a matrix in very large chunks (small ones would stream)";

}  // namespace limpid::io::detail
