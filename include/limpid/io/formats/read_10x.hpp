#pragma once

// 10x HDF5. Cell Ranger 3 and later write one group, `matrix`; Cell Ranger 2 wrote a group for each genome.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/probe_set.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/detail/file_names.hpp>
#include <limpid/io/formats/read_h5ad_table.hpp>
#include <limpid/io/hdf5/sparse_matrix.hpp>
#include <limpid/io/hdf5/values.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io::detail {

/// The names of the root's groups that hold a matrix.
inline std::vector<std::string> matrix_groups(const h5::Node& root) {
    auto names = root.has("matrix") ? std::vector<std::string>{"matrix"} : root.children();
    const auto is_other = [&](const std::string& name) {
        return !has_path(root, name + "/indptr") || !has_path(root, name + "/barcodes");
    };
    std::erase_if(names, is_other);
    return names;
}

/// Cell Ranger 2's lists, which lie in the matrix's own group. The ids are the first column.
inline Table read_10x_genes(const h5::Node& group) {
    Table var{h5::read_strings(group["gene_names"])};
    var.columns.push_back({"gene_ids", h5::read_strings(group["genes"])});
    return var;
}

/// Marks the genes that no list under `target_sets` has. Lists that do not fit are of a matrix from before some tool
/// cut it.
inline void mark_targets(const h5::Node& target_sets, Table& var) {
    Flags listed(var.size());
    for (const std::string& name : target_sets.children()) {
        if (!target_sets[name].is_dataset()) continue;
        for (const std::int64_t g : h5::read_numbers<std::int64_t>(target_sets[name])) {
            if (g < 0 || g >= std::ssize(listed)) return;
            listed[g] = 1;
        }
    }
    if (std::ranges::count(listed, 1) > 0) mark_probe_set(var, std::move(listed));
}

/// Adds nothing unless the node has a value for each feature.
inline void add_10x_column(const h5::Node& node, const std::string& name, Table& var) {
    if (!is_plain(node) || node.size() != var.size()) return;
    if (name == "feature_type") {
        var.columns.push_back(categorical_of("feature_types", h5::read_strings(node)));
    } else if (name == "genome") {
        var.columns.push_back(categorical_of(name, h5::read_strings(node)));
    } else {
        var.columns.push_back({name, h5::read_values(node)});
    }
}

/// The later group `features`: the ids first, and then whatever else has a value for each feature.
inline Table read_10x_features(const h5::Node& features, Remarks& remarks) {
    Table var{h5::read_strings(features["name"])};
    var.columns.push_back({"gene_ids", h5::read_strings(features["id"])});
    for (const std::string& name : features.children()) {
        if (is_one_of(name, {"id", "name", "target_sets"}) || name.starts_with('_')) continue;
        const std::size_t n_before = var.columns.size();
        const auto add = [&] { add_10x_column(features[name], name, var); };
        if (name == "feature_type") {
            add();  // it says which features the job is about
        } else {
            h5::if_readable(add);
        }
        if (var.columns.size() > n_before) continue;
        remarks.leave_out(element_title("features", name), "no value can be read from it for each feature");
    }
    if (features.has("target_sets")) mark_targets(features["target_sets"], var);
    return var;
}

inline Dataset read_10x_group(const h5::Node& group, const Path& file, const ReadOptions& options) {
    const auto extent = h5::read_numbers<std::int64_t>(group["shape"]);
    expect(extent.size() == 2, "its shape does not have two numbers: {}", h5::damaged);
    const MatrixShape shape{.cells = static_cast<std::size_t>(extent[1]), .genes = static_cast<std::size_t>(extent[0])};
    Dataset data = dataset_of(sparse_matrix(group, shape, file, options), options);
    data.obs.index = h5::read_strings(group["barcodes"]);
    data.var =
        group.has("features") ? read_10x_features(group["features"], data.origins.remarks) : read_10x_genes(group);
    const std::size_t n_ids = data.var.columns[0].size();
    expect(data.obs.size() == shape.cells && data.var.size() == shape.genes && n_ids == shape.genes,
           "its shape is {} barcodes by {} features, but it names {} and {}: {}", shape.cells, shape.genes,
           data.obs.size(), data.var.size(), h5::damaged);
    return data;
}

/// Cells [first, last) of matrices of the same cells, with the genes of each after those of the one before.
inline Csr<> side_by_side(const std::vector<AnyCounts>& parts, std::size_t first, std::size_t last) {
    Csr<> cells;
    std::vector<AnyCounts::Block> blocks;
    std::vector<std::size_t> first_genes;
    for (const AnyCounts& part : parts) {
        blocks.push_back(part.block(first, last));
        first_genes.push_back(cells.width);
        cells.width += part.n_genes();
    }
    for (std::size_t i = 0; i < last - first; ++i) {
        for (std::size_t p = 0; p < parts.size(); ++p) {
            const auto genes = blocks[p].genes(i);
            const auto counts = blocks[p].counts(i);
            for (std::size_t j = 0; j < genes.size(); ++j) cells.push(first_genes[p] + genes[j], counts[j]);
        }
        cells.end_cell();
    }
    return cells;
}

/// The groups of several genomes, side by side.
inline Dataset read_10x_genomes(const h5::Node& root, const Path& file, const ReadOptions& options) {
    Dataset data;
    std::vector<AnyCounts> parts;
    Strings ids;
    Strings genomes;
    for (const std::string& genome : matrix_groups(root)) {
        Dataset part = read_10x_group(root[genome], file, options);
        expect(parts.empty() || part.obs.index == data.obs.index,
               "its genomes have different barcodes; save each in a file of its own");
        data.obs = std::move(part.obs);
        data.bytes_held += part.bytes_held;
        parts.push_back(part.counts);
        for (std::size_t g = 0; g < part.var.size(); ++g) {
            data.var.index.push_back(part.var.index[g]);
            ids.push_back(part.var.columns[0].text(g));
            genomes.push_back(genome);
        }
    }
    data.var.columns = {{"gene_ids", ids}, categorical_of("genome", genomes)};
    const auto lend = [parts](std::size_t first, std::size_t last) {
        return AnyCounts::Block(side_by_side(parts, first, last));
    };
    data.counts = AnyCounts(data.obs.size(), data.var.size(), lend);
    return data;
}

inline Dataset read_10x(const h5::Node& root, const Path& file, const ReadOptions& options) {
    const std::vector<std::string> groups = matrix_groups(root);
    Dataset data =
        groups.size() == 1 ? read_10x_group(root[groups[0]], file, options) : read_10x_genomes(root, file, options);
    data.format = "10x HDF5";
    return data;
}

}  // namespace limpid::io::detail
