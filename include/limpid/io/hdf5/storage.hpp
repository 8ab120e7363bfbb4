#pragma once

// How a dataset lies in its file: the type of its elements, its chunks and their filters.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <hdf5.h>

#include <limpid/core/parallel.hpp>
#include <limpid/io/hdf5/file_bytes.hpp>
#include <limpid/io/hdf5/filters.hpp>
#include <limpid/io/hdf5/node.hpp>

namespace limpid::io::h5::detail {

/// The type of the numbers in a file.
struct StoredType {
    std::size_t bytes = 0;
    bool is_real = false;
    bool is_signed = false;

    /// Whether its bytes may be taken for a T's.
    template <class T>
    bool is_like() const {
        return bytes == sizeof(T) && is_real == std::is_floating_point_v<T>;
    }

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

/// One step of what was done to each chunk.
struct Filter {
    H5Z_filter_t id = 0;
    std::string name = {};
    unsigned first_setting = 0;  ///< for shuffle, the width of an element

    bool is_ours() const { return id == H5Z_FILTER_SHUFFLE || decoder_of(id) != nullptr; }
};

struct Storage {
    StoredType type;
    bool is_simple = false;     ///< its elements are numbers, flags or strings; else `type` gives only their size
    bool is_elsewhere = false;  ///< they lie in other files or datasets
    Shape chunk_shape = {};     ///< none if it is not chunked
    hsize_t chunk_length = 0;   ///< in elements; a dataset that is not chunked counts as one chunk
    std::vector<Filter> filters = {};  ///< in the order in which they were applied
    bool edges_are_plain = false;      ///< chunks that reach past its end went through no filter

    bool chunked() const { return !chunk_shape.empty(); }
    std::size_t chunk_bytes() const { return chunk_length * type.bytes; }

    /// Whether it has filters, and chunks.hpp can undo them in every chunk.
    bool has_our_filters() const {
        return !filters.empty() && !edges_are_plain && std::ranges::all_of(filters, &Filter::is_ours);
    }

    /// Whether chunks.hpp can also take the elements from those chunks.
    bool is_decodable() const { return has_our_filters() && is_simple && chunk_shape.size() <= 2; }
};

inline std::vector<Filter> filters_of(hid_t layout) {
    constexpr std::size_t longest_name = 64;
    std::vector<Filter> filters(get(H5Pget_nfilters, layout));
    for (unsigned i = 0; i < filters.size(); ++i) {
        std::array<char, longest_name> name = {};
        std::size_t n_settings = 1;
        filters[i].id = get(H5Pget_filter2, layout, i, nullptr, &n_settings, &filters[i].first_setting, name.size(),
                            name.data(), nullptr);
        filters[i].name = name.data();
    }
    return filters;
}

/// The size of an element in the node's file. HDF5 gives its size in memory, where pointers stand for references.
inline std::size_t stored_bytes(const Node& node, hid_t type) {
    const auto kind = get(H5Tget_class, type);
    std::size_t bytes = attempt(H5Tget_size, type);
    if (kind == H5T_VLEN || is_variable_string(type)) return reference_bytes(FileBytes(node));
    if (kind == H5T_ARRAY) {
        const Id item(get(H5Tget_super, type));
        return bytes / attempt(H5Tget_size, *item) * stored_bytes(node, *item);
    }
    const unsigned members = kind == H5T_COMPOUND ? get(H5Tget_nmembers, type) : 0;
    for (unsigned i = 0; i < members; ++i) {
        const Id member(get(H5Tget_member_type, type, i));
        bytes = bytes + stored_bytes(node, *member) - attempt(H5Tget_size, *member);
    }
    return bytes;
}

inline Storage storage_of(const Node& dataset) {
    const Turn turn;
    const Id type = dataset.type();
    const Id layout(get(H5Dget_create_plist, dataset.id()));
    const auto kind = get(H5Tget_class, *type);
    Storage storage{.type = {.bytes = stored_bytes(dataset, *type),
                             .is_real = kind == H5T_FLOAT,
                             .is_signed = kind != H5T_INTEGER || H5Tget_sign(*type) != H5T_SGN_NONE},
                    .is_simple = kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM || kind == H5T_STRING,
                    .is_elsewhere = H5Pget_layout(*layout) == H5D_VIRTUAL || H5Pget_external_count(*layout) > 0,
                    .chunk_length = std::max<hsize_t>(dataset.size(), 1)};
    if (H5Pget_layout(*layout) != H5D_CHUNKED) return storage;

    storage.chunk_shape.resize(dataset.shape().size());
    const int rank = static_cast<int>(storage.chunk_shape.size());
    check_sound(get(H5Pget_chunk, *layout, rank, storage.chunk_shape.data()) == rank);
    storage.chunk_length = 1;
    for (const hsize_t extent : storage.chunk_shape) storage.chunk_length *= extent;
    check_sound(storage.chunk_length > 0 &&
                storage.chunk_length <= UINT32_MAX / storage.type.bytes);  // as HDF5 demands
    storage.filters = filters_of(*layout);
    unsigned options = 0;
    get(H5Pget_chunk_opts, *layout, &options);
    storage.edges_are_plain = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
    return storage;
}

/// Whether the elements are numbers of a type of this machine.
inline bool is_native(const Node& dataset, const Storage& storage) {
    const hid_t nearest_type = storage.type.visit([]<class Stored>(Stored) { return native_type<Stored>(); });
    return attempt(H5Tequal, *dataset.type(), nearest_type) > 0;
}

/// Of a chunked dataset that takes some room.
inline hsize_t chunks_written(const Node& dataset) {
    hsize_t chunks = 0;
    get(H5Dget_num_chunks, dataset.id(), *dataset.space(), &chunks);
    check_sound(chunks > 0);
    return chunks;
}

/// Where each chunk of a dataset of one dimension starts in the file; none unless every one is known.
inline std::vector<haddr_t> chunk_addresses(const Node& dataset, const Storage& storage) {
    constexpr std::size_t most_chunks = 8192;            // looking one up walks the index of them all
    if (FileBytes(dataset).user_block() > 0) return {};  // versions of HDF5 differ in whether they count it
    std::vector<haddr_t> addresses;
    if (!storage.chunked()) {
        addresses.push_back(attempt(H5Dget_offset, dataset.id()));
    } else {
        const std::size_t n_chunks = ceil_div(dataset.size(), storage.chunk_length);
        if (n_chunks > most_chunks) return {};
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
