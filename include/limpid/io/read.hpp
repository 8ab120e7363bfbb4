#pragma once

// Reading a count matrix of any format. Each format's reader is in formats/.

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/probe_set.hpp>
#include <limpid/dataset/values.hpp>
#include <limpid/io/detail/file_names.hpp>
#include <limpid/io/detail/other_formats.hpp>
#include <limpid/io/formats/read_10x.hpp>
#include <limpid/io/formats/read_dense.hpp>
#include <limpid/io/formats/read_h5ad.hpp>
#include <limpid/io/formats/read_h5mu.hpp>
#include <limpid/io/formats/read_loom.hpp>
#include <limpid/io/formats/read_mtx.hpp>
#include <limpid/io/hdf5/open.hpp>
#include <limpid/io/locate.hpp>
#include <limpid/io/read_options.hpp>
#include <limpid/io/stored_matrix.hpp>

namespace limpid::io {

/// Whether the file has HDF5's signature, at its start or after a user block. Throws if it is empty or cannot be read.
inline bool is_hdf5(const Path& file) {
    constexpr std::string_view signature = "\x89HDF";
    constexpr std::streamoff smallest_user_block = 512;  // the others are twice that, four times, and so on
    std::ifstream stream(file, std::ios::binary);
    detail::expect(stream.is_open(), "it cannot be opened: {}", std::strerror(errno));
    detail::expect(stream.peek() != EOF, "it is empty or cannot be read");
    std::string found(signature.size(), '\0');
    std::streamoff place = 0;
    while (stream.seekg(place).read(found.data(), std::ssize(found))) {
        if (found == signature) return true;
        place = std::max(2 * place, smallest_user_block);
    }
    return false;
}

namespace detail {

inline void check_no_layer_is_asked(const ReadOptions& options) {
    expect(options.layer.empty() || options.layer == "X", "its format has no layers; leave --layer out");
}

/// The format is told from what the file holds, whatever its name.
inline Dataset read_hdf5(const Path& file, const ReadOptions& options) {
    const h5::Node root = h5::open(file);
    if (root.has("mod")) return read_h5mu(root, file, options);
    if (root.has("obs") && root.has("var")) return read_h5ad(root, file, options);
    if (root.has("row_attrs") && root.has("col_attrs")) return read_loom(root, file, options);
    const std::string_view other = other_hdf5_format(root.children());
    expect(other.empty(), "it is {}", other);
    expect(!matrix_groups(root).empty(), "it is an HDF5 file, but not a 10x matrix, h5ad, h5mu or loom; it holds {}",
           listed(root.children()));
    check_no_layer_is_asked(options);
    return read_10x(root, file, options);
}

/// The first bytes of a file, with any gzip undone.
inline std::string start_of(const Path& file) {
    constexpr unsigned bytes = 512;  // a tar archive's header
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> opened(gzopen(file.c_str(), "rb"), gzclose);
    std::string start(bytes, '\0');
    start.resize(opened ? std::max(gzread(opened.get(), start.data(), bytes), 0) : 0);
    return start;
}

inline Dataset read_text(const Path& file, const ReadOptions& options) {
    if (is_named_as_hdf5(file)) check_is_no_other_format(start_of(file));
    expect(!is_named_as_hdf5(file), "it is not HDF5: {}", h5::damaged);
    check_no_layer_is_asked(options);
    if (is_named_as_mtx(file)) return read_mtx(file, options);
    TextFile text(file);
    return parse_dense(text, options);
}

/// The annotations of a matrix, with as little of its counts as can be left unread.
inline Dataset read_names(const Path& file) {
    return naming(file, [&] {
        if (!is_named_as_mtx(file)) return read_hdf5(file, {.any_values = true, .most_held = 0});
        const MtxLists lists = lists_beside(file);
        return Dataset{.obs = read_barcodes(lists), .var = read_features(lists)};
    });
}

/// Only HDF5 lists the probe set. In text it shows as the genes that Cell Ranger has kept in the filtered matrix.
inline void mark_genes_of(const Path& filtered, Dataset& raw) {
    const bool by_cell_ranger = filtered.string().find("feature_bc_matrix") != std::string::npos;
    if (!by_cell_ranger || raw.var.find(probe_set_column) != nullptr) return;
    const Strings kept = read_names(filtered).gene_ids();
    const std::unordered_set<std::string_view> is_kept(kept.begin(), kept.end());
    Flags listed;
    for (const auto id : raw.gene_ids()) listed.push_back(is_kept.contains(id));
    const bool are_among_raw = std::ranges::count(listed, 1) == std::ssize(kept);
    if (are_among_raw) mark_probe_set(raw.var, std::move(listed));
}

inline Dataset read_located(const Located& found, const ReadOptions& options) {
    Dataset data = is_hdf5(found.matrix) ? read_hdf5(found.matrix, options) : read_text(found.matrix, options);
    data.source = found.matrix;
    data.cell_calls = found.cell_calls;
    if (!options.with_origins) data.origins = {};
    mark_genes_of(found.cell_calls, data);
    const bool already_judged = data.format == "h5ad";  // that is how its matrix was chosen
    if (!already_judged) data.not_counts = judge_values(data.counts).not_counts;
    if (!options.any_values) check_is_counts(data);
    return data;
}

}  // namespace detail

/// Reads a file or a quantifier's folder, of any format in docs/formats.md. A large matrix stays on disk, so a fault in
/// it may be thrown only when its block is read.
inline Dataset read(const Path& input, const ReadOptions& options = {}) {
    const Located found = naming(input, [&] { return locate(input, options.prefer_raw); });
    return naming(found.matrix, [&] { return detail::read_located(found, options); });
}

}  // namespace limpid::io
