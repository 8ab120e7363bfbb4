#pragma once

#include <initializer_list>
#include <string>

#include <limpid/io/hdf5/matrix.hpp>

namespace limpid::io {

namespace detail {

/// The first attribute of `index_names` that exists becomes the index; those of two dimensions go to `arrays`.
inline Table read_loom_attributes(const h5::Node& group, std::size_t rows,
                                  std::initializer_list<const char*> index_names, Table* arrays) {
    const auto index =
        std::find_if(index_names.begin(), index_names.end(), [&](const char* name) { return group.has(name); });
    require(index != index_names.end(), shown(group.path()), " has no '", *index_names.begin(),
            "' to name its rows; it has ", listed(group.children()));
    Table table{h5::read_strings(group[*index])};
    require(table.size() == rows, shown(*index), " has ", table.size(), " names for ", rows, " rows: ", h5::damaged);
    for (const auto& name : group.children()) {
        const auto shape = group[name].is_dataset() ? group[name].shape() : std::vector<hsize_t>();
        if (name == *index || shape.empty() || shape[0] != rows) continue;
        Table* into = shape.size() == 1 ? &table : arrays;
        if (into == nullptr) continue;
        into->put({.name = name == "Accession" ? "gene_ids" : name,
                   .values = h5::read_values(group[name]),
                   .row_shape = {shape.begin() + 1, shape.end()}});
    }
    return table;
}

}  // namespace detail

inline Dataset read_loom(const h5::Node& root, const Path& file, const ReadOptions& options) {
    Dataset data{.format = "loom",
                 .matrix = options.layer.empty() || options.layer == "X" ? "matrix" : "layers/" + options.layer};
    const auto layers = root.has("layers") ? root["layers"].children() : std::vector<std::string>();
    const auto has_layer = [&](const std::string& name) { return std::count(layers.begin(), layers.end(), name) > 0; };
    detail::require(data.matrix == "matrix" || has_layer(options.layer), "it has no layer ", shown(options.layer),
                    "; its layers are ", listed(layers));
    if (options.layer.empty() && has_layer("counts")) data.matrix = "layers/counts";
    dense_matrix(root[data.matrix], false, file).move_into(data, options);
    data.obs = detail::read_loom_attributes(root["col_attrs"], data.counts.n_cells(),
                                            {"CellID", "obs_names", "cell_names", "Barcode"}, &data.obsm);
    data.var = detail::read_loom_attributes(root["row_attrs"], data.counts.n_genes(),
                                            {"Gene", "var_names", "gene_names", "Accession"}, nullptr);
    return data;
}

}  // namespace limpid::io
