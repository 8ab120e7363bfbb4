#pragma once

// Loom: a dense matrix with genes in rows, and attributes whose names are by convention only.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/anndata/sources.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/formats/h5ad_store.hpp>
#include <limpid/io/formats/read_h5ad_table.hpp>
#include <limpid/io/hdf5/dense_matrix.hpp>
#include <limpid/io/hdf5/values.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io::detail {

/// The layer that is asked for, else the one called counts, else the main matrix.
inline std::string loom_matrix_path(const h5::Node& root, const std::string& asked) {
    const std::vector<std::string> layers = children_if_any(root, "layers");
    const auto has_layer = [&](const std::string& name) { return std::count(layers.begin(), layers.end(), name) > 0; };
    if (asked.empty()) return has_layer("counts") ? "layers/counts" : "matrix";
    if (asked == "X") return "matrix";
    expect(has_layer(asked), "it has no layer {}; its layers are {}", shown(asked), listed(layers));
    return fmt::format("layers/{}", asked);
}

/// What is expected of `col_attrs` or of `row_attrs`.
struct LoomAxis {
    std::size_t rows = 0;
    std::vector<std::string> index_names;  ///< the first of these that exists names the rows
    bool with_arrays = false;              ///< whether attributes with several values a row are read
};

struct LoomAttributes {
    Table table;
    Table arrays = {};
};

/// Attributes that do not have flags, numbers or text for each row stay in the file.
inline LoomAttributes read_loom_attributes(const h5::Node& group, const LoomAxis& axis) {
    const auto exists = [&](const std::string& name) { return group.has(name); };
    const auto index = std::find_if(axis.index_names.begin(), axis.index_names.end(), exists);
    expect(index != axis.index_names.end(), "{} has no '{}' to name its rows; it has {}", shown(group.path()),
           axis.index_names[0], listed(group.children()));
    LoomAttributes attributes{.table = {h5::read_strings(group[*index])}};
    expect(attributes.table.size() == axis.rows, "{} has {} names for {} rows: {}", shown(*index),
           attributes.table.size(), axis.rows, h5::damaged);
    const auto add = [&](const std::string& name) {
        const h5::Node node = group[name];
        const h5::Shape shape = is_plain(node) ? node.shape() : h5::Shape();
        if (name == *index || shape.empty() || shape[0] != axis.rows) return;
        const bool is_array = shape.size() > 1;
        if (is_array && !axis.with_arrays) return;
        Table& table = is_array ? attributes.arrays : attributes.table;
        table.put(read_plain_column(node, name == "Accession" ? "gene_ids" : name));
    };
    for (const std::string& name : group.children()) h5::if_readable([&] { add(name); });
    return attributes;
}

/// Gives `data` its origins. Attributes that were not read as names or columns are arrays of obsm and varm.
inline void trace_loom(const h5::Node& root, Dataset& data) {
    const H5adStore store;
    Source source = source_of(data);
    source.genes_in_rows = true;
    list_children(store, root, "obsm", "col_attrs", source);
    list_children(store, root, "varm", "row_attrs", source);
    std::erase_if(source.elements, [&](const Element& element) {
        const std::size_t rows = element.slot == "obsm" ? data.obs.size() : data.var.size();
        bool is_list = false;
        h5::if_readable([&] {
            const h5::Node node = root[element.path];
            if (node.is_dataset()) h5::detail::check_filters(node, h5::detail::storage_of(node));
            is_list = is_plain(node) && node.shape() == h5::Shape{rows};
        });
        return is_list || (element.slot == "obsm" && data.obsm.find(element.name) != nullptr);
    });
    list_children(store, root, "layers", "layers", source);
    list_children(store, root, "uns", "attrs", source);
    std::erase_if(source.elements, [](const Element& element) { return element.path == "attrs/LOOM_SPEC_VERSION"; });
    if (data.matrix != "matrix") source.elements.push_back({"layers", std::string(former_x), "matrix"});
    data.origins = Origins::of(std::move(source), data.var.size());
    for (const char* graphs : {"col_graphs", "row_graphs"}) {
        for (const std::string& name : children_if_any(root, graphs)) {
            data.origins.remarks.leave_out(element_title(graphs, name), "limpid does not read loom's graphs");
        }
    }
}

/// The names come first, since they show if the matrix claims a size that it does not have.
inline Dataset read_loom(const h5::Node& root, const Path& file, const ReadOptions& options) {
    const std::string matrix = loom_matrix_path(root, options.layer);
    StoredMatrix stored = dense_matrix(root[matrix], Rows::genes, file, options);
    const LoomAxis cells{.rows = stored.counts.n_cells(),
                         .index_names = {"CellID", "obs_names", "cell_names", "Barcode"},
                         .with_arrays = true};
    const LoomAxis genes{.rows = stored.counts.n_genes(),
                         .index_names = {"Gene", "var_names", "gene_names", "Accession"}};
    LoomAttributes of_cells = read_loom_attributes(root["col_attrs"], cells);
    LoomAttributes of_genes = read_loom_attributes(root["row_attrs"], genes);

    Dataset data = dataset_of(std::move(stored), options);
    data.source = file;
    data.format = "loom";
    data.matrix = matrix;
    data.obs = std::move(of_cells.table);
    data.obsm = std::move(of_cells.arrays);
    data.var = std::move(of_genes.table);
    trace_loom(root, data);
    return data;
}

}  // namespace limpid::io::detail
