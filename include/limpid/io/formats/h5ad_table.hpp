#pragma once

// Data frames and columns as every version of anndata has written them.

#include <string>
#include <vector>

#include <limpid/io/hdf5/values.hpp>

namespace limpid::io::detail {

inline Column with_categories(std::string name, const Values& codes, Values levels, bool ordered) {
    const auto* numbers = std::get_if<std::vector<std::int64_t>>(&codes);
    require(numbers != nullptr, "the codes of column ", shown(name), " are not integers: ", h5::damaged);
    Column column{.name = std::move(name),
                  .values = std::move(levels),
                  .codes = {{numbers->begin(), numbers->end()}},
                  .ordered = ordered};
    const auto n_levels = static_cast<std::int64_t>(column.n_values());
    require(
        std::all_of(numbers->begin(), numbers->end(), [&](std::int64_t code) { return code >= -1 && code < n_levels; }),
        "column ", shown(column.name), " has codes without a category: ", h5::damaged);
    return column;
}

inline Column read_column(const h5::Node& parent, const std::string& name) {
    const h5::Node node = parent[name];
    if (node.is_dataset()) {
        if (parent.has("__categories") && parent["__categories"].has(name)) {  // anndata 0.7
            const h5::Node levels = parent["__categories"][name];
            return with_categories(name, h5::read_values(node), h5::read_values(levels),
                                   h5::text_attribute(levels, "ordered") == "True");
        }
        const auto shape = node.shape();
        return {
            .name = name, .values = h5::read_values(node), .row_shape = {shape.begin() + !shape.empty(), shape.end()}};
    }
    if (node.has("codes")) {
        const h5::Node levels = node["categories"];
        return with_categories(name, h5::read_values(node["codes"]),
                               h5::read_values(levels.is_dataset() ? levels : levels["values"]),
                               h5::text_attribute(node, "ordered") == "True");
    }
    Column column{name, h5::read_values(node["values"])};
    const Column mask{"", h5::read_values(node["mask"])};
    require(mask.size() == column.size(), "the mask of column ", shown(name), " has the wrong length: ", h5::damaged);
    for (std::size_t i = 0; i < mask.size(); ++i) column.missing.push_back(mask.number(i) != 0);
    return column;
}

inline Strings as_index(Column column) {
    if (auto* strings = std::get_if<Strings>(&column.values); strings != nullptr && !column.codes)
        return std::move(*strings);
    Strings index;
    for (std::size_t row = 0; row < column.size(); ++row) index.push_back(column.text(row));
    return index;
}

inline Table read_table(const h5::Node& root, const h5::Node& node) {
    Table table;
    if (node.is_dataset()) {  // up to anndata 0.6: one compound dataset, with categories under uns
        const auto names = h5::fields(node);
        require(!names.empty(), shown(node.path()), " is not a table: ", h5::damaged);
        table.index = as_index({"", h5::read_values(node, names[0])});
        for (std::size_t i = 1; i < names.size(); ++i) {
            Values values = h5::read_values(node, names[i]);
            const std::string levels = names[i] + "_categories";
            const bool coded =
                std::holds_alternative<std::vector<std::int64_t>>(values) && root.has("uns") && root["uns"].has(levels);
            table.columns.push_back(coded
                                        ? with_categories(names[i], values, h5::read_values(root["uns"][levels]), false)
                                        : Column{names[i], std::move(values)});
        }
        return table;
    }
    if (node.has_attribute("_index")) table.index_name = h5::text_attribute(node, "_index");
    table.index = as_index(read_column(node, table.index_name));
    const Strings order =
        node.has_attribute("column-order") ? h5::read_strings(node.attribute("column-order")) : Strings();
    for (std::size_t i = 0; i < order.size(); ++i) {
        const Column& column = table.columns.emplace_back(read_column(node, std::string(order[i])));
        require(column.size() == table.size() && column.width() == 1, "column ", shown(column.name), " has ",
                column.size(), " rows, not ", table.size(), ": ", h5::damaged);
    }
    return table;
}

}  // namespace limpid::io::detail
