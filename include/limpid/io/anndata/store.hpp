#pragma once

// An AnnData is a tree of named elements, in an h5ad file or in a host's memory. The headers of this folder hold the
// rules by which one is read and a result is made. A store knows only how its own elements are held.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/io/read_options.hpp>
#include <limpid/io/stored_matrix.hpp>

namespace limpid::io {

/// The extent of each dimension of an element, rows first.
using Extent = std::vector<std::size_t>;

/// One source's element, or something within it.
struct Part {
    const Source* source;
    std::string path;
    std::string field = {};              ///< as in Element
    std::vector<std::string> keys = {};  ///< that lead on from `path` through dicts. One may have a slash in it

    /// The element, from the root of its source.
    template <class Node>
    Node within(const Node& root) const {
        Node node = root[path];
        for (const std::string& key : keys) node = node[key];
        return node;
    }
};

/// One source's matrix, and the place in the whole of each of its rows and columns, or no_column.
struct PlacedPart {
    Part part;
    std::span<const std::uint32_t> rows;
    std::span<const std::uint32_t> columns;
    bool transposed = false;  ///< whether it is stored with its columns in rows

    /// Its entries that have a place, zeros included.
    std::size_t area() const {
        const auto n_kept = [](std::span<const std::uint32_t> places) {
            return places.size() - std::ranges::count(places, no_column);
        };
        return n_kept(rows) * n_kept(columns);
    }
};

/// A matrix that is to be put together. It has zeros where no part has a value, and no two parts have a row of it.
struct WholeMatrix {
    std::vector<PlacedPart> parts;
    Extent shape;
    bool mostly_gaps = false;  ///< then it is best sparse, even if its parts are dense
};

/// An element. Its children are found by name, or by a path such as uns/limpid.
template <class Node>
concept AnnDataNode = requires(const Node& node, const std::string& path) {
    { node.has(path) } -> std::same_as<bool>;
    { node[path] } -> std::same_as<Node>;
    { node.children() } -> std::same_as<std::vector<std::string>>;
};

/// Writes further columns into a data frame, and returns their names.
template <class Node>
using MoreColumns = std::function<Strings(const Node& frame)>;

// clang-format off
/// What reading asks of a store. A fault of the input is an InputError, and its message ends in `damaged` if the input
/// contradicts itself.
template <class Store, class Node = typename Store::Node>
concept AnnDataReader = AnnDataNode<Node> &&
    requires(const Store& store, const Node& node, const Path& file, const ReadOptions& options, Dataset& data) {
    { Store::damaged } -> std::convertible_to<const char*>;
    { store.matrix(node, file, options) } -> std::same_as<StoredMatrix>;
    { store.table(node, node) } -> std::same_as<Table>;                // of a root's data frame: the columns that fit
    { store.column_names(node) } -> std::same_as<Strings>;             // of a data frame: all
    { store.fields(node) } -> std::same_as<std::vector<std::string>>;  // of one array that holds several elements
    { store.strings(node) } -> std::same_as<Strings>;
    { store.integers(node) } -> std::same_as<std::vector<std::int64_t>>;
    { store.bytes(node) } -> std::same_as<std::vector<std::uint8_t>>;
    store.add_obsm(node, data);                                        // the root's arrays and data frames that fit
};

/// What carrying asks of a store about the inputs' other elements. Each answer is empty for an element of another kind.
template <class Store, class Node = typename Store::Node>
concept AnnDataSources = AnnDataReader<Store> &&
    requires(const Store& store, const Source& source, const Node& node, const std::string& name) {
    { store.open(source) } -> std::same_as<Node>;
    { store.column(node, name, name) } -> std::same_as<std::optional<Column>>;  // under a name; of a field, if given
    { store.obs_column(node, name) } -> std::same_as<std::optional<Column>>;    // of a root that has it
    { store.whole_table(node) } -> std::same_as<std::optional<Table>>;
    { store.matrix_shape(node) } -> std::same_as<std::optional<Extent>>;
    { store.text(node) } -> std::same_as<std::optional<std::string>>;
    { store.is_dict(node) } -> std::same_as<bool>;
    { store.digest(node) } -> std::same_as<std::uint64_t>;  // equal for elements that say the same
    store.check_nesting(node);                              // refuses a dict that holds itself
};

/// What writing asks of a store. Each function puts an element of that `name` into the node.
template <class Store, class Node = typename Store::Node>
concept AnnDataStore = AnnDataSources<Store> &&
    requires(const Store& store, const Node& node, const std::string& name, const Part& part, const Dataset& data,
             const Column& column, const DenseLayer& layer, const WholeMatrix& whole, const ProgressCallback& progress,
             const MoreColumns<Node>& more, const Json& object) {
    { store.storable(name) } -> std::same_as<std::string>;  // the nearest name that an element can have
    { store.can_hold_more(node) } -> std::same_as<bool>;    // of an element that was written
    { store.make_dict(node, name) } -> std::same_as<Node>;
    { store.make_raw(node) } -> std::same_as<Node>;
    store.remove(node, name);
    store.write_column(node, name, column);
    store.write_table(node, name, data.obs, data.obs.index, more);
    store.write_counts(node, name, data.counts, progress);
    store.write_dense(node, name, layer, whole.shape, progress);
    store.write_json(node, object);                         // each member that is not null
    store.write_matrix(node, name, whole, progress);
    store.copy(node, name, node);                           // of an element that has rows
    store.copy_entry(node, name, part);                     // of one of uns, but for a dict
};
// clang-format on

/// Returns `use(node)` of a part. Any complaint names its source.
template <AnnDataSources Store, class Use>
auto read_part(const Store& store, const Part& part, const Use& use) {
    return naming(part.source->file, [&] { return use(part.within(store.open(*part.source))); });
}

/// Whether the `index` that a table is written with is its column of the index's name.
inline bool is_a_column(const Strings& index, const Table& table) {
    const Column* namesake = table.find(table.index_name);
    return namesake != nullptr && namesake->holds<Strings>() && !namesake->codes && strings_of(*namesake) == index &&
           storable(namesake->name) == namesake->name;
}

/// anndata lets an index have the name of a column only if it is that column.
inline std::string name_of_index(const Table& table, const Strings& index) {
    return table.find(table.index_name) == nullptr || is_a_column(index, table) ? table.index_name : "_index";
}

/// Whether a child or a grandchild, such as uns/limpid, exists.
template <AnnDataNode Node>
bool has_path(const Node& root, const std::string& path) {
    return root.has(path.substr(0, path.find('/'))) && root.has(path);
}

/// The names of the children of a node that need not exist.
template <AnnDataNode Node>
std::vector<std::string> children_if_any(const Node& parent, const std::string& name) {
    return parent.has(name) ? parent[name].children() : std::vector<std::string>();
}

}  // namespace limpid::io
