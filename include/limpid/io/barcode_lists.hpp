#pragma once

// Lists of cells and tables of labels, matched to a matrix by barcode.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <limpid/dataset/column.hpp>
#include <limpid/dataset/flags.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/io/detail/file_names.hpp>
#include <limpid/io/formats/mtx_lists.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/text/delimited.hpp>
#include <limpid/io/text/table_header.hpp>
#include <limpid/io/text/unread_flags.hpp>

namespace limpid::io {

/// Finds barcodes by their exact name or, where that is unambiguous, whatever their letter case and their -1 suffix.
class BarcodeIndex {
public:
    /// What `find` gives for a name that matches no barcode.
    static constexpr std::uint32_t no_row = UINT32_MAX;

    /// Borrows the `barcodes`, and indexes only those that may match one of `wanted`, since a raw matrix has far more
    /// than any list.
    template <class Names>
    BarcodeIndex(const Strings& barcodes, const Names& wanted) : barcodes_(barcodes) {
        for (const auto& name : wanted) rows_.try_emplace(key_of(name));
        for (std::uint32_t row = 0; row < barcodes.size(); ++row) {
            const auto found = rows_.find(key_of(barcodes[row]));
            if (found != rows_.end()) found->second.push_back(row);
        }
    }

    /// The row of one of the wanted names, or no_row. Throws if several barcodes match it equally well.
    std::uint32_t find(std::string_view name) const {
        const auto found = rows_.find(key_of(name));
        if (found == rows_.end() || found->second.empty()) return no_row;
        if (found->second.size() == 1) return found->second[0];
        std::vector<std::uint32_t> exact = found->second;
        std::erase_if(exact, [&](std::uint32_t row) { return barcodes_[row] != name; });
        detail::expect(exact.size() == 1, "several barcodes of the matrix match {}; make its barcodes unique",
                       shown(name));
        return exact[0];
    }

private:
    static std::string key_of(std::string_view name) {
        std::string key = lower(name);
        std::ranges::replace(key, '.', '-');  // as R writes a dash in a name
        if (key.ends_with("-1")) key.resize(key.size() - 2);
        return key;
    }

