#pragma once

// Writing HDF5 files, their groups, datasets and attributes.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <hdf5.h>

#include <limpid/dataset/column.hpp>
#include <limpid/dataset/path.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/hdf5/number_types.hpp>
#include <limpid/io/output.hpp>

namespace limpid::io::h5 {

/// A call that writes. The disk is blamed only if the system refused something; else HDF5 has refused what it was
/// given.
template <class Function, class... Arguments>
auto put(Function function, Arguments... arguments) {
    const Turn turn;
    errno = 0;
    const auto result = function(arguments...);
    if (result >= 0) return result;
    if (errno == ENOMEM) throw std::bad_alloc();
    if (errno != 0) throw WriteError();
    const std::string account = detail::account_of_failure();
    throw InputError(fmt::format("HDF5 cannot store a part of the input: {}", account.substr(0, account.find('\n'))));
}

/// Creates a file, lets `fill(root)` write it, and closes it, which is when a full disk may show.
template <class Fill>
void write_file(const Path& path, const Fill& fill) {
    const Id access = file_access();
    Id file(put(H5Fcreate, path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
    fill(Node(Id(put(H5Gopen2, *file, "/", H5P_DEFAULT))));
    put(H5Fflush, *file, H5F_SCOPE_LOCAL);
    put(H5Fclose, file.release());
}

inline Node create_group(const Node& parent, const std::string& name) {
    return Node(Id(put(H5Gcreate2, parent.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)), name);
}

/// One whose attributes may pass 64 KiB, which HDF5 allows only where it tracks their order.
inline Node create_roomy_group(const Node& parent, const std::string& name) {
    const Turn turn;
    const Id creation(put(H5Pcreate, H5P_GROUP_CREATE));
    put(H5Pset_attr_creation_order, *creation, H5P_CRT_ORDER_TRACKED);
    put(H5Pset_obj_track_times, *creation, false);
    return Node(Id(put(H5Gcreate2, parent.id(), name.c_str(), H5P_DEFAULT, *creation, H5P_DEFAULT)), name);
}

namespace detail {

inline Id create_space(const Shape& shape) {
    if (shape.empty()) return Id(put(H5Screate, H5S_SCALAR));
    return Id(put(H5Screate_simple, static_cast<int>(shape.size()), shape.data(), nullptr));
}

/// Without times, so that one result gives one file, and without filling numbers that are about to be written.
inline Id create_layout(hid_t type) {
    const Turn turn;
    Id layout(put(H5Pcreate, H5P_DATASET_CREATE));
    put(H5Pset_obj_track_times, *layout, false);
    if (is_self_contained(type)) put(H5Pset_fill_time, *layout, H5D_FILL_TIME_NEVER);
    return layout;
}

/// The enum that h5py reads as booleans.
inline Id flag_type() {
    constexpr std::int8_t no = 0;
    constexpr std::int8_t yes = 1;
    Id type(put(H5Tenum_create, native_type<std::int8_t>()));
    put(H5Tenum_insert, *type, "FALSE", &no);
    put(H5Tenum_insert, *type, "TRUE", &yes);
    return type;
}

}  // namespace detail

/// A dataset to be filled by `write_slab`.
inline Node create_dataset(const Node& parent, const std::string& name, hid_t type, const Shape& shape) {
    const Id layout = detail::create_layout(type);
    const Id space = detail::create_space(shape);
    return Node(Id(put(H5Dcreate2, parent.id(), name.c_str(), type, *space, H5P_DEFAULT, *layout, H5P_DEFAULT)), name);
}

/// An empty dataset of one dimension behind the shuffle and gzip filters, to be filled by `append_chunk`.
inline Node create_deflated_dataset(const Node& parent, const std::string& name, hid_t type, hsize_t chunk_length) {
    const hsize_t length = 0;
    const hsize_t most = H5S_UNLIMITED;
    const Id layout = detail::create_layout(type);
    put(H5Pset_chunk, *layout, 1, &chunk_length);
    put(H5Pset_shuffle, *layout);
    put(H5Pset_deflate, *layout, 1);
    const Id space(put(H5Screate_simple, 1, &length, &most));
    return Node(Id(put(H5Dcreate2, parent.id(), name.c_str(), type, *space, H5P_DEFAULT, *layout, H5P_DEFAULT)), name);
}

/// Writes a rectangle of a dataset from values of `type`, converting to the dataset's own.
inline void write_slab_as(const Node& dataset, const Slab& slab, hid_t type, const void* data) {
    put(H5Dwrite, dataset.id(), type, *slab.in_memory, *slab.in_file, H5P_DEFAULT, data);
}

/// The same from numbers.
template <class T>
void write_slab(const Node& dataset, const Shape& start, const Shape& extent, const T* data) {
    write_slab_as(dataset, Slab(dataset, start, extent), native_type<T>(), data);
}

/// Adds a chunk that is already `encoded`, of which `length` elements count, to a dataset that ends at `start`.
inline void append_chunk(const Node& dataset, hsize_t start, hsize_t length, std::span<const char> encoded) {
    const hsize_t end = start + length;
    put(H5Dset_extent, dataset.id(), &end);
    put(H5Dwrite_chunk, dataset.id(), H5P_DEFAULT, /*filters skipped=*/0U, &start, encoded.size(), encoded.data());
}

/// Borrowed memory, and what HDF5 is to take it for.
struct Elements {
    const void* data;
    hid_t type;
    Shape shape;

    bool empty() const { return std::count(shape.begin(), shape.end(), 0) > 0; }
};

/// Writes a whole dataset, which has the elements' type unless it is to be `narrow`.
inline Node write_elements(const Node& parent, const std::string& name, const Elements& elements,
                           const std::optional<NumberType>& narrow = {}) {
    Node dataset = create_dataset(parent, name, narrow ? *type_for(*narrow) : elements.type, elements.shape);
    if (!elements.empty()) put(H5Dwrite, dataset.id(), elements.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements.data);
    return dataset;
}

namespace detail {

/// Each returns `use(elements)` for a list of its type.
template <class Use>
auto with_elements(const Strings& strings, const Shape& shape, const Use& use) {
    std::vector<const char*> pointers(strings.size());
    for (std::size_t i = 0; i < strings.size(); ++i) pointers[i] = strings.c_str(i);
    const Id type = variable_string_type();
    return use(Elements{pointers.data(), *type, shape});
}

template <class Use>
auto with_elements(const Flags& flags, const Shape& shape, const Use& use) {
    const Id type = flag_type();
    return use(Elements{flags.data(), *type, shape});
}

template <class Number, class Use>
auto with_elements(const std::vector<Number>& numbers, const Shape& shape, const Use& use) {
    return use(Elements{numbers.data(), native_type<Number>(), shape});
}

}  // namespace detail

/// Writes a dataset of numbers in their own type.
template <class T>
Node write_numbers(const Node& parent, const std::string& name, const std::vector<T>& numbers) {
    return write_elements(parent, name, {numbers.data(), native_type<T>(), {numbers.size()}});
}

/// Writes a column's values as a dataset.
inline Node write_values(const Node& parent, const std::string& name, const Values& values, const Shape& shape,
                         const std::optional<NumberType>& narrow = {}) {
    const auto write = [&](const Elements& elements) { return write_elements(parent, name, elements, narrow); };
    return std::visit([&](const auto& list) { return detail::with_elements(list, shape, write); }, values);
}

/// Writes them as an attribute, which is a scalar unless it is given a shape.
inline void write_attribute(const Node& node, const std::string& name, const Values& values, const Shape& shape = {}) {
    const auto write = [&](const Elements& elements) {
        const Id space = detail::create_space(shape);
        const Id attribute(put(H5Acreate2, node.id(), name.c_str(), elements.type, *space, H5P_DEFAULT, H5P_DEFAULT));
        if (!elements.empty()) put(H5Awrite, *attribute, elements.type, elements.data);
    };
    std::visit([&](const auto& list) { detail::with_elements(list, shape, write); }, values);
}

inline void write_text_attribute(const Node& node, const std::string& name, std::string_view text) {
    write_attribute(node, name, Strings{text});
}

}  // namespace limpid::io::h5
