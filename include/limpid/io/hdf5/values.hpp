#pragma once

// Datasets and attributes, read into memory by HDF5 itself. Where a function takes a `field`, it reads only that field
// of a compound type, unless it is empty.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <optional>
#include <string>
#include <vector>

#include <hdf5.h>

#include <limpid/dataset/column.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/hdf5/node.hpp>

namespace limpid::io::h5 {

/// Refuses a dataset that claims more than its file could hold, before memory is taken for it.
inline void check_claim(const Node& node) {
    constexpr double most_growth = 1100;    // deflate shrinks data at most 1,032-fold
    constexpr double harmless_bytes = 1e6;  // a dataset that was never written takes no room at all
    if (!node.is_dataset()) return;
    const double claimed = static_cast<double>(node.size()) * static_cast<double>(attempt(H5Tget_size, *node.type()));
    hsize_t file_size = 0;
    get(H5Fget_filesize, *Id(get(H5Iget_file_id, node.id())), &file_size);
    detail::expect(claimed <= harmless_bytes + most_growth * static_cast<double>(file_size),
                   "{} claims {} entries, more than the file can hold: {}", shown(node.path()), node.size(), damaged);
}

/// The names of a compound dataset's fields; none for other types.
inline std::vector<std::string> fields(const Node& node) {
    const Id type = node.type();
    if (get(H5Tget_class, *type) != H5T_COMPOUND) return {};
    std::vector<std::string> names(get(H5Tget_nmembers, *type));
    for (unsigned i = 0; i < names.size(); ++i) {
        char* name = attempt(H5Tget_member_name, *type, i);
        check_sound(name != nullptr);
        names[i] = name;
        attempt(H5free_memory, name);
    }
    return names;
}

namespace detail {

/// The type in the file.
inline Id type_of(const Node& node, const std::string& field) {
    Id whole = node.type();
    if (field.empty()) return whole;
    return Id(get(H5Tget_member_type, *whole, get(H5Tget_member_index, *whole, field.c_str())));
}

inline void check_was_read(const Node& node, herr_t status) {
    expect(status >= 0, "{} cannot be read: it has an unknown type or compression, or {}", shown(node.path()), damaged);
}

/// Reads every element as `type`.
inline void read_as(const Node& node, hid_t type, const std::string& field, void* out, hid_t transfer = H5P_DEFAULT) {
    if (!field.empty()) {
        const Id only_that_field(get(H5Tcreate, H5T_COMPOUND, attempt(H5Tget_size, type)));
        get(H5Tinsert, *only_that_field, field.c_str(), 0, type);
        read_as(node, *only_that_field, "", out, transfer);
    } else if (node.is_attribute()) {
        check_was_read(node, attempt(H5Aread, node.id(), type, out));
    } else {
        check_was_read(node, attempt(H5Dread, node.id(), type, H5S_ALL, H5S_ALL, transfer, out));
    }
}

/// A string may fill its width with no NUL, even where the type promises one.
inline Strings read_fixed_strings(const Node& node, const Id& type, const std::string& field) {
    const std::size_t width = attempt(H5Tget_size, *type);
    const std::size_t n = node.size();
    std::vector<char> text(n * width);
    read_as(node, *type, field, text.data());
    Strings strings;
    for (std::size_t i = 0; i < n; ++i) {
        const char* start = &text[i * width];
        strings.push_back({start, strnlen(start, width)});
    }
    return strings;
}

inline void* allocate_string(std::size_t bytes, void* pool) {
    constexpr std::size_t longest = 1 << 30;  // only a damaged file asks for more
    return bytes > longest ? nullptr : static_cast<std::pmr::memory_resource*>(pool)->allocate(bytes, 1);
}

inline void leave_to_pool(void* /*string*/, void* /*pool*/) {}

/// HDF5 allocates each string. Those of a dataset come from a pool, but an attribute cannot be given one.
inline Strings read_variable_strings(const Node& node, const Id& type, const std::string& field) {
    std::pmr::monotonic_buffer_resource pool;
    const Turn turn;
    const Id transfer(H5Pcreate(H5P_DATASET_XFER));
    H5Pset_vlen_mem_manager(*transfer, allocate_string, &pool, leave_to_pool, nullptr);
    std::vector<char*> items(node.size());
    read_as(node, *type, field, items.data(), *transfer);
    const bool pooled = !node.is_attribute();
    Strings strings;
    for (char* item : items) {
        strings.push_back(item == nullptr ? "" : item);
        if (!pooled) H5free_memory(item);
    }
    return strings;
}

inline Strings read_text(const Node& node, const Id& type, const std::string& field) {
    if (node.size() == 0) return {};
    const bool variable = get(H5Tis_variable_str, *type) != 0;
    return variable ? read_variable_strings(node, type, field) : read_fixed_strings(node, type, field);
}

}  // namespace detail

/// Every element as a T, which HDF5 knows as `type`.
template <class T>
std::vector<T> read_numbers(const Node& node, const std::string& field = "", hid_t type = native_type<T>()) {
    check_claim(node);
    std::vector<T> numbers(node.size());
    if (!numbers.empty()) detail::read_as(node, type, field, numbers.data());
    return numbers;
}

/// A rectangle of a dataset, row after row.
template <class T>
void read_slab(const Node& dataset, const Shape& start, const Shape& extent, T* out) {
    const Slab slab(dataset, start, extent);
    detail::check_was_read(
        dataset, attempt(H5Dread, dataset.id(), native_type<T>(), *slab.in_memory, *slab.in_file, H5P_DEFAULT, out));
}

/// Every element, in the type of column that suits it. h5py stores booleans as an enum of one byte.
inline Values read_values(const Node& node, const std::string& field = "") {
    check_claim(node);
    const Id type = detail::type_of(node, field);
    const auto kind = get(H5Tget_class, *type);
    const std::size_t width = attempt(H5Tget_size, *type);
    if (kind == H5T_STRING) return detail::read_text(node, type, field);
    if (kind == H5T_ENUM && width == 1) return read_numbers<std::uint8_t>(node, field, *type);
    if (kind == H5T_INTEGER) return read_numbers<std::int64_t>(node, field);
    detail::expect(kind == H5T_FLOAT, "{} holds neither numbers nor text; drop it from the file", shown(node.path()));
    if (width <= sizeof(float)) return read_numbers<float>(node, field);
    return read_numbers<double>(node, field);
}

/// Every element as text; numbers are printed.
inline Strings read_strings(const Node& node) { return strings_of({.values = read_values(node)}); }

/// Empty if there is no such attribute.
inline std::string text_attribute(const Node& node, const char* name) {
    const Strings strings = node.has_attribute(name) ? read_strings(node.attribute(name)) : Strings();
    return strings.empty() ? "" : std::string(strings[0]);
}

/// The length of a compound's field that is an array of one dimension; nothing for any other field.
inline std::optional<std::size_t> array_length(const Node& node, const std::string& field) {
    const Id type = detail::type_of(node, field);
    if (attempt(H5Tget_array_ndims, *type) != 1) return std::nullopt;
    hsize_t length = 0;
    get(H5Tget_array_dims2, *type, &length);
    return length;
}

/// Such a field of every element, one array after another.
inline std::vector<double> read_array_field(const Node& node, const std::string& field, hsize_t length) {
    check_claim(node);
    std::vector<double> values(node.size() * length);
    const Id type(get(H5Tarray_create2, native_type<double>(), 1, &length));
    detail::read_as(node, *type, field, values.data());
    return values;
}

}  // namespace limpid::io::h5
