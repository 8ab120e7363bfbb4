#pragma once

#include <fstream>

#include <limpid/io/formats/read_10x.hpp>
#include <limpid/io/formats/read_dense.hpp>
#include <limpid/io/formats/read_h5ad.hpp>
#include <limpid/io/formats/read_loom.hpp>
#include <limpid/io/locate.hpp>

namespace limpid::io {

inline bool is_hdf5(const Path& file) {
    char start[4] = {};
    detail::require(static_cast<bool>(std::ifstream(file, std::ios::binary).read(start, 1)),
                    "it is empty or cannot be opened");
    std::ifstream(file, std::ios::binary).read(start, 4);
    return std::string_view(start, 4) == "\x89HDF";
}

namespace detail {

inline Dataset read_file(const Path& file, const ReadOptions& options) {
    const auto require_no_layer = [&] {
        require(options.layer.empty() || options.layer == "X", "its format has no layers; leave --layer out");
    };
    if (is_hdf5(file)) {
        const h5::Node root = h5::open(file);
        if (root.has("obs") && root.has("var")) return read_h5ad(root, file, options);
        if (root.has("row_attrs") && root.has("col_attrs")) return read_loom(root, file, options);
        require(!matrix_groups(root).empty(), "it is an HDF5 file, but not a 10x matrix, h5ad or loom; it holds ",
                listed(root.children()));
        require_no_layer();
        return read_10x(root, file, options);
    }
    require(file.extension() != ".h5ad" && file.extension() != ".h5" && file.extension() != ".loom",
            "it is not HDF5: ", h5::damaged);
    require_no_layer();
    if (plain_name(file).ends_with(".mtx")) return read_mtx(file, options);
    TextFile text(file);
    return parse_dense(text, options);
}

}  // namespace detail

/// Reads a file or a quantifier's folder, of any format in docs/formats.md. A large matrix stays on disk, so a fault in
/// it may be thrown only when its block is read.
inline Dataset read(const Path& input, const ReadOptions& options = {}) {
    const Located found = naming(input, [&] { return locate(input, options.prefer_raw); });
    return naming(found.matrix, [&] {
        Dataset data = detail::read_file(found.matrix, options);
        data.source = found.matrix;
        data.cell_calls = found.cell_calls;
        if (data.format != "h5ad") data.not_counts = judge_values(data.counts).not_counts;
        if (options.any_values) return data;
        detail::require(data.obs.size() > 0 && data.var.size() > 0, "it has no barcodes or no features");
        detail::require(data.not_counts.empty(), "the values", data.matrix.empty() ? "" : " in " + data.matrix,
                        " are not counts: they look ", data.not_counts, ". Give the raw counts",
                        data.matrix.empty() ? "" : ", or name their layer with --layer");
        return data;
    });
}

}  // namespace limpid::io
