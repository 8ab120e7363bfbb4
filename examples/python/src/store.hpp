#pragma once

// AnnData objects as a store: see limpid/io/anndata/store.hpp. Each is a tree of dicts, which limpid/_tree.py makes.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/io/anndata/store.hpp>

#include "matrices.hpp"
#include "tables.hpp"

namespace python {

/// Returns a function of limpid/_tree.py of an element, as a `Value`.
template <class Value, class... Arguments>
Value ask(const char* function, const Shared& element, const Arguments&... arguments) {
    return with_gil([&] { return nb::cast<Value>(call("_tree", function, *element, arguments...)); });
}

/// It models io::AnnDataNode.
struct Node : Shared {
    using Shared::Shared;

    bool has(const std::string& path) const { return ask<bool>("has", *this, path); }
    std::vector<std::string> children() const { return ask<std::vector<std::string>>("children", *this); }
    Node operator[](const std::string& path) const {
        expect(has(path), "{} is missing from it", io::shown(path));
        return with_gil([&] { return Node(call("_tree", "child", **this, path)); });
    }

    /// Puts what `make()` returns into a dict. It is called with the GIL.
    template <class Make>
    void put(const std::string& name, const Make& make) const {
        with_gil([&] { (**this)[str_of(name)] = make(); });
    }
};

/// As anndata reads it from a file: a list is an array.
inline nb::object object_of(const io::Json& value) {
    if (value.is_binary()) return array_over<std::uint8_t, std::vector<std::uint8_t>>(value.get_binary());
    if (value.is_array()) return array_of({.values = io::json_values(value)});
    if (!value.is_object()) return object_of(io::Json::array({value})).attr("item")();
    nb::dict members;
    for (const auto& [key, member] : value.items()) {
        if (!member.is_null()) members[str_of(key)] = object_of(member);
    }
    return members;
}

/// It models io::AnnDataStore.
struct Store {
    using Node = python::Node;
    using Name = const std::string&;

    std::map<io::Path, Node> roots = {};  ///< the inputs, by what messages call them

    static constexpr const char* damaged = inconsistent;

    static io::StoredMatrix matrix(const Node& node, const io::Path& source, const io::ReadOptions&) {
        return stored_matrix(node, source);
    }
    static io::Table table(const Node&, const Node& frame) {
        return with_gil([&] { return table_from(call("_tables", "table_of", *frame)); });
    }
    static io::Strings column_names(const Node& frame) {
        return with_gil([&] { return strings_from(call("_tree", "children", *frame)); });
    }
    static std::vector<std::string> fields(const Node&) { return {}; }
    static io::Strings strings(const Node& node) {
        return with_gil([&] { return strings_from(call("_tree", "strings", *node)); });
    }
    static std::vector<std::int64_t> integers(const Node& node) {
        return with_gil([&] { return vector_of<std::int64_t>(call("_tree", "numbers", *node, "int64")); });
    }
    static std::vector<std::uint8_t> bytes(const Node& node) {
        return with_gil([&] { return vector_of<std::uint8_t>(call("_tree", "numbers", *node, "uint8")); });
    }
    static void add_obsm(const Node& root, io::Dataset& data) {
        const Node obsm = root["obsm"];
        for (const std::string& name : obsm.children()) {
            if (auto array = column(obsm[name], name, "")) {
                data.obsm.columns.push_back(std::move(*array));
            } else if (auto frame = whole_table(obsm[name])) {
                data.obsm_tables[name] = std::move(*frame);
            }
        }
    }

    Node open(const io::Source& source) const { return roots.at(source.file); }
    static std::optional<io::Column> column(const Node& node, Name name, Name /*field*/) {
        return with_gil([&] { return column_if_any(call("_tables", "column_of", *node), name); });
    }
    static std::optional<io::Column> obs_column(const Node& root, Name name) {
        return column(root["obs"][name], name, "");
    }
    static std::optional<io::Table> whole_table(const Node& node) {
        return with_gil([&] {
            const nb::object table = call("_tables", "whole_table_of", *node);
            return table.is_none() ? std::nullopt : std::optional(table_from(table));
        });
    }
    static std::optional<io::Extent> matrix_shape(const Node& node) {
        return ask<std::optional<io::Extent>>("matrix_shape", node);
    }
    static std::optional<std::string> text(const Node& node) { return ask<std::optional<std::string>>("text", node); }
    static bool is_dict(const Node& node) { return ask<bool>("is_dict", node); }
    static std::uint64_t digest(const Node& node) { return ask<std::int64_t>("digest", node); }
    static void check_nesting(const Node& node) {
        with_gil([&] { call("_tree", "check_nesting", *node); });
    }

    static std::string storable(Name name) { return name; }
    static bool can_hold_more(const Node& node) { return is_dict(node); }
    static Node new_dict() {
        return with_gil([] { return Node(nb::dict()); });
    }
    static Node make_dict(const Node& parent, Name name) {
        Node dict = new_dict();
        parent.put(name, [&] { return *dict; });
        return dict;
    }
    static Node make_raw(const Node& root) { return make_dict(root, "raw"); }
    static void remove(const Node& parent, Name name) {
        with_gil([&] { (*parent).attr("pop")(name); });
    }
    static void write_column(const Node& parent, Name name, const io::Column& column) {
        parent.put(name, [&] { return array_of(column); });
    }
    static void write_table(const Node& parent, Name name, const io::Table& table, const io::Strings& index,
                            const io::MoreColumns<Node>& more) {
        const Node columns = new_dict();
        for (const io::Column& column : table.columns) write_column(columns, column.name, column);
        if (more) more(columns);
        const io::Column names{.values = index, .stored = table.index_stored};
        parent.put(name, [&] {
            return call("_tables", "frame_of", *columns, array_of(names), io::name_of_index(table, index));
        });
    }
    static void write_counts(const Node& parent, Name name, const limpid::AnyCounts& counts,
                             const limpid::ProgressCallback& progress) {
        limpid::Csr<> all = limpid::load_cells(counts, progress);
        parent.put(name, [&] { return csr_matrix_of(std::move(all)); });
    }
    static void write_dense(const Node& parent, Name name, const io::DenseLayer& layer, const io::Extent& shape,
                            const limpid::ProgressCallback& progress) {
        limpid::Buffer<float> values = gathered(layer, shape, progress);
        parent.put(name, [&] { return array_over<float>(std::move(values)).attr("reshape")(shape); });
    }
    static void write_json(const Node& dict, const io::Json& object) {
        with_gil([&] { (*dict).attr("update")(object_of(object)); });
    }
    void write_matrix(const Node& parent, Name name, const io::WholeMatrix& whole,
                      const limpid::ProgressCallback& progress) const {
        limpid::detail::notify(progress, {"copying"});
        parent.put(name, [&] {
            nb::list parts;
            for (const io::PlacedPart& placed : whole.parts) {
                const Node matrix = placed.part.within(open(*placed.part.source));
                parts.append(call("_matrices", "Part", *matrix, places_of(placed.rows), places_of(placed.columns)));
            }
            return call("_matrices", "put_together", parts, whole.shape, whole.mostly_gaps);
        });
    }
    static void copy(const Node& parent, Name name, const Node& element) {
        parent.put(name, [&] { return call("_tree", "copy_of", *element); });
    }
    void copy_entry(const Node& parent, Name name, const io::Part& part) const {
        copy(parent, name, part.within(open(*part.source)));
    }

private:
    /// limpid::no_column is then -1.
    static nb::object places_of(std::span<const std::uint32_t> places) {
        return array_over<std::int32_t>(std::vector(places.begin(), places.end()));
    }
};

}  // namespace python
