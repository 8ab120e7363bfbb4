#pragma once

// h5mu, which holds an AnnData for each modality under `mod`. One of them is read.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/detail/file_names.hpp>
#include <limpid/io/formats/read_h5ad.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io::detail {

/// The only modality, else the one that is named as RNA is, else the only one with features of gene expression.
inline std::string rna_modality(const h5::Node& modalities) {
    const std::vector<std::string> all = modalities.children();
    if (all.size() == 1) return all[0];
    for (const std::string_view wanted : {"rna", "gex", "gene_expression", "mrna", "scrna", "expression"}) {
        const auto found = std::ranges::find(all, wanted, heading);
        if (found != all.end()) return *found;
    }
    const auto lacks_genes = [&](const std::string& name) {
        const h5::Node data = modalities[name];
        const Table var = read_table(data, data["var"]);
        const Column* types = var.find("feature_types");
        return types == nullptr || rows_named(groups_of(*types), gene_expression).empty();
    };
    std::vector<std::string> of_genes = all;
    std::erase_if(of_genes, lacks_genes);
    expect(of_genes.size() == 1, "its modalities are {}; say which is the RNA with --layer mod/NAME", listed(all));
    return of_genes[0];
}

/// Adds the columns of the `shared` obs of all modalities. Those headed MODALITY:NAME are copies of a modality's own.
inline void add_shared_columns(const Table& shared, const std::string& modality, Table& obs) {
    std::unordered_map<std::string_view, std::uint32_t> row_of;
    for (std::uint32_t row = 0; row < shared.size(); ++row) row_of[shared.index[row]] = row;
    std::vector<std::uint32_t> rows;
    for (std::uint32_t row = 0; row < obs.size(); ++row) {
        const auto found = row_of.find(obs.index[row]);
        if (found == row_of.end()) return;
        const bool same_place = row < shared.size() && shared.index[row] == obs.index[row];  // a name may repeat
        rows.push_back(same_place ? row : found->second);
    }
    for (const Column& column : shared.columns) {
        if (column.name.starts_with(modality + ":")) continue;
        Column own = take_rows(column, rows);
        const Column* namesake = obs.find(own.name);
        if (namesake != nullptr && !say_the_same(*namesake, own)) own.name += "_shared";
        obs.put(std::move(own));
    }
}

/// Remarks on the other modalities, and on what all share but `obs`. Each has a map of its own in `obsm` and `varm`.
inline void leave_out_the_rest(const h5::Node& root, const std::string& modality, Remarks& remarks) {
    for (const std::string slot : {"mod", "obsm", "obsp", "varm", "varp", "uns"}) {
        for (const std::string& name : children_if_any(root, slot)) {
            if (slot == "mod" ? name == modality : root["mod"].has(name)) continue;
            remarks.leave_out(element_title(slot, name), fmt::format("it is outside mod[{}]", shown(modality)));
        }
    }
}

/// A layer of mod/NAME or mod/NAME/LAYER names the modality too.
inline Dataset read_h5mu(const h5::Node& root, const Path& file, ReadOptions options) {
    constexpr std::string_view prefix = "mod/";
    const h5::Node modalities = root["mod"];
    std::string modality;
    if (options.layer.starts_with(prefix)) {
        const std::size_t end = options.layer.find('/', prefix.size());
        modality = options.layer.substr(prefix.size(), end - prefix.size());
        options.layer = end == std::string::npos ? "" : options.layer.substr(end + 1);
        expect(modalities.has(modality), "it has no modality {}; its modalities are {}", shown(modality),
               listed(modalities.children()));
    } else {
        modality = rna_modality(modalities);
    }
    Dataset data = read_h5ad(modalities[modality], file, options);
    data.group = fmt::format("{}{}", prefix, modality);
    if (root.has("obs")) add_shared_columns(read_table(root, root["obs"]), modality, data.obs);
    leave_out_the_rest(root, modality, data.origins.remarks);
    return data;
}

}  // namespace limpid::io::detail
