#pragma once

// Whole datasets and attributes, read into memory.

#include <cstddef>
#include <cstring>
#include <memory_resource>
#include <string>
#include <vector>

#include <limpid/core/memory.hpp>
#include <limpid/dataset/table.hpp>
#include <limpid/io/hdf5/node.hpp>

namespace limpid::io::h5 {

/// Refuses a dataset that claims more than its file could hold; deflate shrinks data at most 1,032-fold.
inline void check_claim(const Node& node) {
    if (!node.is_dataset()) return;
    const double claimed = static_cast<double>(node.size()) * static_cast<double>(attempt(H5Tget_size, *node.type()));
    hsize_t file_size = 0;
    get(H5Fget_filesize, *Id(get(H5Iget_file_id, node.id())), &file_size);
    detail::require(claimed <= 1e6 + 1100 * static_cast<double>(file_size), shown(node.path()), " claims ", node.size(),
                    " entries, more than the file can hold: ", damaged);
}

namespace detail {

/// Reads everything as `type`, or only one field of a compound.
inline void read_as(const Node& node, hid_t type, const std::string& field, void* out, hid_t transfer = H5P_DEFAULT) {
    Id record;
    if (!field.empty()) {
        record = Id(get(H5Tcreate, H5T_COMPOUND, attempt(H5Tget_size, type)));
        get(H5Tinsert, *record, field.c_str(), 0, type);
        type = *record;
    }
    const herr_t status = node.is_attribute() ? attempt(H5Aread, node.id(), type, out)
                                              : attempt(H5Dread, node.id(), type, H5S_ALL, H5S_ALL, transfer, out);
    require(status >= 0, shown(node.path()), " cannot be read: it has an unknown type or compression, or ", damaged);
}

inline Strings read_strings(const Node& node, const Id& type, const std::string& field) {
    const std::size_t n = node.size(), width = attempt(H5Tget_size, *type);
    Strings strings;
    if (n == 0) return strings;
    if (get(H5Tis_variable_str, *type) == 0) {
        std::vector<char> text(n * width);
        read_as(node, *type, field, text.data());
        for (std::size_t i = 0; i < n; ++i) strings.push_back({&text[i * width], strnlen(&text[i * width], width)});
        return strings;
    }
    std::pmr::monotonic_buffer_resource pool;
    const Turn turn;
    const Id transfer(H5Pcreate(H5P_DATASET_XFER));
    const auto allocate = +[](std::size_t size, void* from) -> void* {
        return size > (1U << 30) ? nullptr : static_cast<std::pmr::memory_resource*>(from)->allocate(size, 1);
    };
    H5Pset_vlen_mem_manager(
        *transfer, allocate, &pool, +[](void*, void*) {}, nullptr);
    std::vector<char*> items(n);
    read_as(node, *type, field, items.data(), *transfer);
    for (char* item : items) {
        strings.push_back(item == nullptr ? "" : item);
        if (node.is_attribute()) H5free_memory(item);
    }
    return strings;
}

}  // namespace detail

template <class T>
std::vector<T> read_numbers(const Node& node, const std::string& field = "", hid_t type = native_type<T>()) {
    check_claim(node);
    std::vector<T> numbers(node.size());
    if (!numbers.empty()) detail::read_as(node, type, field, numbers.data());
    return numbers;
}

/// The names of a compound dataset's fields; none for other types.
inline std::vector<std::string> fields(const Node& node) {
    const Id type = node.type();
    std::vector<std::string> names;
    for (int i = 0; get(H5Tget_class, *type) == H5T_COMPOUND && i < get(H5Tget_nmembers, *type); ++i) {
        char* name = attempt(H5Tget_member_name, *type, i);
        detail::require(name != nullptr, damaged);
        names.emplace_back(name);
        attempt(H5free_memory, name);
    }
    return names;
}

inline Values read_values(const Node& node, const std::string& field = "") {
    check_claim(node);
    Id type = node.type();
    if (!field.empty()) type = Id(get(H5Tget_member_type, *type, get(H5Tget_member_index, *type, field.c_str())));
    const auto kind = get(H5Tget_class, *type);
    const std::size_t width = attempt(H5Tget_size, *type);
    if (kind == H5T_STRING) return detail::read_strings(node, type, field);
    if (kind == H5T_ENUM && width == 1) return read_numbers<std::uint8_t>(node, field, *type);
    if (kind == H5T_INTEGER) return read_numbers<std::int64_t>(node, field);
    detail::require(kind == H5T_FLOAT, shown(node.path()), " holds neither numbers nor text; drop it from the file");
    return width <= 4 ? Values(read_numbers<float>(node, field)) : Values(read_numbers<double>(node, field));
}

/// Numbers are printed.
inline Strings read_strings(const Node& node) {
    Column column{"", read_values(node)};
    if (auto* strings = std::get_if<Strings>(&column.values)) return std::move(*strings);
    Strings printed;
    for (std::size_t i = 0; i < column.size(); ++i) printed.push_back(column.text(i));
    return printed;
}

/// Empty if there is no such attribute.
inline std::string text_attribute(const Node& node, const char* name) {
    const Strings strings = node.has_attribute(name) ? read_strings(node.attribute(name)) : Strings();
    return strings.empty() ? "" : std::string(strings[0]);
}

}  // namespace limpid::io::h5
