#pragma once

// Finding one's way about an HDF5 file.

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/strings.hpp>
#include <limpid/io/hdf5/library.hpp>

namespace limpid::io::h5 {

/// The extent of each dimension; none for a scalar.
using Shape = std::vector<hsize_t>;

/// A group, a dataset or an attribute. The file stays open while any of its nodes lives.
class Node {
public:
    explicit Node(Id id = Id(), std::string path = "") : id_(std::move(id)), path_(std::move(path)) {}

    hid_t id() const { return *id_; }
    /// Where it is, for messages; empty for the root.
    const std::string& path() const { return path_; }
    bool is_dataset() const { return attempt(H5Iget_type, id()) == H5I_DATASET; }
    bool is_attribute() const { return attempt(H5Iget_type, id()) == H5I_ATTR; }

    /// Whether it is a group with that child.
    bool has(const std::string& name) const {
        return !is_dataset() && attempt(H5Lexists, id(), name.c_str(), H5P_DEFAULT) > 0;
    }

    /// A child, which must exist.
    Node operator[](const std::string& name) const {
        std::string path = fmt::format("{}/{}", path_, name);
        detail::expect(has(name), "{} is missing from it; write the file again with the tool that made it",
                       shown(path));
        check_link(name, path);
        Id child(get(H5Oopen, id(), name.c_str(), H5P_DEFAULT));
        const bool is_type = attempt(H5Iget_type, *child) == H5I_DATATYPE;
        if (is_type) throw Unreadable(fmt::format("{} is the name of a type, and holds no values", shown(path)));
        return Node(std::move(child), std::move(path));
    }

    /// The names of its children, in order; none for a dataset.
    std::vector<std::string> children() const {
        std::vector<std::string> names;
        if (is_dataset()) return names;
        const auto add_name = +[](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
            return 0;
        };
        get(H5Literate, id(), H5_INDEX_NAME, H5_ITER_INC, static_cast<hsize_t*>(nullptr), add_name, &names);
        return names;
    }

    bool has_attribute(const char* name) const { return get(H5Aexists, id(), name) > 0; }

    /// In order.
    std::vector<std::string> attribute_names() const {
        std::vector<std::string> names;
        const auto add_name = +[](hid_t, const char* name, const H5A_info_t*, void* list) -> herr_t {
            static_cast<std::vector<std::string>*>(list)->emplace_back(name);
            return 0;
        };
        get(H5Aiterate2, id(), H5_INDEX_NAME, H5_ITER_INC, static_cast<hsize_t*>(nullptr), add_name, &names);
        return names;
    }

    /// An attribute, which must exist.
    Node attribute(const char* name) const {
        detail::expect(has_attribute(name),
                       "{} lacks the attribute '{}'; write the file again with the tool that made it", shown(path_),
                       name);
        return Node(Id(get(H5Aopen, id(), name, H5P_DEFAULT)), fmt::format("{}@{}", path_, name));
    }

    /// Of a dataset or an attribute, as are the three below.
    Id type() const { return Id(get(is_attribute() ? H5Aget_type : H5Dget_type, id())); }
    Id space() const { return Id(get(is_attribute() ? H5Aget_space : H5Dget_space, id())); }
    /// The number of elements.
    std::size_t size() const { return get(H5Sget_simple_extent_npoints, *space()); }
    Shape shape() const {
        const Id extent = space();
        Shape dimensions(get(H5Sget_simple_extent_ndims, *extent));
        get(H5Sget_simple_extent_dims, *extent, dimensions.data(), nullptr);
        return dimensions;
    }

    /// The file and the element that a child names, which must be an external link.
    std::pair<std::string, std::string> external_link(const std::string& name) const {
        const std::string value = link_value(name);
        const char* file = nullptr;
        const char* element = nullptr;
        get(H5Lunpack_elink_val, value.data(), value.size(), nullptr, &file, &element);
        return {file, element};
    }

private:
    std::string link_value(const std::string& name) const {
        H5L_info_t link{};
        get(H5Lget_info, id(), name.c_str(), &link, H5P_DEFAULT);
        std::string value(link.u.val_size, '\0');
        get(H5Lget_val, id(), name.c_str(), value.data(), value.size(), H5P_DEFAULT);
        return value;
    }

    /// Refuses a child that is only the name of another element, if that is not there.
    void check_link(const std::string& name, const std::string& path) const {
        H5L_info_t link{};
        get(H5Lget_info, id(), name.c_str(), &link, H5P_DEFAULT);
        if (link.type == H5L_TYPE_HARD || attempt(H5Oexists_by_name, id(), name.c_str(), H5P_DEFAULT) > 0) return;
        if (link.type == H5L_TYPE_SOFT) {
            throw Unreadable(fmt::format("{} is a link to {}, which the file lacks; write the file again", shown(path),
                                         shown(link_value(name).c_str())));
        }
        const auto [file, element] = external_link(name);
        throw Unreadable(fmt::format("{} is a link to {} in the file {}, which cannot be opened; put that beside it",
                                     shown(path), shown(element), shown(file)));
    }

    Id id_;
    std::string path_;
};

/// A rectangle of a dataset, as H5Dread and H5Dwrite take it.
struct Slab {
    Id in_file;
    Id in_memory;

    Slab(const Node& dataset, const Shape& start, const Shape& extent)
        : in_file(dataset.space()),
          in_memory(get(H5Screate_simple, static_cast<int>(extent.size()), extent.data(), nullptr)) {
        get(H5Sselect_hyperslab, *in_file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
    }
};

/// Access without file locks, which many cluster file systems lack, and which a rename into place makes needless.
inline Id file_access() {
    const Turn turn;
    Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(*access, /*use_file_locking=*/false, /*ignore_when_disabled=*/true);
    return access;
}

}  // namespace limpid::io::h5
