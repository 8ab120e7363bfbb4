#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/output.hpp>

namespace limpid::io::h5 {

using Shape = std::vector<hsize_t>;

/// A call that only the disk can fail.
template <class Function, class... Arguments>
auto put(Function function, Arguments... arguments) {
    const auto result = attempt(function, arguments...);
    if (result < 0) throw WriteError();
    return result;
}

/// Creates a file, lets `fill(root)` write it, and closes it, which is when a full disk may show.
template <class Fill>
void write_file(const Path& path, const Fill& fill) {
    const Id access = file_access();
    put(H5Pset_cache, *access, 0, 0, 0, 1.0);  // whole runs go straight to the file
    Id file(put(H5Fcreate, path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
    fill(Node(Id(put(H5Gopen2, *file, "/", H5P_DEFAULT))));
    put(H5Fflush, *file, H5F_SCOPE_LOCAL);
    put(H5Fclose, file.release());
}

inline Node create_group(const Node& parent, const std::string& name) {
    return Node(Id(put(H5Gcreate2, parent.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)), name);
}

/// An empty shape makes a scalar.
inline Id create_space(const Shape& shape, const hsize_t* most = nullptr) {
    return Id(shape.empty() ? put(H5Screate, H5S_SCALAR)
                            : put(H5Screate_simple, static_cast<int>(shape.size()), shape.data(), most));
}

/// With a `chunk`, the dataset has one dimension and can grow.
inline Node create_dataset(const Node& parent, const std::string& name, hid_t type, const Shape& shape,
                           hsize_t chunk = 0) {
    const Turn turn;
    const Id layout(put(H5Pcreate, H5P_DATASET_CREATE));
    const hsize_t unlimited = H5S_UNLIMITED;
    put(H5Pset_obj_track_times, *layout, false);
    if (H5Tget_class(type) != H5T_STRING) put(H5Pset_fill_time, *layout, H5D_FILL_TIME_NEVER);
    if (chunk > 0) put(H5Pset_chunk, *layout, 1, &chunk);
    const Id space = create_space(shape, chunk > 0 ? &unlimited : nullptr);
    return Node(Id(put(H5Dcreate2, parent.id(), name.c_str(), type, *space, H5P_DEFAULT, *layout, H5P_DEFAULT)), name);
}

enum class As { dataset, attribute };

inline Node write_raw(const Node& parent, const std::string& name, hid_t type, const Shape& shape, const void* data,
                      As as) {
    const bool any = std::count(shape.begin(), shape.end(), 0) == 0;
    if (as == As::dataset) {
        Node dataset = create_dataset(parent, name, type, shape);
        if (any) put(H5Dwrite, dataset.id(), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
        return dataset;
    }
    Node attribute(
        Id(put(H5Acreate2, parent.id(), name.c_str(), type, *create_space(shape), H5P_DEFAULT, H5P_DEFAULT)));
    if (any) put(H5Awrite, attribute.id(), type, data);
    return attribute;
}

/// Strings are UTF-8 of variable length, and flags the enum that h5py reads as booleans.
inline Node write_values(const Node& parent, const std::string& name, const Values& values, const Shape& shape,
                         As as = As::dataset) {
    const Turn turn;
    const auto write = [&]<class List>(const List& list) {
        if constexpr (std::is_same_v<List, Strings>) {
            const Id type(put(H5Tcopy, H5T_C_S1));
            put(H5Tset_size, *type, H5T_VARIABLE);
            put(H5Tset_cset, *type, H5T_CSET_UTF8);
            std::vector<const char*> pointers(list.size());
            for (std::size_t i = 0; i < list.size(); ++i) pointers[i] = list.c_str(i);
            return write_raw(parent, name, *type, shape, pointers.data(), as);
        } else if constexpr (std::is_same_v<List, Flags>) {
            const Id type(put(H5Tenum_create, H5T_NATIVE_INT8));
            for (const std::int8_t flag : {0, 1}) put(H5Tenum_insert, *type, flag != 0 ? "TRUE" : "FALSE", &flag);
            return write_raw(parent, name, *type, shape, list.data(), as);
        } else {
            return write_raw(parent, name, native_type<typename List::value_type>(), shape, list.data(), as);
        }
    };
    return std::visit(write, values);
}

inline void write_text_attribute(const Node& node, const std::string& name, std::string_view text) {
    write_values(node, name, Strings{text}, {}, As::attribute);
}

template <class T>
void write_slab(const Node& dataset, const Shape& start, const Shape& extent, const T* data) {
    const Slab slab(dataset, start, extent);
    put(H5Dwrite, dataset.id(), native_type<T>(), *slab.memory, *slab.file, H5P_DEFAULT, data);
}

/// Streams `data`, `indices` and `indptr` into a group. The last two have one type, as scipy needs: 32 bits if
/// `narrow` and the entries allow.
template <class Value>
void write_sparse(const Node& group, const AnyCounts& counts, bool narrow, const ProgressCallback& progress) {
    const std::size_t n = counts.n_cells(), block = std::clamp<std::size_t>(n / 64, 32, 512);
    double expected = 0;
    for (std::size_t probe = 0; probe < std::min<std::size_t>(n, 64); ++probe) {
        const std::size_t cell = probe * n / std::min<std::size_t>(n, 64);
        expected += static_cast<double>(counts.block(cell, cell + 1).genes(0).size() * n) / std::min<double>(n, 64);
    }
    narrow &= expected < INT32_MAX;
    const hid_t index_type = narrow ? native_type<std::int32_t>() : native_type<std::int64_t>();
    const auto chunk = static_cast<hsize_t>(std::clamp(expected / 64, 4096.0, 0x1p23));
    const Node values = create_dataset(group, "data", native_type<Value>(), {0}, chunk);
    const Node indices = create_dataset(group, "indices", index_type, {0}, chunk);
    std::vector<std::uint64_t> offsets{0};
    struct TooMany {};
    const auto append = [&](const AnyCounts::Block& made) {
        const hsize_t start = offsets.back();
        for (std::size_t i = 0; i < made.cells.n_cells(); ++i) offsets.push_back(offsets.back() + made.genes(i).size());
        const hsize_t end = offsets.back();
        if (narrow && end > INT32_MAX) throw TooMany();
        if (end == start) return;
        put(H5Dset_extent, values.id(), &end);
        put(H5Dset_extent, indices.id(), &end);
        write_slab(values, {start}, {end - start}, made.counts(0).data());
        write_slab(indices, {start}, {end - start}, reinterpret_cast<const std::int32_t*>(made.genes(0).data()));
    };
    try {
        detail::stream_blocks(
            n, block, [&](std::size_t first, std::size_t last) { return counts.block(first, last); }, append,
            [&](std::size_t done) {
                detail::notify(progress, {"writing", done, n});
            });
    } catch (const TooMany&) {
        for (const char* name : {"data", "indices"}) put(H5Ldelete, group.id(), name, H5P_DEFAULT);
        return write_sparse<Value>(group, counts, false, progress);
    }
    write_slab(create_dataset(group, "indptr", index_type, {n + 1}), {0}, {n + 1}, offsets.data());
}

}  // namespace limpid::io::h5
