#pragma once

// The lines `row column value` of a MatrixMarket file. This is the hot loop of its parser.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/strings.hpp>
#include <limpid/io/detail/matrix_shape.hpp>
#include <limpid/io/limits.hpp>
#include <limpid/io/text/file.hpp>

namespace limpid::io::detail {

/// What the lines above the entries say.
struct MatrixMarketHeader {
    MatrixShape shape;
    std::uint64_t entries = 0;
    bool pattern = false;  ///< the entries have no value, and each stands for 1
};

/// One line. Rows and columns count from 1.
struct Entry {
    std::uint64_t row = 0;
    std::uint64_t column = 0;
    float value = 1;
    bool sound = true;  ///< whether the line held these and nothing else
};

/// Walks a piece of text. The NUL that ends a std::string stops every loop, so none need test for the end.
class EntryScanner {
public:
    explicit EntryScanner(const std::string& text) : at_(text.c_str()), end_(at_ + text.size()) {}

    /// All the text that is left.
    std::string_view rest() const { return {at_, end_}; }

    /// Moves past blanks, empty lines and comments, to the next entry or the end.
    void skip_to_entry() {
        while (true) {
            while (is_blank(*at_) || is_line_end(*at_)) ++at_;
            if (*at_ != '%') return;
            at_ = std::find_if(at_, end_, is_line_end);
        }
    }

    /// Reads up to the end of the line.
    Entry take_entry(bool pattern) {
        Entry entry;
        entry.row = take_digits();
        skip_blanks();
        entry.column = take_digits();
        if (!pattern) {
            const bool set_apart = is_blank(*at_);
            skip_blanks();
            const std::optional<float> value = take_value();
            entry.value = value.value_or(0);
            entry.sound = set_apart && value.has_value();
        }
        skip_blanks();
        entry.sound &= is_line_end(*at_) || at_ == end_;
        return entry;
    }

private:
    static bool is_blank(char c) { return c == ' ' || c == '\t'; }

    void skip_blanks() {
        while (is_blank(*at_)) ++at_;
    }

    /// 0 if there are none.
    std::uint64_t take_digits() {
        constexpr std::uint64_t base = 10;
        constexpr std::ptrdiff_t most_digits = 18;  // so that the number cannot overflow
        const char* const start = at_;
        std::uint64_t number = 0;
        while (*at_ >= '0' && *at_ <= '9' && at_ - start < most_digits) {
            number = base * number + (*at_ - '0');
            ++at_;
        }
        return number;
    }

    /// Nothing unless it is a finite number. Most are digits alone, which need no general parser.
    std::optional<float> take_value() {
        const char* const start = at_;
        const std::uint64_t whole = take_digits();
        const bool digits_alone = at_ != start && *at_ <= ' ';
        if (digits_alone) return static_cast<float>(whole);
        double real = 0;
        const auto parsed = std::from_chars(*start == '+' ? start + 1 : start, end_, real);
        at_ = parsed.ptr;
        if (parsed.ec != std::errc() || !(std::abs(real) <= largest_value)) return std::nullopt;
        return static_cast<float>(real);
    }

    const char* at_;
    const char* end_;
};

/// The entries of one piece of text, as runs of one cell. Most files are sorted by cell, and have few runs.
struct Entries {
    struct Run {
        std::uint32_t cell = 0;
        std::uint32_t length = 0;
        std::uint32_t place = 0;  ///< how many of the cell's entries come before it in the whole file
    };
    std::vector<Run> runs;
    Buffer<std::uint32_t> genes;
    Buffer<float> values;

    void add(std::uint32_t cell, std::uint32_t gene, float value) {
        if (runs.empty() || runs.back().cell != cell) runs.push_back({.cell = cell});
        ++runs.back().length;
        genes.push_back(gene);
        values.push_back(value);
    }
};

/// Refuses the line with which `text` starts.
[[noreturn]] inline void refuse_entry(std::string_view text, std::string_view fault) {
    throw InputError(fmt::format("the line {} {}; the file is damaged, so make or download it again",
                                 shown(take_line(text)), fault));
}

inline Entries parse_entries(const std::string& text, const MatrixMarketHeader& header) {
    constexpr std::size_t bytes_per_line = 8;  // few lines are shorter, so the lists seldom have to grow
    const MatrixShape shape = header.shape;
    const bool pattern = header.pattern;
    Entries entries;
    entries.genes.reserve(text.size() / bytes_per_line);
    entries.values.reserve(text.size() / bytes_per_line);
    EntryScanner scanner(text);
    while (true) {
        scanner.skip_to_entry();
        const std::string_view line = scanner.rest();
        if (line.empty()) return entries;
        const Entry entry = scanner.take_entry(pattern);
        if (!entry.sound) refuse_entry(line, "is not a row, a column and a finite number");
        // An index of 0 wraps round to the largest number, and so is outside too.
        const std::uint64_t cell = (shape.cells_in_rows ? entry.row : entry.column) - 1;
        const std::uint64_t gene = (shape.cells_in_rows ? entry.column : entry.row) - 1;
        if (cell >= shape.cells || gene >= shape.genes) {
            refuse_entry(line, "has an index outside the size that the header gives");
        }
        entries.add(static_cast<std::uint32_t>(cell), static_cast<std::uint32_t>(gene), entry.value);
    }
}

}  // namespace limpid::io::detail
