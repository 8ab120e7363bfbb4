#pragma once

// HDF5's C library behind one lock, with exceptions in place of its printed error stack.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>
extern "C" {
#include <lzf.h>
}

#include <limpid/core/error.hpp>
#include <limpid/dataset/strings.hpp>

namespace limpid::io::h5 {

inline constexpr H5Z_filter_t lzf_filter = 32000;
inline constexpr const char* damaged = "the file is damaged or cut short; copy or download it again";

/// While one lives, this thread alone is in HDF5, and HDF5 prints nothing.
class Turn {
public:
    Turn() : lock_(mutex()) {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    ~Turn() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

private:
    static std::recursive_mutex& mutex() {
        static std::recursive_mutex one;
        return one;
    }
    std::lock_guard<std::recursive_mutex> lock_;
    H5E_auto2_t printer_ = nullptr;
    void* printer_data_ = nullptr;
};

template <class Function, class... Arguments>
auto attempt(Function function, Arguments... arguments) {
    const Turn turn;
    return function(arguments...);
}

/// A call that only a damaged file can fail.
template <class Function, class... Arguments>
auto get(Function function, Arguments... arguments) {
    const auto result = attempt(function, arguments...);
    detail::require(static_cast<std::int64_t>(result) >= 0, damaged);
    return result;
}

/// Owns any HDF5 identifier. Copies share it.
class Id {
public:
    explicit Id(hid_t id = -1) : id_(id) {}
    Id(const Id& other) : id_(other.id_) {
        if (id_ >= 0) attempt(H5Iinc_ref, id_);
    }
    Id(Id&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
    Id& operator=(Id other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Id() {
        if (id_ >= 0) attempt(H5Idec_ref, id_);
    }
    hid_t operator*() const { return id_; }
    hid_t release() { return std::exchange(id_, -1); }

private:
    hid_t id_;
};

template <class T>
hid_t native_type() {
    const Turn turn;
    if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
    if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
    if constexpr (sizeof(T) == 1) return std::is_signed_v<T> ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    if constexpr (sizeof(T) == 2) return std::is_signed_v<T> ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    if constexpr (sizeof(T) == 4) return std::is_signed_v<T> ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    return std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

/// A group, a dataset or an attribute.
class Node {
public:
    explicit Node(Id id = Id(), std::string path = "") : id_(std::move(id)), path_(std::move(path)) {}

    hid_t id() const { return *id_; }
    const std::string& path() const { return path_; }
    bool is_dataset() const { return attempt(H5Iget_type, id()) == H5I_DATASET; }
    bool is_attribute() const { return attempt(H5Iget_type, id()) == H5I_ATTR; }

    bool has(const std::string& name) const {
        return !is_dataset() && attempt(H5Lexists, id(), name.c_str(), H5P_DEFAULT) > 0;
    }
    bool has_attribute(const char* name) const { return attempt(H5Aexists, id(), name) > 0; }

    Node operator[](const std::string& name) const {
        detail::require(has(name), shown(path_ + "/" + name),
                        " is missing from it; write the file again with the tool that made it");
        return Node(Id(get(H5Oopen, id(), name.c_str(), H5P_DEFAULT)), path_ + "/" + name);
    }

    Node attribute(const char* name) const {
        detail::require(has_attribute(name), shown(path_), " lacks the attribute '", name,
                        "'; write the file again with the tool that made it");
        return Node(Id(get(H5Aopen, id(), name, H5P_DEFAULT)), path_ + "@" + name);
    }

    /// In order of name.
    std::vector<std::string> children() const {
        std::vector<std::string> names;
        if (is_dataset()) return names;
        const auto add = +[](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
            return 0;
        };
        get(H5Literate, id(), H5_INDEX_NAME, H5_ITER_INC, static_cast<hsize_t*>(nullptr), add, &names);
        return names;
    }

    Id type() const { return Id(get(is_attribute() ? H5Aget_type : H5Dget_type, id())); }
    Id space() const { return Id(get(is_attribute() ? H5Aget_space : H5Dget_space, id())); }
    std::size_t size() const { return get(H5Sget_simple_extent_npoints, *space()); }
    std::vector<hsize_t> shape() const {
        const Id extent = space();
        std::vector<hsize_t> dimensions(get(H5Sget_simple_extent_ndims, *extent));
        get(H5Sget_simple_extent_dims, *extent, dimensions.data(), nullptr);
        return dimensions;
    }

private:
    Id id_;
    std::string path_;
};

/// The rectangle of a dataset from `start`, and the shape in memory to match.
struct Slab {
    Id file, memory;
    Slab(const Node& dataset, const std::vector<hsize_t>& start, const std::vector<hsize_t>& extent)
        : file(dataset.space()),
          memory(get(H5Screate_simple, static_cast<int>(extent.size()), extent.data(), nullptr)) {
        get(H5Sselect_hyperslab, *file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
    }
};

/// h5py's LZF filter, for reading. Its third setting is the size of a chunk, which strings of variable length lack.
inline std::size_t decode_lzf(unsigned, std::size_t n_settings, const unsigned* settings, std::size_t size,
                              std::size_t* capacity, void** buffer) {
    const std::size_t most = std::min<std::size_t>(100 * size, 1U << 31);  // LZF shrinks data at most 88-fold
    for (std::size_t room = n_settings >= 3 && settings[2] > 0 ? settings[2] : 4 * size + 1;; room *= 2) {
        room = std::min(room, most);
        void* out = H5allocate_memory(room, false);
        if (out == nullptr) return 0;
        const std::size_t decoded =
            lzf_decompress(*buffer, static_cast<unsigned>(size), out, static_cast<unsigned>(room));
        H5free_memory(decoded > 0 ? std::exchange(*buffer, out) : out);
        if (decoded > 0) *capacity = room;
        if (decoded > 0 || room == most) return decoded;
    }
}

/// Without file locks, which many cluster file systems lack, and which a rename into place makes needless.
inline Id file_access() {
    const Turn turn;
    Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(*access, false, true);
    return access;
}

inline Node open(const std::filesystem::path& file) {
    const Turn turn;
    if (H5Zfilter_avail(lzf_filter) <= 0) {
        const H5Z_class2_t filter{H5Z_CLASS_T_VERS, lzf_filter, 0, 1, "lzf", nullptr, nullptr, decode_lzf};
        H5Zregister(&filter);
    }
    return Node(Id(get(H5Fopen, file.c_str(), H5F_ACC_RDONLY, *file_access())));
}

inline bool has_path(const Node& root, const std::string& path) {
    const std::size_t slash = path.find('/');
    return slash == std::string::npos ? root.has(path) : root.has(path.substr(0, slash)) && root.has(path);
}

}  // namespace limpid::io::h5
