#pragma once

// Tables as spreadsheets and scripts save them: any usual separator, quotes, padding and empty rows.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/dataset/strings.hpp>
#include <limpid/io/text/file.hpp>

namespace limpid::io {

/// Removes one record from `text`, calling `field(value)` for each of its fields, trimmed and without quotes.
/// A separator of ' ' stands for any run of spaces.
template <class Field>
void take_record(std::string_view& text, char separator, const Field& field) {
    const char *at = text.data(), *end = at + text.size();
    const auto at_line_end = [&] { return at == end || *at == '\n' || *at == '\r'; };
    for (std::string unquoted;; ++at) {
        while (at != end && *at == ' ') ++at;
        if (separator == ' ' && at_line_end()) break;
        const bool quoted = at != end && *at == '"';
        if (quoted) {
            for (unquoted.clear(), ++at; at != end && (*at != '"' || (at + 1 != end && at[1] == '"')); ++at) {
                unquoted += *at;
                at += *at == '"';
            }
            detail::require(at++ != end, "a quotation mark before ", shown(unquoted), " is never closed");
        }
        const char* start = at;
        while (!at_line_end() && *at != separator) ++at;
        const std::string_view bare(start, at - start);
        field(quoted ? trimmed(unquoted += trimmed(bare)) : bare.size() == 1 && *start > ' ' ? bare : trimmed(bare));
        if (at_line_end()) break;
    }
    text.remove_prefix(at - text.data());
    take_line(text);
}

/// The one of `candidates` that splits the most of the first lines into one same number of fields, or the first if none
/// splits any. Excel's `sep=` line settles it and is removed.
inline char take_separator(std::string_view& text, std::string_view candidates = "\t,;|") {
    if (std::string_view rest = text; lower(text.substr(0, 4)) == "sep=" && take_line(rest).size() == 5)
        return std::exchange(text, rest)[4];
    char best = candidates[0];
    std::size_t best_lines = 0;
    for (const char separator : candidates) {
        std::map<std::size_t, std::size_t> lines_with;
        std::size_t seen = 0;
        bool quoted = false;
        for (std::string_view rest = text; !rest.empty() && seen < 50;) {
            const std::string_view line = take_line(rest);
            std::size_t splits = 0;
            for (const char c : line) splits += !(quoted ^= c == '"') && c == separator;
            seen += !line.empty();
            if (splits > 0 && ++lines_with[splits] > best_lines) best_lines = lines_with[splits], best = separator;
        }
    }
    return best;
}

using Record = std::vector<std::string>;

/// Calls `take(record)` for each row that is not empty, without its trailing empty fields.
template <class Take>
void for_records(std::string_view text, const Take& take, std::string_view separators = "\t,;|") {
    require_utf8(text);
    const char separator = take_separator(text, separators);
    for (Record record; !text.empty(); record.clear()) {
        take_record(text, separator, [&](std::string_view field) { record.emplace_back(field); });
        while (!record.empty() && record.back().empty()) record.pop_back();
        if (!record.empty()) take(record);
    }
}

inline std::vector<Record> parse_records(std::string_view text) {
    std::vector<Record> records;
    for_records(text, [&](const Record& record) { records.push_back(record); });
    return records;
}

/// A heading in the form that is compared: Expect Cells, expect-cells and expect.cells are all expect_cells.
inline std::string heading(std::string_view text) {
    std::string name = lower(text);
    std::replace_if(
        name.begin(), name.end(), [](char c) { return c == ' ' || c == '-' || c == '.'; }, '_');
    return name;
}

/// A field for a CSV file. One that a spreadsheet would run as a formula gets an apostrophe before it.
inline std::string csv_field(std::string_view text) {
    std::string field =
        !text.empty() && std::string_view("=+-@\t\r").find(text[0]) != std::string_view::npos ? "'" : "";
    for (const char c : text) field.append(c == '"' ? 2 : 1, c);
    return field.find_first_of(",;\t\"\r\n") == std::string::npos ? field : '"' + field + '"';
}

}  // namespace limpid::io
