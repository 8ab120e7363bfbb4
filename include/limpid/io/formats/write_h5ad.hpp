#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <limpid/dataset/extras.hpp>
#include <limpid/io/hdf5/values.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io {

namespace detail {

inline h5::Node encoded(h5::Node node, std::string_view type, std::string_view version) {
    h5::write_text_attribute(node, "encoding-type", type);
    h5::write_text_attribute(node, "encoding-version", version);
    return node;
}

inline h5::Node create_dict(const h5::Node& parent, const std::string& name) {
    return encoded(h5::create_group(parent, name), "dict", "0.1.0");
}

inline void write_array(const h5::Node& parent, const std::string& name, const Values& values, const h5::Shape& shape) {
    const bool text = std::holds_alternative<Strings>(values);
    const char* type = shape.empty() ? (text ? "string" : "numeric-scalar") : (text ? "string-array" : "array");
    encoded(h5::write_values(parent, name, values, shape), type, "0.2.0");
}

inline void write_column(const h5::Node& parent, const std::string& name, const Column& column) {
    h5::Shape shape{column.size()};
    shape.insert(shape.end(), column.row_shape.begin(), column.row_shape.end());
    if (column.codes) {
        const h5::Node group = encoded(h5::create_group(parent, name), "categorical", "0.2.0");
        h5::write_values(group, "ordered", Flags{column.ordered}, {}, h5::As::attribute);
        write_array(group, "categories", column.values, {column.n_values()});
        encoded(h5::write_raw(group, "codes", h5::native_type<std::int32_t>(), shape, column.codes->data(),
                              h5::As::dataset),
                "array", "0.2.0");
    } else if (column.missing.empty()) {
        write_array(parent, name, column.values, shape);
    } else if (std::holds_alternative<Strings>(column.values)) {  // older anndata has no nullable strings
        write_column(parent, name,
                     categorical_of(name, column.size(), [&](std::size_t row) { return column.text(row); }));
    } else {
        const bool flags = std::holds_alternative<Flags>(column.values);
        const h5::Node group =
            encoded(h5::create_group(parent, name), flags ? "nullable-boolean" : "nullable-integer", "0.1.0");
        write_array(group, "values", column.values, shape);
        write_array(group, "mask", column.missing, shape);
    }
}

/// `index` stands for the table's own; anndata warns of one with repeats.
inline void write_table(const h5::Node& parent, const std::string& name, const Table& table, const Strings& index) {
    const h5::Node group = encoded(h5::create_group(parent, name), "dataframe", "0.2.0");
    const std::string index_name = table.find(table.index_name) != nullptr ? "_index" : storable(table.index_name);
    h5::write_text_attribute(group, "_index", index_name);
    write_array(group, index_name, index, {index.size()});
    Strings order;
    const auto add = [&](const Column& column) {
        std::string stored = storable(column.name);
        while (group.has(stored)) stored += "_";
        write_column(group, stored, column);
        order.push_back(stored);
    };
    for (const Column& column : table.columns) add(column);
    if (parent.path().empty() && index != table.index) add({"name_input", table.index});
    h5::write_values(group, "column-order", order, {order.size()}, h5::As::attribute);
}

inline void write_csr(const h5::Node& parent, const std::string& name, const AnyCounts& counts,
                      const ProgressCallback& progress) {
    const h5::Node group = encoded(h5::create_group(parent, name), "csr_matrix", "0.1.0");
    const std::vector shape{static_cast<std::int64_t>(counts.n_cells()), static_cast<std::int64_t>(counts.n_genes())};
    h5::write_values(group, "shape", shape, {2}, h5::As::attribute);
    h5::write_sparse<float>(group, counts, true, progress);
}

inline void write_dense(const h5::Node& parent, const std::string& name, const DenseLayer& layer, std::size_t cells,
                        std::size_t genes, const ProgressCallback& progress) {
    const h5::Node dataset =
        encoded(h5::create_dataset(parent, name, h5::native_type<float>(), {cells, genes}), "array", "0.2.0");
    std::mutex mutex;
    std::vector<Buffer<float>>
        spare;  // a fresh buffer for each block would cost more in page faults than decoding does
    const auto make = [&](std::size_t first, std::size_t last) {
        Buffer<float> values;
        if (const std::lock_guard lock(mutex); !spare.empty()) values = std::move(spare.back()), spare.pop_back();
        values.resize((last - first) * genes);
        layer(first, {values.data(), last - first, genes});
        return values;
    };
    std::size_t written = 0;
    const auto take = [&](Buffer<float>& values) {
        const std::size_t rows = values.size() / genes;
        h5::write_slab(dataset, {std::exchange(written, written + rows), 0}, {rows, genes}, values.data());
        const std::lock_guard lock(mutex);
        spare.push_back(std::move(values));
    };
    stream_blocks(cells, std::clamp<std::size_t>((1 << 21) / genes, 16, 1024), make, take, [&](std::size_t done) {
        notify(progress, {"decoding", done, cells});
    });
}

inline Values json_values(const Json& list) {
    const auto all = [&](bool (Json::*is)() const noexcept) {
        return std::all_of(list.begin(), list.end(), std::mem_fn(is));
    };
    if (!list.empty() && all(&Json::is_boolean)) return list.get<Flags>();
    if (!list.empty() && all(&Json::is_number_integer)) return list.get<std::vector<std::int64_t>>();
    if (all(&Json::is_number)) return list.get<std::vector<double>>();
    Strings strings;
    for (const Json& item : list)
        strings.push_back(item.is_string() ? Json::parse(json_text(item)).get<std::string>() : json_text(item));
    return strings;
}

inline void write_json(const h5::Node& group, const Json& object) {
    for (const auto& [key, value] : object.items()) {
        const std::string name = storable(key);
        if (value.is_object()) {
            write_json(create_dict(group, name), value);
        } else if (value.is_binary()) {
            const auto& bytes = value.get_binary();
            encoded(h5::write_raw(group, name, h5::native_type<std::uint8_t>(), {bytes.size()}, bytes.data(),
                                  h5::As::dataset),
                    "array", "0.2.0");
        } else if (value.is_array()) {
            write_array(group, name, json_values(value), {value.size()});
        } else if (!value.is_null()) {
            write_array(group, name, json_values(Json::array({value})), {});
        }
    }
}

/// Copies the input's uns, and those of its arrays over cells or genes that still fit. Elements from before anndata
/// 0.8 are left, since they would make it warn.
inline void carry_over(const Dataset& data, const h5::Node& root) {
    if (data.format != "h5ad") return;
    const h5::Node source = h5::open(data.source);
    const auto copy = [](const h5::Node& from, const h5::Node& to) {
        for (const auto& name : from.children()) {
            if (to.has(name) || !from[name].has_attribute("encoding-type")) continue;
            h5::put(H5Ocopy, from.id(), name.c_str(), to.id(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT);
        }
    };
    const auto unchanged = [&](const char* table, std::size_t rows) {
        if (source[table].is_dataset()) return false;
        const h5::Node index = source[table][h5::text_attribute(source[table], "_index")];
        return (index.is_dataset() ? index : index[index.has("codes") ? "codes" : "values"]).size() == rows;
    };
    const bool same_genes = !data.matrix.starts_with("raw") && unchanged("var", data.var.size());
    if (source.has("uns")) copy(source["uns"], root["uns"]);
    for (const std::string name : {"obsp", "varm", "varp"}) {
        if (source.has(name) && (name == "obsp" ? unchanged("obs", data.obs.size()) : same_genes))
            copy(source[name], create_dict(root, name));
    }
}

}  // namespace detail

inline void write_h5ad(const Path& file, const Dataset& data, const Extras& extras = {},
                       const ProgressCallback& progress = {}) {
    h5::write_file(file, [&](const h5::Node& root) {
        detail::encoded(root, "anndata", "0.1.0");
        const Strings barcodes = made_unique(data.obs.index);
        detail::write_table(root, "obs", data.obs, barcodes);
        detail::write_table(root, "var", data.var, made_unique(data.var.index));
        const h5::Node obsm = detail::create_dict(root, "obsm"), uns = detail::create_dict(root, "uns");
        for (const Column& array : data.obsm.columns) detail::write_column(obsm, storable(array.name), array);
        for (const auto& [name, table] : data.obsm_tables) {
            detail::write_table(obsm, obsm.has(name) ? name + "_input" : name, table, barcodes);
        }
        for (const auto& [name, sparse] : data.obsm_sparse)
            detail::write_csr(obsm, obsm.has(name) ? name + "_input" : name, sparse, progress);
        detail::write_json(uns, extras.uns);
        for (const Column& array : extras.uns_arrays) detail::write_column(uns, array.name, array);
        detail::carry_over(data, root);
        detail::write_csr(root, "X", data.counts, progress);
        const h5::Node layers = detail::create_dict(root, "layers");
        for (const auto& [name, layer] : extras.sparse_layers) detail::write_csr(layers, name, layer, progress);
        for (const auto& [name, layer] : extras.dense_layers)
            detail::write_dense(layers, name, layer, data.obs.size(), data.var.size(), progress);
    });
}

}  // namespace limpid::io
