#pragma once

// h5ad of anndata 0.6 and later.

#include <string>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/io/anndata/read.hpp>
#include <limpid/io/formats/h5ad_store.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io::detail {

/// Up to anndata 0.6, a column's categories are in uns. They were read with it, and need no carrying.
inline void forget_categories(Dataset& data) {
    std::erase_if(data.origins.sources[0].elements, [&](const Element& element) {
        if (element.slot != "uns" || !element.name.ends_with("_categories")) return false;
        const std::string column = element.name.substr(0, element.name.rfind('_'));
        return data.obs.find(column) != nullptr || data.var.find(column) != nullptr;
    });
}

inline Dataset read_h5ad(const h5::Node& root, const Path& file, const ReadOptions& options) {
    Dataset data = read_anndata(H5adStore(), root, file, options, root.path());
    data.format = "h5ad";
    if (root["obs"].is_dataset()) forget_categories(data);
    return data;
}

}  // namespace limpid::io::detail
