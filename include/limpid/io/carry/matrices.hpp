#pragma once

// A matrix of one or several inputs, written with its rows and columns in new places. It keeps its type and its form as
// far as the inputs share those, and only a block of it is ever in memory.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/carry/row_writers.hpp>
#include <limpid/io/carry/stored_rows.hpp>
#include <limpid/io/hdf5/number_types.hpp>
#include <limpid/io/hdf5/open.hpp>

namespace limpid::io::detail {

/// The group that holds a source. It is opened anew for each use, since there may be more inputs than open files.
inline h5::Node open_source(const Source& source) {
    const h5::Node root = h5::open(source.file);
    return source.group.empty() ? root : root[source.group];
}

/// A part, and how it lies in its file.
struct MatrixPart : PlacedPart {
    MatrixLayout layout;

    /// Any complaint names the file.
    template <class Use>
    auto read(const Use& use) const {
        return naming(part.source->file, [&] { return use(part.within(open_source(*part.source))); });
    }

    explicit MatrixPart(const PlacedPart& placed) : PlacedPart(placed), layout(read(matrix_layout).value()) {
        if (transposed && layout.shape.size() == 2) layout.transpose();
    }
};

/// The parts' own type if they share it, else the narrowest type of number that holds them all.
inline h5::Id common_value_type(const std::vector<MatrixPart>& parts, bool sparse) {
    const h5::Id& first = parts[0].layout.type;
    const auto is_as_first = [&](const MatrixPart& part) { return h5::get(H5Tequal, *part.layout.type, *first) > 0; };
    if (!h5::number_type_of(first) && std::ranges::all_of(parts, is_as_first)) return h5::Id(h5::get(H5Tcopy, *first));
    std::optional<NumberType> common;
    for (const MatrixPart& part : parts) {
        const h5::Id& type = part.layout.type;
        const auto own = h5::is_flag_type(type) ? NumberType::of<std::uint8_t>() : h5::number_type_of(type);
        expect(own.has_value(), "the inputs hold it in types that have nothing in common");
        common = common_type(common.value_or(*own), *own);
    }
    if (sparse && common->is_real) common = common_type(*common, NumberType::of<float>());  // scipy has no float16
    return h5::type_for(*common);
}

/// The whole is dense if every part is, unless over half of it would be gaps. Loom's layers become sparse, as they do
/// when anndata reads them.
inline MatrixLayout layout_of_whole(const std::vector<MatrixPart>& parts, const WholeMatrix& asked) {
    MatrixLayout whole{.shape = {asked.shape.begin(), asked.shape.end()}};
    for (const MatrixPart& part : parts) {
        whole.entries += part.layout.sparse ? part.layout.entries : part.area();
        whole.sparse |= part.layout.sparse || part.layout.by_column;
    }
    const bool could_be_sparse =
        whole.shape.size() == 2 && h5::get(H5Tget_class, *parts[0].layout.type) != H5T_COMPOUND;
    whole.sparse |= could_be_sparse && asked.mostly_gaps;
    whole.type = common_value_type(parts, whole.sparse);
    return whole;
}

/// Hands some `rows` to the writer, a block at a time. Where one is no_column, the writer gets an empty row.
template <class Writer, class Report>
void copy_chosen(StoredRows& stored, std::span<const std::uint32_t> rows, const ColumnPlaces& columns, Writer& writer,
                 const Report& report) {
    constexpr std::size_t most_rows = 1 << 16;  // in a block, since even an empty one takes memory
    std::size_t next = 0;
    while (next < rows.size()) {
        const std::size_t first = next;
        std::vector<std::uint32_t> block;
        for (double filled = 0; next < rows.size() && filled < 1 && block.size() < most_rows; ++next) {
            if (rows[next] == no_column) continue;
            block.push_back(rows[next]);
            filled += stored.share_of_block(rows[next]);
        }
        const std::vector<StoredRow> read = stored.read(block);
        const StoredRow empty;
        auto row = read.begin();
        for (std::size_t i = first; i < next; ++i) writer.add(rows[i] == no_column ? empty : *row++, columns);
        report(next);
    }
}

/// The same of a part. One that is sparse and goes in unchanged is not taken apart into rows.
template <class Writer>
void copy_run(const MatrixPart& part, std::span<const std::uint32_t> rows, const h5::Id& type, Writer& writer,
              const ProgressCallback& progress) {
    const ColumnPlaces columns{part.columns, is_every_index(part.columns, part.columns.size())};
    const auto report = [&](std::size_t done) { notify(progress, {"copying", done, rows.size()}); };
    part.read([&](const h5::Node& node) {
        StoredRows stored(node, part.layout, type);
        if constexpr (std::same_as<Writer, SparseRowWriter>) {
            const bool is_by_row = part.layout.sparse && !part.layout.by_column;
            if (is_by_row && columns.unchanged && is_every_index(rows, part.layout.rows())) {
                writer.add_all(stored, report);
                return;
            }
        }
        copy_chosen(stored, rows, columns, writer, report);
    });
}

/// Goes through the whole in runs of rows that are of one part or of none.
template <class Writer>
void copy_rows(const std::vector<MatrixPart>& parts, std::size_t n_rows, const h5::Id& type, Writer writer,
               const ProgressCallback& progress) {
    std::vector<std::uint32_t> part_of(n_rows, no_label);
    std::vector<std::uint32_t> rows(n_rows, no_column);
    for (std::uint32_t p = 0; p < parts.size(); ++p) {
        for (std::uint32_t row = 0; row < parts[p].rows.size(); ++row) {
            const std::uint32_t place = parts[p].rows[row];
            if (place == no_column) continue;
            part_of[place] = p;
            rows[place] = row;
        }
    }
    std::size_t first = 0;
    while (first < n_rows) {
        const std::uint32_t p = part_of[first] == no_label ? 0 : part_of[first];
        std::size_t last = first + 1;
        while (last < n_rows && (part_of[last] == p || part_of[last] == no_label)) ++last;
        copy_run(parts[p], std::span(rows).subspan(first, last - first), type, writer, progress);
        first = last;
    }
    writer.finish();
}

inline void write_matrix(const h5::Node& parent, const std::string& name, const WholeMatrix& asked,
                         const ProgressCallback& progress) {
    std::vector<MatrixPart> parts(asked.parts.begin(), asked.parts.end());
    MatrixLayout whole = layout_of_whole(parts, asked);
    if (!whole.sparse) {
        copy_rows(parts, whole.rows(), whole.type, DenseRowWriter(parent, name, whole), progress);
        return;
    }
    whole.by_column = parts.size() == 1 && parts[0].layout.sparse && parts[0].layout.by_column;
    if (whole.by_column) {
        parts[0].layout.transpose();
        std::swap(parts[0].rows, parts[0].columns);
    }
    const std::size_t lines = whole.shape[whole.by_column ? 1 : 0];
    copy_rows(parts, lines, whole.type, SparseRowWriter(parent, name, whole), progress);
}

}  // namespace limpid::io::detail
