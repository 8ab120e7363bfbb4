#pragma once

// What must hold of an element before HDF5 is trusted with it. HDF5 1.10 sizes its buffers by one field of a file and
// fills them by another, so the fields must agree. Inspecting may itself crash on a damaged file: see open.hpp.

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <limpid/core/buffer.hpp>
#include <limpid/io/hdf5/chunks.hpp>
#include <limpid/io/hdf5/file_bytes.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/hdf5/storage.hpp>
#include <limpid/io/hdf5/values.hpp>

namespace limpid::io::h5::detail {

/// A number's bits must lie within its bytes.
inline void inspect_number_type(hid_t type) {
    constexpr std::size_t widest = 16;  // bytes, as of a long double
    constexpr std::size_t bits_per_byte = 8;
    const std::size_t bytes = attempt(H5Tget_size, type);
    const std::size_t precision = attempt(H5Tget_precision, type);
    const std::size_t end = get(H5Tget_offset, type) + precision;
    check_sound(bytes <= widest && precision > 0 && end <= bits_per_byte * bytes);
    if (get(H5Tget_class, type) != H5T_FLOAT) return;
    std::size_t sign = 0;
    std::size_t exponent = 0;
    std::size_t exponent_bits = 0;
    std::size_t mantissa = 0;
    std::size_t mantissa_bits = 0;
    get(H5Tget_fields, type, &sign, &exponent, &exponent_bits, &mantissa, &mantissa_bits);
    check_sound(exponent_bits > 0 && mantissa_bits > 0);
    check_sound(sign < end && exponent + exponent_bits <= end && mantissa + mantissa_bits <= end);
}

/// The parts of a type must lie within it.
inline void inspect_type(hid_t type) {
    const auto kind = get(H5Tget_class, type);
    const std::size_t bytes = attempt(H5Tget_size, type);
    check_sound(bytes > 0);
    if (kind == H5T_INTEGER || kind == H5T_FLOAT) inspect_number_type(type);
    if (kind == H5T_ENUM || kind == H5T_ARRAY || kind == H5T_VLEN || is_variable_string(type)) {
        const Id base(get(H5Tget_super, type));
        inspect_type(*base);
        const std::size_t base_bytes = attempt(H5Tget_size, *base);
        if (kind != H5T_VLEN) check_sound(kind == H5T_STRING ? base_bytes == 1 : bytes % base_bytes == 0);
    }
    const unsigned members = kind == H5T_COMPOUND ? get(H5Tget_nmembers, type) : 0;
    for (unsigned i = 0; i < members; ++i) {
        const Id member(get(H5Tget_member_type, type, i));
        inspect_type(*member);
        check_sound(attempt(H5Tget_member_offset, type, i) + attempt(H5Tget_size, *member) <= bytes);
    }
}

/// Of a dataset or an attribute.
inline void inspect_shape(const Node& node) {
    const Shape shape = node.shape();
    Shape most(shape.size());
    get(H5Sget_simple_extent_dims, *node.space(), nullptr, most.data());
    for (std::size_t d = 0; d < shape.size(); ++d) check_sound(shape[d] <= most[d]);
}

/// What a dataset takes of its file must be what its elements need. Asking that walks the index of its chunks.
inline void inspect_storage(const Node& dataset) {
    const Storage storage = storage_of(dataset);
    const hsize_t taken = attempt(H5Dget_storage_size, dataset.id());
    if (storage.is_elsewhere || taken == 0 || dataset.size() == 0) return;
    const haddr_t offset = attempt(H5Dget_offset, dataset.id());
    check_sound(FileBytes(dataset).holds(offset == HADDR_UNDEF ? 0 : offset, taken));
    if (!storage.chunked()) {
        check_sound(dataset.size() <= taken / storage.type.bytes);
    } else if (storage.filters.empty()) {
        check_sound(taken == chunks_written(dataset) * storage.chunk_bytes());
    } else if (storage.has_our_filters() && !storage.is_decodable()) {
        // HDF5 will take the elements from these chunks without a look at their size, so one is measured.
        std::optional<EncodedChunk> first = fetch_chunk(dataset, storage, Shape(storage.chunk_shape.size(), 0));
        if (!first) return;
        Buffer<char> decoded(storage.chunk_bytes());
        undo_filters(storage, std::move(*first), decoded);
    }
}

/// Every string and list must be in the heap, since HDF5 itself reads those of an element that is copied. Lists, and
/// strings that lie deeper in a type, are rare and of many kinds, so HDF5 is also made to read them now.
inline void inspect_heap_items(const Node& node, const std::string& field) {
    const Id type = type_of(node, field);
    const bool is_string = is_variable_string(*type);
    const bool is_list = get(H5Tget_class, *type) == H5T_VLEN;
    if (is_string || is_list) {
        visit_in_heap(node, field, stored_bytes(node, *Id(get(H5Tget_super, *type))), [](std::string_view) {});
    }
    const std::size_t bytes = attempt(H5Tget_size, *type);
    if (is_string || node.size() == 0 || (!is_list && stored_bytes(node, *type) == bytes)) return;
    check_claim(node);
    Buffer<char> elements(node.size() * bytes, 0);
    read_as(node, *type, field, elements.data());
    get(H5Dvlen_reclaim, *type, *node.space(), H5P_DEFAULT, elements.data());
}

/// Of a dataset or an attribute. One that refers to other elements is never read.
inline void inspect_values(const Node& node) {
    const Id type = node.type();
    inspect_type(*type);
    inspect_shape(node);
    if (get(H5Tdetect_class, *type, H5T_REFERENCE) > 0) return;
    if (node.is_dataset()) {
        inspect_storage(node);
    } else {
        check_sound(node.size() <= attempt(H5Aget_storage_size, node.id()) / stored_bytes(node, *type));
    }
    const std::vector<std::string> names = fields(node);
    if (names.empty()) inspect_heap_items(node, "");
    for (const std::string& field : names) inspect_heap_items(node, field);
}

/// The paths of all groups and datasets below the root, or of another `kind` of link. Links are not followed.
inline std::vector<std::string> all_paths(const Node& root, H5L_type_t kind = H5L_TYPE_HARD) {
    using ByKind = std::map<H5L_type_t, std::vector<std::string>>;
    const auto add_path = +[](hid_t, const char* path, const H5L_info_t* link, void* lists) noexcept -> herr_t {
        (*static_cast<ByKind*>(lists))[link->type].emplace_back(path);
        return 0;
    };
    ByKind paths;
    get(H5Lvisit, root.id(), H5_INDEX_NAME, H5_ITER_INC, add_path, &paths);
    return std::move(paths[kind]);
}

/// A group or a dataset, with its attributes and without its children.
inline void inspect(const Node& node) {
    if (node.is_dataset()) inspect_values(node);
    for (const std::string& name : node.attribute_names()) inspect_values(node.attribute(name.c_str()));
}

}  // namespace limpid::io::h5::detail
