#pragma once

// Listing what an AnnData holds beyond the data set that was read from it. No element is opened.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/match_genes.hpp>
#include <limpid/dataset/stack_tables.hpp>
#include <limpid/io/anndata/store.hpp>

namespace limpid::io::detail {

/// Adds the children of the group at `path`, if there is one, as elements of a slot.
template <AnnDataReader Store>
void list_children(const Store& store, const typename Store::Node& root, const std::string& slot,
                   const std::string& path, Source& source) {
    if (!has_path(root, path)) return;
    const auto group = root[path];
    for (const std::string& name : group.children()) {
        source.elements.push_back({slot, name, fmt::format("{}/{}", path, name)});
    }
    for (const std::string& field : store.fields(group)) {
        source.elements.push_back({.slot = slot, .name = field, .path = path, .field = field});
    }
}

/// Adds the columns of the data frame at `path` that were not `read`.
template <AnnDataReader Store>
void list_unread_columns(const Store& store, const typename Store::Node& root, const std::string& slot,
                         const std::string& path, const Table& read, Source& source) {
    for (const auto name : store.column_names(root[path])) {
        if (read.find(name) == nullptr) {
            source.elements.push_back({slot, std::string(name), fmt::format("{}/{}", path, name)});
        }
    }
}

/// Of a data set that was just read, and has every cell and gene of it.
inline Source source_of(const Dataset& data) {
    return {.file = data.source,
            .group = data.group,
            .n_cells = data.obs.size(),
            .gene_places = indices_below(data.var.size())};
}

/// Where the counts were taken from `raw`, gives them the columns of the file's `var` too, which may have other genes.
/// Returns where those are among the data set's.
inline std::vector<std::uint32_t> add_main_var(const Table& var, Dataset& data, Remarks& remarks) {
    const std::size_t n = data.var.size();
    std::vector<std::uint32_t> places =
        var.index == data.var.index ? indices_below(n) : match_genes(gene_names({.var = var}), gene_names(data));
    const auto shared = indices_where(places.size(), [&](std::size_t g) { return places[g] != no_column; });
    if (shared.size() < places.size()) {
        remarks.leave_out(fmt::format("{} genes of var", places.size() - shared.size()), "raw lacks them");
    }
    for (const Column& column : var.columns) {
        const Column* own = data.var.find(column.name);
        if (own != nullptr && say_the_same(take_rows(*own, take(places, shared)), take_rows(column, shared))) continue;
        Column moved = placed(column, places, n);
        // Features without a type would be left out of the work.
        if (shared.size() < n && column.name.starts_with("feature_type")) moved.name += "_input";
        moved.name = data.var.free_name(moved.name);
        data.var.columns.push_back(std::move(moved));
    }
    return places;
}

/// The entries of the root that are not slots: X if the counts are elsewhere, `raw`, and anything unknown.
template <AnnDataNode Node>
void list_root(const Node& root, const Dataset& data, Source& source, Remarks& remarks) {
    if (data.matrix != "X" && root.has("X")) source.elements.push_back({"layers", std::string(former_x), "X"});
    for (const char* path : {"raw/X", "raw.X"}) {
        if (has_path(root, path)) source.elements.push_back({"", "raw", path});
    }
    const Words known{"X",    "layers", "obs", "obsm",  "obsp",    "var",     "varm",
                      "varp", "uns",    "raw", "raw.X", "raw.var", "raw.varm"};
    for (const std::string& name : root.children()) {
        if (!is_one_of(name, known)) remarks.leave_out(shown(name), "AnnData has no place for it");
    }
}

/// Gives `data`, which was read from `root`, its origins.
template <AnnDataReader Store>
void trace_anndata(const Store& store, const typename Store::Node& root, Dataset& data) {
    Source source = source_of(data);
    Remarks remarks;
    const bool of_raw = data.matrix.starts_with("raw");
    const Table var = of_raw ? store.table(root, root["var"]) : Table();
    if (of_raw) source.gene_places = add_main_var(var, data, remarks);
    list_unread_columns(store, root, "obs", "obs", data.obs, source);
    list_unread_columns(store, root, "var", "var", of_raw ? var : data.var, source);
    for (const char* slot : {"layers", "obsm", "obsp", "varm", "varp", "uns"}) {
        list_children(store, root, slot, slot, source);
    }
    list_root(root, data, source, remarks);

    std::erase_if(source.elements, [&](const Element& element) {
        return element.slot == "obsm" &&
               (data.obsm.find(element.name) != nullptr || data.obsm_tables.contains(element.name));
    });
    data.origins = Origins::of(std::move(source), data.var.size());
    data.origins.remarks = std::move(remarks);
}

}  // namespace limpid::io::detail
