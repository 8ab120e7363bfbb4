#pragma once

#include <string>
#include <vector>

#include <limpid/io/hdf5/matrix.hpp>

namespace limpid::io {

namespace detail {

inline Column as_categories(std::string name, const Strings& strings) {
    return categorical_of(std::move(name), strings.size(), [&](std::size_t i) { return strings[i]; });
}

/// One group in the layout of Cell Ranger 2 or 3.
inline Dataset read_10x_group(const h5::Node& group, const Path& file, const ReadOptions& options) {
    const auto shape = h5::read_numbers<std::int64_t>(group["shape"]);
    require(shape.size() == 2, "its shape does not have two numbers: ", h5::damaged);
    Dataset data{.format = "10x HDF5"};
    sparse_matrix(group, shape[1], shape[0], true, file, options).move_into(data, options);
    data.obs.index = h5::read_strings(group["barcodes"]);
    const bool modern = group.has("features");
    const h5::Node features = modern ? group["features"] : group;
    data.var.index = h5::read_strings(features[modern ? "name" : "gene_names"]);
    data.var.columns.push_back({"gene_ids", h5::read_strings(features[modern ? "id" : "genes"])});
    for (const auto& name : modern ? features.children() : std::vector<std::string>()) {
        const h5::Node node = features[name];
        if (name == "id" || name == "name" || name.starts_with('_') || !node.is_dataset() ||
            node.size() != data.var.size())
            continue;
        if (name == "feature_type" || name == "genome") {
            data.var.columns.push_back(
                as_categories(name == "genome" ? name : "feature_types", h5::read_strings(node)));
        } else {
            data.var.columns.push_back({name, h5::read_values(node)});
        }
    }
    require(data.obs.size() == data.counts.n_cells() && data.var.size() == data.counts.n_genes() &&
                data.var.columns[0].size() == data.var.size(),
            "its shape is ", shape[1], " barcodes by ", shape[0], " features, but it names ", data.obs.size(), " and ",
            data.var.size(), ": ", h5::damaged);
    return data;
}

}  // namespace detail

/// The root groups that hold a matrix: `matrix`, or one for each genome.
inline std::vector<std::string> matrix_groups(const h5::Node& root) {
    auto names = root.has("matrix") ? std::vector<std::string>{"matrix"} : root.children();
    std::erase_if(names,
                  [&](const std::string& name) { return !root[name].has("indptr") || !root[name].has("barcodes"); });
    return names;
}

/// Several genomes are set side by side.
inline Dataset read_10x(const h5::Node& root, const Path& file, const ReadOptions& options) {
    const auto names = matrix_groups(root);
    if (names.size() == 1) return detail::read_10x_group(root[names[0]], file, options);
    Dataset data{.format = "10x HDF5"};
    std::vector<AnyCounts> parts;
    Strings ids, genomes;
    for (const auto& name : names) {
        const Dataset part = detail::read_10x_group(root[name], file, options);
        detail::require(parts.empty() || part.obs.index == data.obs.index,
                        "its genomes have different barcodes; save each in a file of its own");
        data.obs = part.obs;
        data.bytes_held += part.bytes_held;
        parts.push_back(part.counts);
        for (std::size_t g = 0; g < part.var.size(); ++g) {
            data.var.index.push_back(part.var.index[g]);
            ids.push_back(part.var.columns[0].text(g));
            genomes.push_back(name);
        }
    }
    data.var.columns = {{"gene_ids", ids}, detail::as_categories("genome", genomes)};
    data.counts =
        AnyCounts(data.obs.size(), ids.size(), [parts, width = ids.size()](std::size_t first, std::size_t last) {
            std::vector<AnyCounts::Block> blocks;
            blocks.reserve(parts.size());
            for (const auto& part : parts) blocks.push_back(part.block(first, last));
            Csr<> out{.width = width};
            for (std::size_t i = 0; i < last - first; ++i, out.end_cell()) {
                for (std::size_t p = 0, shift = 0; p < parts.size(); shift += parts[p++].n_genes()) {
                    for (std::size_t j = 0; j < blocks[p].genes(i).size(); ++j)
                        out.push(shift + blocks[p].genes(i)[j], blocks[p].counts(i)[j]);
                }
            }
            return AnyCounts::Block(std::move(out));
        });
    return data;
}

}  // namespace limpid::io
