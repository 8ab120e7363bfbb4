#pragma once

// A dense CSV or TSV table of counts with names along both edges.

#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <limpid/core/sparse_product.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/io/text/delimited.hpp>

namespace limpid::io {

namespace detail {

inline std::optional<float> parse_count(std::string_view field) {
    if (field.size() == 1 && field[0] >= '0' && field[0] <= '9') return static_cast<float>(field[0] - '0');
    if (field.starts_with('+')) field.remove_prefix(1);
    double value = 0;
    const auto parsed = std::from_chars(field.data(), field.data() + field.size(), value);
    if (parsed.ec != std::errc() || parsed.ptr != field.data() + field.size() || !(std::abs(value) <= 1e30)) return {};
    return static_cast<float>(value);
}

/// Positive if the names look like genes, negative if like cells.
inline int gene_likeness(const Strings& names) {
    bool genes = false, cells = false;
    for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), 100'000); ++i) {
        const std::string name = lower(names[i]), symbol = name.substr(name.find_last_of("_|") + 1);
        std::size_t bases = 0;
        for (const char c : names[i])
            cells |= (bases = c == 'A' || c == 'C' || c == 'G' || c == 'T' ? bases + 1 : 0) >= 10;
        cells |= name.starts_with("cell") || name.starts_with("barcode");
        genes |= name.starts_with("gene") || name.starts_with("mt-") ||
                 (name.starts_with("ens") && name.find("g000") != std::string::npos);
        for (const char* common : {"actb", "gapdh", "malat1", "b2m", "eef1a1", "rpl13", "cd74", "cd3e", "vim"})
            genes |= symbol == common;
    }
    return static_cast<int>(genes) - static_cast<int>(cells);
}

struct DenseRows {
    Strings names;
    Csr<> values;
    std::string like_thousands = {};  ///< a value such as 1.200
    bool has_decimals = false;        ///< a value with a point that can only be a decimal one
};

inline DenseRows parse_dense_rows(std::string_view text, char separator, std::size_t width) {
    DenseRows rows{{}, {.width = width}};
    while (!text.empty()) {
        std::string name;
        std::size_t fields = 0, numbers = 0;
        take_record(text, separator, [&](std::string_view field) {
            if (fields++ == 0) return static_cast<void>(name = field);
            if (field.empty()) return;
            const auto value = parse_count(field);
            if (!value) [[unlikely]] {
                throw InputError(
                    concat("row ", shown(name), " holds ", shown(field),
                           ", which is not a number. Write counts "
                           "with a decimal point and no thousands separator, and keep only names and counts"));
            }
            if (const std::size_t point = field.size() > 1 ? field.find('.') : std::string_view::npos;
                point != std::string_view::npos) {
                if (point >= 1 && point <= 3 && field.size() == point + 4 && field[0] != '0')
                    rows.like_thousands = field;
                rows.has_decimals |= field != rows.like_thousands;
            }
            if (*value != 0) rows.values.push(fields - 2, *value);
            numbers += fields <= width + 1 ? 1 : width + 1;
        });
        if (name.empty() && numbers == 0) continue;
        require(numbers == width && !name.empty(), "row ", shown(name), " should have a name and ", width,
                " counts, one for each column; fill any empty fields with 0, or download the file again if it is cut "
                "short");
        require_utf8(name);
        rows.names.push_back(name);
        rows.values.end_cell();
    }
    return rows;
}

/// Spreadsheets invite a row or column of totals, and a table may lack its column of names.
inline void check_names(const Strings& rows, const Strings& columns) {
    bool numbers = true;
    for (const Strings* names : {&rows, &columns}) {
        for (std::size_t i = 0; i < names->size(); ++i) {
            const std::string name = lower((*names)[i]);
            require(name != "total" && name != "totals" && name != "sum" && name != "grand total",
                    "it has a row or column ", shown((*names)[i]), ", which would pass for a gene or cell; delete it");
            numbers &= names != &rows || parse_count(name).has_value();
        }
    }
    require(!numbers || made_unique(rows) == rows,
            "its first column holds numbers that repeat, not names; add the names of the rows");
}

}  // namespace detail

