#pragma once

// AnnData's `raw`, from its inputs into a result. It shares the data set's cells, and has genes of its own.

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/dataset/join_genes.hpp>
#include <limpid/io/anndata/aligned.hpp>
#include <limpid/io/anndata/sources.hpp>

namespace limpid::io::detail {

/// The `raw` of all inputs that have one, with their genes joined as those of the counts are.
template <AnnDataStore Store>
Dataset joined_raw(const Store& store, const Origins& origins, const std::vector<Part>& parts) {
    Dataset raw{.origins = {.sources = origins.sources, .cells = origins.cells}};
    for (Source& source : raw.origins.sources) source.elements.clear();
    const auto source_of = [&](const Part& part) -> Source& {
        return raw.origins.sources[part.source - origins.sources.data()];
    };
    std::vector<Dataset> inputs;
    Strings names;
    for (const Part& part : parts) {
        naming(part.source->file, [&] {
            const auto root = store.open(*part.source);
            const std::string prefix = part.path.substr(0, part.path.rfind('X'));  // raw/, or raw. up to anndata 0.6
            inputs.push_back({.var = store.table(root, root[prefix + "var"]), .source = part.source->file});
            source_of(part).elements = {{"layers", "X", part.path}};
            list_unread_columns(store, root, "var", prefix + "var", inputs.back().var, source_of(part));
            list_children(store, root, "varm", prefix + "varm", source_of(part));
        });
        names.push_back(part.source->name);
    }
    const AllGenes genes = all_genes(inputs);
    for (std::size_t i = 0; i < parts.size(); ++i) source_of(parts[i]).gene_places = genes.places[i];
    raw.var = parts.size() == 1 ? std::move(inputs[0].var) : joined_var(inputs, names, genes, raw.origins.remarks);
    raw.origins.n_genes = raw.var.size();
    return raw;
}

/// `parts` are the inputs' raw/X.
template <AnnDataStore Store, class Node>
void carry_raw(const Placer<Store>& placer, const Dataset& data, const std::vector<Part>& parts, const Node& root,
               const ProgressCallback& progress) {
    placer.write_or_remark({root, "raw", "raw"}, [&] {
        const Dataset raw = joined_raw(placer.store, data.origins, parts);
        const Carrier<Store> carrier(placer, raw.origins, data.obs.size(), raw.var, progress, "raw.");
        const Node group = placer.store.make_raw(root);
        carrier.write(slot::layers, elements_in(raw.origins, "layers")[0].parts, {group, "X", "raw"});
        placer.store.write_table(group, "var", raw.var, raw.var.index,
                                 [&](const Node& var) { return carrier.carry(slot::var, var); });
        carrier.carry(slot::varm, placer.dict_in(group, "varm"));
        placer.remarks.add(raw.origins.remarks);
    });
}

}  // namespace limpid::io::detail
