#pragma once

// Lists of cells and tables of labels, matched to a matrix by barcode.

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <limpid/io/read.hpp>

namespace limpid::io {

/// Finds barcodes by their exact name or, where that is unambiguous, whatever their letter case and their -1 suffix.
class BarcodeIndex {
public:
    /// Indexes only the barcodes that may match one of `wanted`, since a raw matrix has far more than any list.
    template <class Names>
    BarcodeIndex(const Strings& barcodes, const Names& wanted) : barcodes_(barcodes) {
        for (std::size_t i = 0; i < wanted.size(); ++i) rows_[key(wanted[i])];
        for (std::uint32_t row = 0; row < barcodes.size(); ++row) {
            if (const auto found = rows_.find(key(barcodes[row])); found != rows_.end()) found->second.push_back(row);
        }
    }

    /// UINT32_MAX if there is none.
    std::uint32_t find(std::string_view name) const {
        const auto found = rows_.find(key(name));
        if (found == rows_.end() || found->second.empty()) return UINT32_MAX;
        auto rows = found->second;
        if (rows.size() > 1) std::erase_if(rows, [&](std::uint32_t row) { return barcodes_[row] != name; });
        detail::require(rows.size() == 1, "several barcodes of the matrix match ", shown(name),
                        "; make its barcodes unique");
        return rows[0];
    }

private:
    static std::string key(std::string_view name) {
        return lower(name.ends_with("-1") || name.ends_with(".1") ? name.substr(0, name.size() - 2)
                                                                  : name);  // R writes .1
    }
    const Strings& barcodes_;
    std::unordered_map<std::string, std::vector<std::uint32_t>> rows_;
};

/// A table's rows, placed in a matrix. The column of barcodes is the one that matches most.
struct MatchedTable {
    std::vector<Record> records;
    Record header;  ///< the last row above the first match, aligned with the records; may be empty
    std::size_t barcode_column = 0;
    std::vector<std::uint32_t> rows;  ///< of the matrix, for each record
    std::size_t unmatched = 0;
};

inline MatchedTable match_table(std::vector<Record> records, const Strings& barcodes) {
    detail::require(!records.empty(), "it is empty");
    constexpr std::size_t most_columns = 8;
    std::vector<std::string_view> fields;
    for (const Record& record : records)
        fields.insert(fields.end(), record.begin(),
                      record.begin() + static_cast<std::ptrdiff_t>(std::min(record.size(), most_columns)));
    const BarcodeIndex index(barcodes, fields);
    const auto row_of = [&](const Record& record, std::size_t c) {
        return c < record.size() && !record[c].empty() ? index.find(record[c]) : UINT32_MAX;
    };
    MatchedTable table;
    std::size_t most = 0;
    for (std::size_t c = 0; c < most_columns; ++c) {
        std::unordered_set<std::uint32_t> hits{UINT32_MAX};
        for (const Record& record : records) hits.insert(row_of(record, c));
        if (hits.size() - 1 > most) most = hits.size() - 1, table.barcode_column = c;
    }
    detail::require(most > 0, "none of its barcodes is in the matrix: it has ", shown(records.back()[0]),
                    " and the matrix has ", shown(barcodes.empty() ? "" : barcodes[0]),
                    ". Check that both are of one sample");
    std::vector<Record> above;
    for (Record& record : records) {
        if (const std::uint32_t row = row_of(record, table.barcode_column); row != UINT32_MAX) {
            table.rows.push_back(row);
            table.records.push_back(std::move(record));
        } else if (table.rows.empty()) {
            above.push_back(std::move(record));
        } else {
            ++table.unmatched;
        }
    }
    // Above the first match lie titles and a header, and barcodes that the matrix lacks, which look like the others.
    const std::string& model = table.records[0][table.barcode_column];
    const auto like_a_barcode = [&](const Record& record) {
        const auto same_kind = [](char a, char b) { return (a >= 'a') == (b >= 'a') && (a >= 'A') == (b >= 'A'); };
        return record.size() == table.records[0].size() && model.size() >= 8 &&
               std::equal(model.begin(), model.end(), record[table.barcode_column].begin(),
                          record[table.barcode_column].end(), same_kind);
    };
    table.unmatched += std::erase_if(above, like_a_barcode);
    if (!above.empty()) table.header = std::move(above.back());
    detail::require(table.unmatched <= most, "only ", most, " of its ", most + table.unmatched,
                    " barcodes are in the matrix. Check that both are of one sample");
    if (table.header.size() + 1 == table.records[0].size())
        table.header.insert(table.header.begin(), "");  // as R writes it
    return table;
}

/// Labels for every barcode, missing where the table has none. They are in the column headed as cell types or clusters
/// are, or in the only other one.
inline Groups labels_of(const MatchedTable& table, std::size_t n_barcodes) {
    std::size_t width = 0, column = SIZE_MAX;
    for (const Record& record : table.records) width = std::max(width, record.size());
    for (const char* wanted :
         {"celltype", "cell_type", "label", "labels", "annotation", "type", "cluster", "seurat_clusters", "leiden"}) {
        for (std::size_t c = 0; c < table.header.size() && column == SIZE_MAX; ++c)
            column = heading(table.header[c]) == wanted ? c : column;
    }
    if (column == SIZE_MAX && width == table.barcode_column + 2 && table.barcode_column < 2)
        column = table.barcode_column + 1;
    if (column == SIZE_MAX && width == 2) column = 0;
    detail::require(column != SIZE_MAX,
                    "it should have barcodes and one column of labels, or a column headed 'celltype'; its header is ",
                    listed(table.header));
    std::vector<const std::string*> label_of(n_barcodes);
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
        const Record& record = table.records[i];
        if (column >= record.size() || record[column] == "NA") continue;
        const std::string* earlier = std::exchange(label_of[table.rows[i]], &record[column]);
        detail::require(earlier == nullptr || *earlier == record[column], "it gives barcode ",
                        shown(record[table.barcode_column]), " two labels; keep one");
    }
    return groups_of(categorical_of("", n_barcodes, [&](std::size_t row) {
        return label_of[row] != nullptr ? std::string_view(*label_of[row]) : "";
    }));
}

/// Which barcodes a table names, less those that a column such as is_cell or is_empty rules out.
inline Flags cells_of(const MatchedTable& table, std::size_t n_barcodes) {
    Flags is_cell(n_barcodes);
    for (const auto row : table.rows) is_cell[row] = 1;
    for (std::size_t c = 0; c < table.header.size(); ++c) {
        const std::string name = heading(table.header[c]);
        if (name != "is_cell" && name != "is__cell_barcode" && name != "is_empty") continue;
        for (std::size_t i = 0; i < table.rows.size(); ++i) {
            const std::string value = c < table.records[i].size() ? lower(table.records[i][c]) : "";
            is_cell[table.rows[i]] = (value == "1" || value == "true" || value == "yes") != (name == "is_empty");
        }
    }
    return is_cell;
}

/// A text table, or the barcodes of a matrix in any format but dense text.
inline MatchedTable read_barcode_table(const Path& input, const Strings& barcodes) {
    return naming(input, [&] {
        const Path file = locate(input, false).matrix;
        if (!is_hdf5(file))
            return match_table(
                parse_records(TextFile(plain_name(file).ends_with(".mtx") ? barcodes_beside(file) : file).all()),
                barcodes);
        const Strings names = read(file, {.any_values = true, .most_held = 0}).obs.index;
        std::vector<Record> records;
        for (std::size_t i = 0; i < names.size(); ++i) records.push_back({std::string(names[i])});
        return match_table(std::move(records), barcodes);
    });
}

}  // namespace limpid::io