    const Strings& barcodes_;
    std::unordered_map<std::string, std::vector<std::uint32_t>> rows_;
};

/// A table's rows, placed in a matrix.
struct MatchedTable {
    std::vector<Record> records;      ///< those whose barcode is in the matrix
    Record header;                    ///< aligned with the records; may be empty
    std::size_t barcode_column = 0;   ///< the column that matches most
    std::vector<std::uint32_t> rows;  ///< of the matrix, for each record
    std::size_t unmatched = 0;        ///< records whose barcode the matrix lacks, less those marked as no cells
};

namespace detail {

/// How many of a table's first columns may hold its barcodes. Each that is tried enlarges the index.
inline constexpr std::size_t barcode_columns_tried = 8;

inline BarcodeIndex index_for(const std::vector<Record>& records, const Strings& barcodes) {
    std::vector<std::string_view> wanted;
    for (const Record& record : records) {
        for (std::size_t c = 0; c < std::min(record.size(), barcode_columns_tried); ++c) wanted.push_back(record[c]);
    }
    return {barcodes, wanted};
}

inline std::uint32_t row_of(const Record& record, std::size_t column, const BarcodeIndex& index) {
    const std::string_view name = field_of(record, column);
    return name.empty() ? BarcodeIndex::no_row : index.find(name);
}

struct BarcodeColumn {
    std::size_t column = 0;
    std::size_t matches = 0;  ///< different barcodes of the matrix that it names
};

/// The first of the columns that match most.
inline BarcodeColumn best_barcode_column(const std::vector<Record>& records, const BarcodeIndex& index) {
    BarcodeColumn best;
    for (std::size_t column = 0; column < barcode_columns_tried; ++column) {
        std::unordered_set<std::uint32_t> rows;
        for (const Record& record : records) rows.insert(row_of(record, column, index));
        rows.erase(BarcodeIndex::no_row);
        if (rows.size() > best.matches) best = {column, rows.size()};
    }
    return best;
}

/// How many of the records are not marked as other than cells.
inline std::size_t not_ruled_out(const std::vector<Record>& records, const Record& header) {
    const std::optional<CallsColumn> calls = find_calls_column(header);
    if (!calls) return records.size();
    const auto may_be_cell = [&](const Record& record) { return !calls->rules_out(field_of(record, calls->place)); };
    return std::ranges::count_if(records, may_be_cell);
}

/// Parts the records into matches, others and a header. At least one must match in `column`.
inline MatchedTable matched_by(std::vector<Record> records, std::size_t column, const BarcodeIndex& index) {
    MatchedTable table{.barcode_column = column};
    std::vector<Record> above;
    std::vector<Record> below;
    for (Record& record : records) {
        const std::uint32_t row = row_of(record, column, index);
        if (row != BarcodeIndex::no_row) {
            table.rows.push_back(row);
            table.records.push_back(std::move(record));
        } else {
            (table.rows.empty() ? above : below).push_back(std::move(record));
        }
    }
    table.header = TableBody(table.records, column).take_header(above);
    table.unmatched = not_ruled_out(above, table.header) + not_ruled_out(below, table.header);
    return table;
}

/// The column that is headed as cell types or clusters are, else the only one besides barcodes and row numbers.
inline std::size_t label_column(const MatchedTable& table) {
    if (const auto headed = headed_as_labels(table.header, table.barcode_column)) return *headed;
    const std::size_t width = width_of(table.records);
    const std::size_t after_barcodes = table.barcode_column + 1;
    if (table.barcode_column <= 1 && after_barcodes + 1 == width) return after_barcodes;
    expect(width == 2,
           "it should have barcodes and one column of labels, or a column headed 'celltype'; its header is {}",
           listed(table.header));
    return 0;
}

/// A matrix's barcodes as a table, with its column of calls if it has one.
inline std::vector<Record> records_of(const Table& obs) {
    std::vector<Record> records{{"barcode"}};
    for (const auto barcode : obs.index) records.push_back({std::string(barcode)});
    if (const std::optional<CallsColumn> calls = find_calls_column(obs.names())) {
        const Column& column = obs.columns[calls->place];
        records[0].push_back(column.name);
        for (std::size_t row = 0; row < obs.size(); ++row) records[row + 1].push_back(column.text(row));
    }
    return records;
}

/// R's write.table parts fields by spaces, which otherwise may stand within a name. Likewise a semicolon may stand
/// within a label, and a comma within a number. The barcodes show which parts the fields.
inline std::vector<Record> records_of_text(std::string_view text, const Strings& barcodes) {
    const auto has = [&](char c) { return text.find(c) != std::string_view::npos; };
    std::vector<Record> records = parse_records(text);
    const bool may_be_spaced = width_of(records) == 1 && has(' ');
    const bool is_ambiguous = may_be_spaced || (has(';') && has(','));
    if (!is_ambiguous || best_barcode_column(records, index_for(records, barcodes)).matches > 0) return records;
    return parse_records(text, may_be_spaced ? " " : ",");
}

/// A text table's records, or those of a matrix.
inline std::vector<Record> records_in(const Path& input, const Strings& barcodes) {
    const Path file = locate(input, /*prefer_raw=*/false).matrix;
    if (is_named_as_mtx(file) || is_hdf5(file)) return records_of(read_names(file).obs);
    return records_of_text(TextFile(file).all(), barcodes);
}

}  // namespace detail

/// Places a table's records among a matrix's barcodes. Throws unless at least half of them match.
inline MatchedTable match_table(std::vector<Record> records, const Strings& barcodes) {
    detail::expect(!records.empty(), "it is empty");
    const BarcodeIndex index = detail::index_for(records, barcodes);
    const auto [column, matches] = detail::best_barcode_column(records, index);
    detail::expect(matches > 0,
                   "none of its barcodes is in the matrix: it has {} and the matrix has {}. "
                   "Check that both are of one sample",
                   shown(records.back()[0]), shown(barcodes.empty() ? "" : barcodes[0]));
    MatchedTable table = detail::matched_by(std::move(records), column, index);
    detail::expect(table.unmatched <= matches,
                   "only {} of its {} barcodes are in the matrix. Check that both are of one sample", matches,
                   matches + table.unmatched);
    return table;
}

/// The same of another matrix's `obs`, with its column of calls if it has one.
inline MatchedTable match_cells(const Table& obs, const Strings& barcodes) {
    return match_table(detail::records_of(obs), barcodes);
}

/// The same of a file: a text table, or the barcodes of a matrix in any format but dense text.
inline MatchedTable read_barcode_table(const Path& input, const Strings& barcodes) {
    return naming(input, [&] { return match_table(detail::records_in(input, barcodes), barcodes); });
}

/// Which of the `barcodes` are named in any of the files of Located::pool_calls.
inline Flags cells_of_pool(const std::vector<Path>& pool_calls, const Strings& barcodes) {
    std::unordered_set<std::string> named;
    for (const Path& file : pool_calls) {
        const bool by_tag = file.extension() == ".json";
        const Strings own = by_tag ? detail::read_tagged_cells(file) : detail::read_names(file).obs.index;
        for (const auto barcode : own) named.emplace(barcode);
    }
    Flags is_named;
    for (const auto barcode : barcodes) is_named.push_back(named.contains(std::string(barcode)));
    return is_named;
}

/// Labels for every barcode, missing where the table has none or NA. They are in the column headed as cell types or
/// clusters are, or in the only other one.
inline Groups labels_of(const MatchedTable& table, std::size_t n_barcodes) {
    const std::size_t column = detail::label_column(table);
    std::vector<const std::string*> labels(n_barcodes);
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
        const Record& record = table.records[i];
        if (spells_missing(detail::field_of(record, column))) continue;
        const std::string* earlier = labels[table.rows[i]];
        detail::expect(earlier == nullptr || *earlier == record[column], "it gives barcode {} two labels; keep one",
                       shown(record[table.barcode_column]));
        labels[table.rows[i]] = &record[column];
    }
    const auto label_at = [&](std::size_t row) {
        return labels[row] != nullptr ? with_plain_spaces(*labels[row]) : "";
    };
    return groups_of(categorical_of("", n_barcodes, label_at));
}

