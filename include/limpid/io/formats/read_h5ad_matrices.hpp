#pragma once

// The counts and the arrays of obsm, as every version of anndata has written them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/formats/read_h5ad_table.hpp>
#include <limpid/io/hdf5/dense_matrix.hpp>
#include <limpid/io/hdf5/sparse_matrix.hpp>
#include <limpid/io/hdf5/values.hpp>
#include <limpid/io/read_options.hpp>

namespace limpid::io::detail {

/// A dense, CSR or CSC matrix of cells by genes.
inline StoredMatrix h5ad_matrix(const h5::Node& node, const Path& file, const ReadOptions& options) {
    if (node.is_dataset()) return dense_matrix(node, Rows::cells, file, options);
    const bool old = node.has_attribute("h5sparse_format");  // up to anndata 0.6
    const std::string layout = h5::text_attribute(node, old ? "h5sparse_format" : "encoding-type");
    const auto extent = h5::read_numbers<std::int64_t>(node.attribute(old ? "h5sparse_shape" : "shape"));
    expect(extent.size() == 2 && (layout.starts_with("csr") || layout.starts_with("csc")),
           "{} is neither a dense, a CSR nor a CSC matrix", shown(node.path()));
    const MatrixShape shape{.cells = static_cast<std::size_t>(extent[0]),
                            .genes = static_cast<std::size_t>(extent[1]),
                            .cells_in_rows = layout.starts_with("csr")};
    return sparse_matrix(node, shape, file, options);
}

inline void check_obsm_rows(const std::string& name, std::size_t rows, std::size_t cells) {
    expect(rows == cells, "obsm {} has {} rows, not {}: {}", shown(name), rows, cells, h5::damaged);
}

/// Up to anndata 0.6, obsm is a compound dataset with an array in each field.
inline std::vector<Column> read_compound_obsm(const h5::Node& obsm, std::size_t cells) {
    std::vector<Column> arrays;
    for (const std::string& name : h5::fields(obsm)) {
        std::optional<Column> array = read_array_field(obsm, name);
        if (!array) continue;
        check_obsm_rows(name, obsm.size(), cells);
        arrays.push_back(std::move(*array));
    }
    return arrays;
}

/// Adds the arrays and data frames of obsm to `data`. Anything else there stays in the file.
inline void add_obsm(const h5::Node& root, Dataset& data) {
    const h5::Node obsm = root["obsm"];
    const std::size_t cells = data.obs.size();
    if (obsm.is_dataset()) data.obsm.columns = read_compound_obsm(obsm, cells);
    const auto add = [&](const std::string& name) {
        const h5::Node node = obsm[name];
        if (is_column(node)) {
            data.obsm.columns.push_back(read_column(obsm, name));
            check_obsm_rows(name, data.obsm.columns.back().size(), cells);
        } else if (is_table(node)) {
            data.obsm_tables[name] = read_table(root, node);
            check_obsm_rows(name, data.obsm_tables[name].size(), cells);
        }
    };
    for (const std::string& name : obsm.children()) h5::if_readable([&] { add(name); });
}

}  // namespace limpid::io::detail
