#pragma once

#include <optional>
#include <string>
#include <vector>

#include <limpid/dataset/values.hpp>
#include <limpid/io/formats/h5ad_table.hpp>
#include <limpid/io/hdf5/matrix.hpp>

namespace limpid::io {

namespace detail {

inline StoredMatrix h5ad_matrix(const h5::Node& node, const Path& file, const ReadOptions& options) {
    if (node.is_dataset()) return dense_matrix(node, true, file);
    const bool old = node.has_attribute("h5sparse_format");
    const std::string layout = h5::text_attribute(node, old ? "h5sparse_format" : "encoding-type");
    const auto shape = h5::read_numbers<std::int64_t>(node.attribute(old ? "h5sparse_shape" : "shape"));
    require(shape.size() == 2 && (layout.starts_with("csr") || layout.starts_with("csc")), shown(node.path()),
            " is neither a dense, a CSR nor a CSC matrix");
    return sparse_matrix(node, shape[0], shape[1], layout.starts_with("csr"), file, options);
}

/// Where to look for the counts, the likeliest first.
inline std::vector<std::string> candidate_matrices(const h5::Node& root, const std::string& asked) {
    const auto layers = root.has("layers") ? root["layers"].children() : std::vector<std::string>();
    std::vector<std::string> paths{"X"};
    for (const auto& layer : layers) {
        const std::string name = lower(layer);
        if (name == "counts" || name == "raw_counts" || name == "count") paths.push_back("layers/" + layer);
    }
    paths.insert(paths.end(), {"raw/X", "raw.X"});
    if (asked == "raw") {
        paths = {"layers/raw", "raw/X", "raw.X"};
    } else if (!asked.empty()) {
        paths = {asked == "X" || asked == "raw/X" || asked.starts_with("layers/") ? asked : "layers/" + asked};
    }
    std::erase_if(paths, [&](const std::string& path) { return !has_path(root, path); });
    require(!paths.empty(), "it has no matrix ", shown(asked.empty() ? "X" : asked), "; its layers are ",
            listed(layers), ". Name one with --layer");
    if (!asked.empty()) paths.resize(1);
    return paths;
}

inline void read_obsm(const h5::Node& root, const Path& file, const ReadOptions& options, Dataset& data) {
    const h5::Node obsm = root["obsm"];
    const auto check = [&](const std::string& name, std::size_t rows) {
        require(rows == data.obs.size(), "obsm ", shown(name), " has ", rows, " rows, not ", data.obs.size(), ": ",
                h5::damaged);
    };
    if (obsm.is_dataset()) {  // up to anndata 0.6: a compound of arrays
        for (const auto& name : h5::fields(obsm)) {
            const h5::Id type(
                h5::get(H5Tget_member_type, *obsm.type(), h5::get(H5Tget_member_index, *obsm.type(), name.c_str())));
            hsize_t width = 0;
            if (h5::attempt(H5Tget_array_ndims, *type) != 1) continue;
            h5::get(H5Tget_array_dims2, *type, &width);
            check(name, obsm.size());
            h5::check_claim(obsm);
            std::vector<double> values(obsm.size() * width);
            h5::detail::read_as(obsm, *h5::Id(h5::get(H5Tarray_create2, h5::native_type<double>(), 1, &width)), name,
                                values.data());
            data.obsm.columns.push_back({.name = name, .values = std::move(values), .row_shape = {width}});
        }
    }
    for (const auto& name : obsm.children()) {
        const h5::Node node = obsm[name];
        if (node.is_dataset()) {
            check(name, data.obsm.columns.emplace_back(read_column(obsm, name)).size());
        } else if (node.has("indptr")) {
            check(name, (data.obsm_sparse[name] = h5ad_matrix(node, file, options).counts).n_cells());
        } else if (node.has_attribute("_index")) {
            check(name, (data.obsm_tables[name] = read_table(root, node)).size());
        }
    }
}

}  // namespace detail

/// Takes the first matrix of whole numbers among X, layers/counts and raw, and failing that the first of fractional
/// counts. A result of limpid's own has its counts in X.
inline Dataset read_h5ad(const h5::Node& root, const Path& file, const ReadOptions& options) {
    const bool ours = h5::has_path(root, "uns/limpid") && options.layer.empty() && root["uns"].has("beta_hat");
    Dataset data{.format = "h5ad"};
    std::optional<StoredMatrix> best;
    int best_rank = -1;
    for (const auto& path : detail::candidate_matrices(root, options.layer)) {
        StoredMatrix matrix = detail::h5ad_matrix(root[path], file, options);
        const Verdict verdict = judge_values(matrix.counts);
        const int rank = !verdict.not_counts.empty() ? 0 : verdict.whole || (ours && path == "X") ? 2 : 1;
        if (rank <= best_rank) continue;
        best = std::move(matrix), best_rank = rank, data.matrix = path, data.not_counts = verdict.not_counts;
        if (rank == 2) break;
    }
    const std::size_t cells = best->counts.n_cells(), genes = best->counts.n_genes();
    detail::for_tasks(2, [&](std::size_t task) {
        if (task == 0) return best->move_into(data, options);
        data.obs = detail::read_table(root, root["obs"]);
        data.var = detail::read_table(root, root[data.matrix == "raw/X"   ? "raw/var"
                                                 : data.matrix == "raw.X" ? "raw.var"
                                                                          : "var"]);
    });
    detail::require(data.obs.size() == cells && data.var.size() == genes, data.matrix, " has ", cells, " barcodes and ",
                    genes, " features, but obs and var name ", data.obs.size(), " and ", data.var.size(), ": ",
                    h5::damaged);
    if (root.has("obsm")) detail::read_obsm(root, file, options, data);
    return data;
}

/// The genes of an h5ad file, without reading anything else.
inline Table read_h5ad_var(const Path& file) {
    const h5::Node root = h5::open(file);
    return detail::read_table(root, root["var"]);
}

}  // namespace limpid::io
