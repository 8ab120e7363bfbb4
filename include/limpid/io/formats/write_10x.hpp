#pragma once

// Cell Ranger 3's two formats. They hold counts and names, and no other annotation.

#include <charconv>
#include <fstream>
#include <memory>
#include <string>

#include <libdeflate.h>

#include <limpid/core/version.hpp>
#include <limpid/dataset/values.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io {

namespace detail {

inline Strings var_text(const Table& var, std::string_view column, std::string_view otherwise) {
    const Column* found = var.find(column);
    Strings strings;
    for (std::size_t g = 0; g < var.size(); ++g) {
        const std::string text = found != nullptr ? found->text(g) : "";
        strings.push_back(text.empty() ? otherwise : text);
    }
    return strings;
}

/// Fixed-length ASCII, which is all that scanpy reads here; other bytes are written as %XX.
inline void write_ascii(const h5::Node& group, const std::string& name, const Strings& strings) {
    std::vector<std::string> plain(strings.size());
    std::size_t width = 1;
    for (std::size_t i = 0; i < strings.size(); ++i) {
        for (const unsigned char c : strings[i])
            c < 128 ? plain[i] += static_cast<char>(c) : plain[i] += concat('%', std::hex, std::uppercase, +c);
        width = std::max(width, plain[i].size());
    }
    std::string text(plain.size() * width, '\0');
    for (std::size_t i = 0; i < plain.size(); ++i) plain[i].copy(&text[i * width], width);
    const h5::Turn turn;
    const h5::Id type(h5::put(H5Tcopy, H5T_C_S1));
    h5::put(H5Tset_size, *type, width);
    h5::put(H5Tset_strpad, *type, H5T_STR_NULLPAD);
    h5::write_raw(group, name, *type, {plain.size()}, text.data(), h5::As::dataset);
}

/// One gzip member. Members may follow one another in a file, so pieces are compressed in parallel.
inline std::string gzipped(std::string_view text) {
    const std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> deflater(
        libdeflate_alloc_compressor(3), libdeflate_free_compressor);
    std::string out(libdeflate_gzip_compress_bound(deflater.get(), text.size()), '\0');
    out.resize(libdeflate_gzip_compress(deflater.get(), text.data(), text.size(), out.data(), out.size()));
    return out;
}

/// `lines(first, last)` gives the text of those items.
template <class Lines>
void write_gzipped(const Path& path, std::string_view head, std::size_t n, std::size_t block, const Lines& lines,
                   const ProgressCallback& progress) {
    std::ofstream file(path, std::ios::binary);
    if (!head.empty()) file << gzipped(head);
    stream_blocks(
        n, block, [&](std::size_t first, std::size_t last) { return gzipped(lines(first, last)); },
        [&](const std::string& piece) {
            if (!(file << piece)) throw WriteError();
        },
        [&](std::size_t done) {
            notify(progress, {"writing", done, n});
        });
    file.close();
    if (!file) throw WriteError();
}

inline void write_list(const Path& path, const std::vector<Strings>& columns) {
    const auto lines = [&](std::size_t first, std::size_t last) {
        std::string text;
        for (std::size_t row = first; row < last; ++row) {
            for (const Strings& column : columns) {
                for (const char c : column[row]) text += c == '\t' || c == '\n' || c == '\r' ? ' ' : c;
                text += &column == &columns.back() ? '\n' : '\t';
            }
        }
        return text;
    };
    write_gzipped(path, "", columns[0].size(), 1 << 16, lines, {});
}

}  // namespace detail

inline void write_10x_h5(const Path& file, const Dataset& data, const ProgressCallback& progress = {}) {
    const Description values = describe(data.counts);
    h5::write_file(file, [&](const h5::Node& root) {
        h5::write_text_attribute(root, "filetype", "matrix");
        h5::write_text_attribute(root, "software_version", concat("limpid-", version));
        h5::write_values(root, "version", std::vector<std::int64_t>{2}, {}, h5::As::attribute);
        const h5::Node matrix = h5::create_group(root, "matrix"), features = h5::create_group(matrix, "features");
        const std::int32_t shape[] = {static_cast<std::int32_t>(data.var.size()),
                                      static_cast<std::int32_t>(data.obs.size())};
        h5::write_raw(matrix, "shape", h5::native_type<std::int32_t>(), {2}, shape, h5::As::dataset);
        detail::write_ascii(matrix, "barcodes", made_unique(data.obs.index));
        detail::write_ascii(features, "id", data.gene_ids());
        detail::write_ascii(features, "name", data.var.index);
        detail::write_ascii(features, "feature_type", detail::var_text(data.var, "feature_types", "Gene Expression"));
        detail::write_ascii(features, "genome", detail::var_text(data.var, "genome", "unknown"));
        detail::write_ascii(features, "_all_tag_keys", {"genome"});
        (values.whole ? h5::write_sparse<std::int32_t> : h5::write_sparse<float>)(matrix, data.counts, true, progress);
    });
}

inline void write_10x_folder(const Path& folder, const Dataset& data, const ProgressCallback& progress = {}) {
    const Description values = describe(data.counts);
    detail::write_list(folder / "barcodes.tsv.gz", {made_unique(data.obs.index)});
    detail::write_list(folder / "features.tsv.gz", {data.gene_ids(), data.var.index,
                                                    detail::var_text(data.var, "feature_types", "Gene Expression")});
    const auto lines = [&](std::size_t first, std::size_t last) {
        std::string text;
        const auto add = [&](auto number, char after, auto... format) {
            char digits[64];
            text.append(digits, std::to_chars(digits, digits + sizeof digits, number, format...).ptr) += after;
        };
        visit_cells(data.counts, first, last, [&](std::size_t cell, const auto& genes, const auto& counts) {
            for (std::size_t j = 0; j < genes.size(); ++j) {
                if (counts[j] == 0) continue;
                add(genes[j] + 1, ' ');
                add(cell + 1, ' ');
                add(counts[j], '\n', values.whole ? std::chars_format::fixed : std::chars_format::general);
            }
        });
        return text;
    };
    const std::string head = concat("%%MatrixMarket matrix coordinate ", values.whole ? "integer" : "real",
                                    " general\n%\n", data.var.size(), ' ', data.obs.size(), ' ', values.nonzeros, '\n');
    detail::write_gzipped(folder / "matrix.mtx.gz", head, data.obs.size(), 256, lines, progress);
}

}  // namespace limpid::io
