#pragma once

// How a dataset of one dimension lies in its file: the type of its numbers, its chunks and their filters.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include <hdf5.h>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/io/hdf5/node.hpp>

namespace limpid::io::h5::detail {

/// The type of the numbers in a file.
struct StoredType {
    std::size_t bytes = 0;
    bool is_real = false;
    bool is_signed = false;

    /// Returns `use(T{})` for the nearest C++ type.
    template <class Use>
    auto visit(const Use& use) const {
        if (is_real) return bytes == sizeof(float) ? use(float{}) : use(double{});
        if (bytes == sizeof(std::int8_t)) return is_signed ? use(std::int8_t{}) : use(std::uint8_t{});
        if (bytes == sizeof(std::int16_t)) return is_signed ? use(std::int16_t{}) : use(std::uint16_t{});
        if (bytes == sizeof(std::int32_t)) return is_signed ? use(std::int32_t{}) : use(std::uint32_t{});
        return is_signed ? use(std::int64_t{}) : use(std::uint64_t{});
    }
};

/// An index that T cannot hold becomes T's largest value, and so lies outside any matrix.
template <class T, class Stored>
T converted_number(Stored x) {
    if constexpr (std::is_integral_v<T> && sizeof(Stored) > sizeof(T)) {
        const bool fits = static_cast<std::uint64_t>(x) >> std::numeric_limits<T>::digits == 0;
        return fits ? static_cast<T>(x) : std::numeric_limits<T>::max();
    } else {
        return static_cast<T>(x);
    }
}

/// Converts `n` stored numbers.
template <class T>
void convert_numbers(const StoredType& type, const char* bytes, std::size_t n, T* out) {
    type.visit([=]<class Stored>(Stored) {
        const auto* in = reinterpret_cast<const Stored*>(bytes);
        for (std::size_t i = 0; i < n; ++i) out[i] = converted_number<T>(in[i]);
    });
}

struct Storage {
    StoredType type;
    bool chunked = false;
    hsize_t chunk_length = 0;           ///< in numbers; a dataset that is not chunked counts as one chunk
    std::vector<H5Z_filter_t> filters;  ///< in the order in which they were applied

    std::size_t chunk_bytes() const { return chunk_length * type.bytes; }
};

inline Storage storage_of(const Node& dataset) {
    const Turn turn;
    const Id type = dataset.type();
    const Id layout(get(H5Dget_create_plist, dataset.id()));
    const bool is_real = H5Tget_class(*type) == H5T_FLOAT;
    Storage storage{.type = {.bytes = H5Tget_size(*type),
                             .is_real = is_real,
                             .is_signed = is_real || H5Tget_sign(*type) != H5T_SGN_NONE},
                    .chunked = H5Pget_layout(*layout) == H5D_CHUNKED,
                    .chunk_length = std::max<hsize_t>(dataset.size(), 1)};
    if (!storage.chunked) return storage;
    get(H5Pget_chunk, *layout, 1, &storage.chunk_length);
    storage.filters.resize(get(H5Pget_nfilters, *layout));
    for (unsigned i = 0; i < storage.filters.size(); ++i) {
        storage.filters[i] = H5Pget_filter2(*layout, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    }
    return storage;
}

/// Whether the numbers are of a type of this machine, in chunks that can be read without HDF5's help.
inline bool is_common(const Node& dataset, const Storage& storage) {
    constexpr std::size_t largest_chunk = 1 << 30;  // in bytes, since several are held at once
    const auto is_known = [](H5Z_filter_t filter) {
        return filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE || filter == lzf_filter;
    };
    const hid_t nearest_type = storage.type.visit([]<class Stored>(Stored) { return native_type<Stored>(); });
    if (attempt(H5Tequal, *dataset.type(), nearest_type) <= 0) return false;
    if (!storage.chunked) return true;
    const bool usable_size = storage.chunk_length > 0 && storage.chunk_bytes() <= largest_chunk;
    return usable_size && std::all_of(storage.filters.begin(), storage.filters.end(), is_known);
}

/// The size of what stands in the file before HDF5's own part.
inline hsize_t user_block_of(const Node& node) {
    const Turn turn;
    const Id file(H5Iget_file_id(node.id()));
    const Id creation(H5Fget_create_plist(*file));
    hsize_t bytes = 0;
    H5Pget_userblock(*creation, &bytes);
    return bytes;
}

/// Where each chunk starts in the file; none unless every one is known.
inline std::vector<haddr_t> chunk_addresses(const Node& dataset, const Storage& storage) {
    constexpr std::size_t most_chunks = 8192;  // looking one up walks the index of them all
    std::vector<haddr_t> addresses;
    if (!storage.chunked) {
        addresses.push_back(attempt(H5Dget_offset, dataset.id()));
    } else {
        const std::size_t n_chunks = ceil_div(dataset.size(), storage.chunk_length);
        if (n_chunks > most_chunks || user_block_of(dataset) > 0) return {};
        addresses.resize(n_chunks);
        for (std::size_t chunk = 0; chunk < n_chunks; ++chunk) {
            const hsize_t start = chunk * storage.chunk_length;
            unsigned filter_mask = 0;
            hsize_t bytes = 0;
            get(H5Dget_chunk_info_by_coord, dataset.id(), &start, &filter_mask, &addresses[chunk], &bytes);
        }
    }
    if (std::count(addresses.begin(), addresses.end(), HADDR_UNDEF) > 0) return {};
    return addresses;
}

}  // namespace limpid::io::h5::detail