/// The header is the last line before the first that is as wide as the table's body and ends in a number.
template <class Source>
Dataset parse_dense(Source& source, const ReadOptions& options) {
    std::string first = source.next();
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    for (std::string more;
         std::count_if(first.begin(), first.end(), ends_line) < 24 && !(more = source.next()).empty();)
        first += more;
    std::string_view text = first;
    const char separator = take_separator(text, "\t,;| ");
    std::vector<std::pair<Record, std::string_view>> top;  // each with the text after it
    for (std::string_view rest = text; !rest.empty() && top.size() < 12;) {
        Record record;
        take_record(rest, separator, [&](std::string_view field) { record.emplace_back(field); });
        while (!record.empty() && record.back().empty()) record.pop_back();
        if (!record.empty()) top.emplace_back(std::move(record), rest);
    }
    std::size_t fields = 0;
    for (const auto& [record, rest] : top)
        fields = detail::parse_count(record.back()) ? std::max(fields, record.size()) : fields;
    const auto header = std::find_if(top.begin(), top.end(), [&](const auto& line) {
        return line.first.size() + 1 >= fields && &line != &top.back() && (&line + 1)->first.size() == fields &&
               detail::parse_count((&line + 1)->first[fields / 2]);
    });
    detail::require(
        fields >= 2 && header != top.end() && header->first.size() <= fields,
        "it is neither 10x HDF5, h5ad, loom nor MatrixMarket, nor a table of counts with a header and, in each "
        "row, one name followed by numbers alone; "
        "if it has further columns of text, delete them");
    detail::require(
        header == top.begin() || fields < 3 || (header - 1)->first.size() + 1 < std::max<std::size_t>(fields, 4),
        "it has two header rows, starting with ", listed(header == top.begin() ? Record() : (header - 1)->first, 3),
        "; keep only the one that names the columns");
    const std::size_t width = fields - 1, corners = header->first.size() - width;
    Strings columns, corner, rows;
    for (std::size_t i = 0; i < header->first.size(); ++i) {
        require_utf8(header->first[i]);
        (i < corners ? corner : columns).push_back(header->first[i]);
    }
    std::vector<Csr<>> parts;
    double bytes = 0;
    std::string like_thousands;
    bool has_decimals = false;
    const auto parse = [&](const std::string& piece) { return detail::parse_dense_rows(piece, separator, width); };
    parse_pieces(std::string(header->second), source, parse, [&](detail::DenseRows part) {
        for (std::size_t i = 0; i < part.names.size(); ++i) rows.push_back(part.names[i]);
        detail::require_memory(bytes += 16.0 * static_cast<double>(part.values.n_stored()), options.memory,
                               "reading the table so far");
        parts.push_back(std::move(part.values));
        like_thousands = std::max(like_thousands, part.like_thousands), has_decimals |= part.has_decimals;
    });
    detail::require(like_thousands.empty() || has_decimals, "the point in ", shown(like_thousands),
                    " may set thousands apart or mark decimals; save the table without thousands separators");
    detail::check_names(rows, columns);
    const int evidence =
        2 * (detail::gene_likeness(rows) - detail::gene_likeness(columns)) + detail::gene_likeness(corner);
    detail::require(
        options.rows != Rows::detect || evidence != 0,
        "its names do not show whether rows are genes or cells; say which with --rows genes or --rows cells");
    const bool genes_in_rows = options.rows == Rows::detect ? evidence > 0 : options.rows == Rows::genes;
    Dataset data{.obs = {genes_in_rows ? columns : rows},
                 .var = {genes_in_rows ? rows : columns},
                 .format = genes_in_rows ? "dense text, genes in rows" : "dense text, cells in rows"};
    check_limits(data.obs.size(), data.var.size());
    Csr<> matrix = stack_cells(std::move(parts), width);
    data.hold(genes_in_rows ? transposed(matrix) : std::move(matrix));
    return data;
}

}  // namespace limpid::io
