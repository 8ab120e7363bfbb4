#pragma once

// Data frames and columns as every version of anndata has written them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/table.hpp>
#include <limpid/io/hdf5/values.hpp>

namespace limpid::io::detail {

/// Gives rows to a column that so far holds only its categories.
inline Column with_codes(Column column, const Values& stored_codes) {
    const auto* codes = std::get_if<std::vector<std::int64_t>>(&stored_codes);
    expect(codes != nullptr, "the codes of column {} are not integers: {}", shown(column.name), h5::damaged);
    const auto n_categories = static_cast<std::int64_t>(column.n_values());
    const auto is_valid = [n_categories](std::int64_t code) { return code >= -1 && code < n_categories; };
    expect(std::all_of(codes->begin(), codes->end(), is_valid), "column {} has codes without a category: {}",
           shown(column.name), h5::damaged);
    column.codes.emplace(codes->begin(), codes->end());
    return column;
}

inline bool is_ordered(const h5::Node& node) { return h5::text_attribute(node, "ordered") == "True"; }

/// A dataset of one or more values a row.
inline Column read_plain_column(const h5::Node& dataset, const std::string& name) {
    const h5::Shape shape = dataset.shape();
    Column column{name, h5::read_values(dataset)};
    if (!shape.empty()) column.row_shape.assign(shape.begin() + 1, shape.end());
    return column;
}

/// From anndata 0.8: a group of `codes` and `categories`, which may themselves be nullable strings.
inline Column read_categorical_column(const h5::Node& group, const std::string& name) {
    const h5::Node categories = group["categories"];
    Column column{.name = name,
                  .values = h5::read_values(categories.is_dataset() ? categories : categories["values"]),
                  .ordered = is_ordered(group)};
    return with_codes(std::move(column), h5::read_values(group["codes"]));
}

/// From anndata 0.8: a group of `values` and a `mask` that is true where they are missing.
inline Column read_nullable_column(const h5::Node& group, const std::string& name) {
    Column column{name, h5::read_values(group["values"])};
    const Column mask{.values = h5::read_values(group["mask"])};
    expect(mask.size() == column.size(), "the mask of column {} has the wrong length: {}", shown(name), h5::damaged);
    for (std::size_t row = 0; row < mask.size(); ++row) column.missing.push_back(mask.number(row) != 0);
    return column;
}

/// A column of a data frame's group, or an array of obsm.
inline Column read_column(const h5::Node& parent, const std::string& name) {
    const h5::Node node = parent[name];
    if (node.has("codes")) return read_categorical_column(node, name);
    if (!node.is_dataset()) return read_nullable_column(node, name);
    const bool has_categories_apart = parent.has("__categories") && parent["__categories"].has(name);  // anndata 0.7
    if (!has_categories_apart) return read_plain_column(node, name);
    const h5::Node categories = parent["__categories"][name];
    Column column{.name = name, .values = h5::read_values(categories), .ordered = is_ordered(categories)};
    return with_codes(std::move(column), h5::read_values(node));
}

/// Up to anndata 0.6: a field of a compound dataset, whose categories, if any, are uns/NAME_categories.
inline Column read_compound_column(const h5::Node& root, const h5::Node& dataset, const std::string& name) {
    Values values = h5::read_values(dataset, name);
    const std::string categories = fmt::format("{}_categories", name);
    const bool may_be_codes = std::holds_alternative<std::vector<std::int64_t>>(values);
    if (!may_be_codes || !root.has("uns") || !root["uns"].has(categories)) return {name, std::move(values)};
    return with_codes({name, h5::read_values(root["uns"][categories])}, values);
}

/// Up to anndata 0.6: one compound dataset, whose first field is the index.
inline Table read_compound_table(const h5::Node& root, const h5::Node& dataset) {
    const std::vector<std::string> names = h5::fields(dataset);
    expect(!names.empty(), "{} is not a table: {}", shown(dataset.path()), h5::damaged);
    Table table{strings_of({.values = h5::read_values(dataset, names[0])})};
    for (std::size_t i = 1; i < names.size(); ++i) {
        table.columns.push_back(read_compound_column(root, dataset, names[i]));
    }
    return table;
}

/// From anndata 0.7: a group whose attributes name its index and its columns.
inline Table read_group_table(const h5::Node& group) {
    Table table;
    if (group.has_attribute("_index")) table.index_name = h5::text_attribute(group, "_index");
    table.index = strings_of(read_column(group, table.index_name));
    if (!group.has_attribute("column-order")) return table;
    for (const auto name : h5::read_strings(group.attribute("column-order"))) {
        Column column = read_column(group, std::string(name));
        expect(column.size() == table.size() && column.width() == 1, "column {} has {} rows, not {}: {}", shown(name),
               column.size(), table.size(), h5::damaged);
        table.columns.push_back(std::move(column));
    }
    return table;
}

/// A data frame, such as `obs`, of the file with that `root`.
inline Table read_table(const h5::Node& root, const h5::Node& node) {
    return node.is_dataset() ? read_compound_table(root, node) : read_group_table(node);
}

}  // namespace limpid::io::detail