/// Whether a table has columns beside its barcodes, and none of them is known to hold calls.
inline bool has_unread_columns(const MatchedTable& table) {
    return detail::width_of(table.records) > 1 && !find_calls_column(table.header);
}

/// Which barcodes a table names, less those that any column such as is_cell or is_empty rules out. Throws if such a
/// column is unclear, or if it has none such but another that may be of flags.
inline Flags cells_of(const MatchedTable& table, std::size_t n_barcodes) {
    const std::vector<CallsColumn> calls = calls_columns(table.header);
    if (calls.empty()) detail::check_has_no_flags(table.records, table.header, table.barcode_column);
    Flags is_cell(n_barcodes);
    Flags is_named(n_barcodes);
    for (std::size_t i = 0; i < table.rows.size(); ++i) {
        const Record& record = table.records[i];
        const std::uint32_t row = table.rows[i];
        const auto agrees = [&](const CallsColumn& own) { return own.calls_cell(detail::field_of(record, own.place)); };
        const bool called = std::ranges::all_of(calls, agrees);
        detail::expect(is_named[row] == 0 || called == (is_cell[row] != 0),
                       "it says both that barcode {} is a cell and that it is none; keep one",
                       shown(record[table.barcode_column]));
        is_cell[row] = called;
        is_named[row] = 1;
    }
    return is_cell;
}

}  // namespace limpid::io
