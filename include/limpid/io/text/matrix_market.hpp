#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/io/text/file.hpp>

namespace limpid::io {

namespace detail {

/// The entries of one piece of text, as runs of one cell. Most files are sorted by cell, and have few.
struct Entries {
    struct Run {
        std::uint32_t cell, length, place;
    };
    std::vector<Run> runs;
    Buffer<std::uint32_t> genes;
    Buffer<float> values;
};

inline Entries parse_entries(const std::string& text, std::size_t cells, std::size_t genes, bool cells_in_rows,
                             bool pattern) {
    Entries entries;
    entries.genes.reserve(text.size() / 8);
    entries.values.reserve(text.size() / 8);
    const char *at = text.c_str(), *end = at + text.size();  // the final NUL stops every loop
    const auto skip_blanks = [&] {
        while (*at == ' ' || *at == '\t') ++at;
    };
    const auto integer = [&] {
        skip_blanks();
        std::uint64_t value = 0;
        for (const char* start = at; *at >= '0' && *at <= '9' && at - start < 18; ++at)
            value = 10 * value + (*at - '0');
        return value;
    };
    while (at < end) {
        skip_blanks();
        if (at == end || *at == '\n' || *at == '\r' || *at == '%') {
            at = std::find_if(at, end, [](char c) { return c == '\n' || c == '\r'; }) + 1;
            continue;
        }
        const char* line = at;
        const std::uint64_t row = integer(), column = integer();
        bool sound = pattern || *at == ' ' || *at == '\t';
        skip_blanks();
        const char* number = at;
        float value = pattern ? 1 : static_cast<float>(integer());
        if (!pattern && (at == number || *at > ' ')) {
            double real = 0;
            const auto parsed = std::from_chars(number + (*number == '+'), end, real);
            sound &= parsed.ec == std::errc() && std::abs(real) <= 1e30;
            at = parsed.ptr, value = sound ? static_cast<float>(real) : 0;
        }
        skip_blanks();
        const std::uint64_t cell = (cells_in_rows ? row : column) - 1, gene = (cells_in_rows ? column : row) - 1;
        sound &= at == end || *at == '\n' || *at == '\r';
        if (!sound || cell >= cells || gene >= genes) [[unlikely]] {
            std::string_view rest(line, end - line);
            throw InputError(concat("the line ", shown(take_line(rest)),
                                    sound ? " has an index outside the size that the header gives"
                                          : " is not a row, a column and a finite number",
                                    "; the file is damaged, so make or download it again"));
        }
        ++at;
        if (entries.runs.empty() || entries.runs.back().cell != cell)
            entries.runs.push_back({static_cast<std::uint32_t>(cell), 0, 0});
        ++entries.runs.back().length;
        entries.genes.push_back(static_cast<std::uint32_t>(gene));
        entries.values.push_back(value);
    }
    return entries;
}

}  // namespace detail

/// A coordinate MatrixMarket file of `cells` barcodes and `genes` features. `cells_in_rows` is what the file's name
/// suggests, and decides only when the matrix is square. `source.next()` gives its text in whole lines.
template <class Source>
Csr<> parse_matrix_market(Source& source, std::size_t cells, std::size_t genes, bool cells_in_rows, double memory) {
    const std::string first = source.next();
    std::string_view text = first, line = take_line(text);
    while (trimmed(line).empty() && !text.empty()) line = take_line(text);
    const std::string banner = lower(trimmed(line));
    const auto says = [&](const char* word) { return banner.find(word) != std::string::npos; };
    detail::require(banner.starts_with("%%matrixmarket") && says("coordinate") && says("general") && !says("complex"),
                    "it starts with ", shown(line),
                    ", not with '%%MatrixMarket matrix coordinate integer general' (or real)");
    while ((trimmed(line).empty() || trimmed(line).starts_with('%')) && !text.empty()) line = take_line(text);
    std::uint64_t rows = 0, columns = 0, claimed = 0;
    detail::require(static_cast<bool>(std::istringstream(std::string(line)) >> rows >> columns >> claimed), "the line ",
                    shown(line), " should give the numbers of rows, columns and entries");
    detail::require((rows == cells && columns == genes) || (rows == genes && columns == cells), "it is ", rows, " by ",
                    columns, ", but the lists beside it name ", genes, " features and ", cells,
                    " barcodes; take all three files from one run");
    if (rows != columns) cells_in_rows = rows == cells;
    check_limits(cells, genes, claimed);
    detail::require_memory(16.0 * static_cast<double>(claimed), memory,
                           concat("reading ", claimed, " entries from text (HDF5 would stream)"));

    Csr<> matrix{.width = genes, .offsets = std::vector<std::uint64_t>(cells + 1)};
    std::vector<detail::Entries> parts;
    std::uint64_t found = 0;
    const bool pattern = says("pattern");
    const auto parse = [&](const std::string& piece) {
        return detail::parse_entries(piece, cells, genes, cells_in_rows, pattern);
    };
    parse_pieces(std::string(text), source, parse, [&](detail::Entries part) {
        found += part.genes.size();
        detail::require(found <= claimed, "it has more than the ", claimed,
                        " entries that its header gives; make it again");
        for (auto& run : part.runs) {
            std::uint64_t& length = matrix.offsets[run.cell + 1];
            detail::require(length + run.length <= UINT32_MAX, "it lists one barcode's entries billions of times");
            run.place = static_cast<std::uint32_t>(std::exchange(length, length + run.length));
        }
        parts.push_back(std::move(part));
    });
    detail::require(found == claimed, "it has ", found, " of the ", claimed,
                    " entries that its header gives: it is cut short; copy or download it again");
    matrix.allocate_from_lengths();
    detail::for_tasks(parts.size(), [&](std::size_t p) {
        const detail::Entries part = std::move(parts[p]);
        std::size_t from = 0;
        for (const auto& run : part.runs) {
            std::copy_n(&part.genes[from], run.length, &matrix.indices[matrix.offsets[run.cell] + run.place]);
            std::copy_n(&part.values[from], run.length, &matrix.values[matrix.offsets[run.cell] + run.place]);
            from += run.length;
        }
    });
    detail::sort_genes(matrix);
    return matrix;
}

}  // namespace limpid::io
