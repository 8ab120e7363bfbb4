#pragma once

// h5ad files as a store of AnnData: see io/anndata/store.hpp.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <limpid/io/anndata/store.hpp>
#include <limpid/io/carry/entries.hpp>
#include <limpid/io/carry/matrices.hpp>
#include <limpid/io/formats/read_h5ad_matrices.hpp>
#include <limpid/io/formats/read_h5ad_table.hpp>
#include <limpid/io/formats/write_h5ad_elements.hpp>

namespace limpid::io {

/// It models AnnDataStore.
struct H5adStore {
    using Node = h5::Node;
    using Name = const std::string&;

    static constexpr const char* damaged = h5::damaged;

    static StoredMatrix matrix(const Node& node, const Path& file, const ReadOptions& options) {
        return detail::h5ad_matrix(node, file, options);
    }
    static Table table(const Node& root, const Node& frame) { return detail::read_table(root, frame); }
    static Strings column_names(const Node& frame) { return detail::column_order(frame); }
    static std::vector<std::string> fields(const Node& node) {
        return node.is_dataset() ? h5::fields(node) : std::vector<std::string>();  // up to anndata 0.6
    }
    static Strings strings(const Node& node) { return h5::read_strings(node); }
    static std::vector<std::int64_t> integers(const Node& node) { return h5::read_numbers<std::int64_t>(node); }
    static std::vector<std::uint8_t> bytes(const Node& node) { return h5::read_numbers<std::uint8_t>(node); }
    static void add_obsm(const Node& root, Dataset& data) { detail::add_obsm(root, data); }

    static Node open(const Source& source) { return detail::open_source(source); }
    static std::optional<Column> column(const Node& node, Name name, Name field) {
        if (!field.empty()) return detail::read_array_field(node, field);
        if (!detail::is_column(node)) return std::nullopt;
        return detail::column_at(node, name);
    }
    static std::optional<Column> obs_column(const Node& root, Name name) {
        return detail::read_column(root["obs"], name);
    }
    static std::optional<Table> whole_table(const Node& node) {
        if (!detail::is_table(node)) return std::nullopt;
        return detail::read_group_table(node);
    }
    static std::optional<Extent> matrix_shape(const Node& node) {
        const std::optional<detail::MatrixLayout> layout = detail::matrix_layout(node);
        if (!layout) return std::nullopt;
        return Extent(layout->shape.begin(), layout->shape.end());
    }
    static std::optional<std::string> text(const Node& node) {
        const bool is_text = node.is_dataset() && node.size() == 1 && h5::get(H5Tget_class, *node.type()) == H5T_STRING;
        if (!is_text) return std::nullopt;
        return std::string(strings(node)[0]);
    }
    static bool is_dict(const Node& node) { return detail::is_dict(node); }
    static std::uint64_t digest(const Node& node) { return h5::digest_of(node); }
    static void check_nesting(const Node& node) { h5::check_nesting(node); }

    static std::string storable(Name name) { return io::storable(name); }
    static bool can_hold_more(const Node& node) { return !node.is_dataset(); }
    static Node make_dict(const Node& parent, Name name) {
        return detail::create_element(parent, name, detail::encoding::dict);
    }
    static Node make_raw(const Node& root) { return detail::create_element(root, "raw", detail::encoding::raw); }
    static void remove(const Node& parent, Name name) { h5::put(H5Ldelete, parent.id(), name.c_str(), H5P_DEFAULT); }
    static void write_column(const Node& parent, Name name, const Column& column) {
        detail::write_column(parent, name, column);
    }
    static void write_table(const Node& parent, Name name, const Table& table, const Strings& index,
                            const MoreColumns<Node>& more) {
        detail::write_table(parent, name, table, index, more);
    }
    static void write_counts(const Node& parent, Name name, const AnyCounts& counts, const ProgressCallback& progress) {
        detail::write_csr(parent, name, counts, progress);
    }
    static void write_dense(const Node& parent, Name name, const DenseLayer& layer, const Extent& shape,
                            const ProgressCallback& progress) {
        const Node dataset = h5::create_dataset(parent, name, h5::native_type<float>(), {shape[0], shape[1]});
        detail::mark(dataset, detail::encoding::array);
        detail::fill_dense(dataset, layer, progress);
    }
    static void write_json(const Node& dict, const Json& object) { detail::write_json(dict, object); }
    static void write_matrix(const Node& parent, Name name, const WholeMatrix& whole,
                             const ProgressCallback& progress) {
        detail::write_matrix(parent, name, whole, progress);
    }
    static void copy(const Node& parent, Name name, const Node& element) { h5::copy(element, parent, name); }
    static void copy_entry(const Node& parent, Name name, const Part& part) {
        naming(part.source->file, [&] { detail::copy_entry(parent, name, part, part.within(open(*part.source))); });
    }
};

}  // namespace limpid::io
