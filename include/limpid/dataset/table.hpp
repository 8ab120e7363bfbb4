#pragma once

// Annotations of cells or genes, in the types that h5ad has.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/strings.hpp>

namespace limpid::io {

using Flags = std::vector<std::uint8_t>;
using Values = std::variant<Strings, std::vector<double>, std::vector<float>, std::vector<std::int64_t>, Flags>;

struct Column {
    std::string name;
    Values values;                                        ///< one a row or, if there are codes, the categories
    std::optional<std::vector<std::int32_t>> codes = {};  ///< -1 where the value is missing
    Flags missing = {};                                   ///< of a nullable column; else empty
    std::vector<std::size_t> row_shape = {};              ///< of a column with several values a row, as in obsm
    bool ordered = false;

    std::size_t n_values() const {
        return std::visit([](const auto& v) { return v.size(); }, values);
    }
    std::size_t width() const {
        std::size_t product = 1;
        for (const std::size_t extent : row_shape) product *= extent;
        return product;
    }
    std::size_t size() const { return codes ? codes->size() : n_values() / std::max<std::size_t>(width(), 1); }

    /// Empty for NaN.
    std::string value_text(std::size_t i) const {
        const auto print = [i]<class List>(const List& list) -> std::string {
            if constexpr (std::is_same_v<List, Strings>) {
                return std::string(list[i]);
            } else if constexpr (std::is_same_v<List, Flags>) {
                return list[i] ? "True" : "False";
            } else {
                char digits[32];
                return std::isnan(list[i]) ? "" : std::string(digits, std::to_chars(digits, digits + 32, list[i]).ptr);
            }
        };
        return std::visit(print, values);
    }

    /// Empty where the value is missing.
    std::string text(std::size_t row) const {
        if (codes) return (*codes)[row] < 0 ? "" : value_text((*codes)[row]);
        return !missing.empty() && missing[row] ? "" : value_text(row);
    }

    /// NaN for text.
    double number(std::size_t i) const {
        const auto get = [i]<class List>(const List& list) -> double {
            if constexpr (std::is_same_v<List, Strings>) {
                return NAN;
            } else {
                return static_cast<double>(list[i]);
            }
        };
        return std::visit(get, values);
    }

    bool operator==(const Column&) const = default;
};

/// A categorical column of `text(row)`, its categories in order of first appearance; empty text is missing.
template <class Text>
Column categorical_of(std::string name, std::size_t rows, const Text& text) {
    Strings levels;
    std::vector<std::int32_t> codes(rows, -1);
    std::unordered_map<std::string, std::int32_t> known;
    for (std::size_t row = 0; row < rows; ++row) {
        const std::string value(text(row));
        if (value.empty()) continue;
        const auto [place, is_new] = known.try_emplace(value, static_cast<std::int32_t>(levels.size()));
        if (is_new) levels.push_back(value);
        codes[row] = place->second;
    }
    return {std::move(name), std::move(levels), std::move(codes)};
}

/// UINT32_MAX is missing.
inline Column categorical(std::string name, Strings levels, std::span<const std::uint32_t> labels) {
    return {std::move(name), std::move(levels), std::vector<std::int32_t>(labels.begin(), labels.end())};
}

/// Any column as groups of rows.
struct Groups {
    Strings names;                      ///< only those in use
    std::vector<std::uint32_t> labels;  ///< UINT32_MAX where the value is missing
    std::size_t n_missing = 0;
};

inline Groups groups_of(const Column& column) {
    if (!column.codes)
        return groups_of(categorical_of("", column.size(), [&](std::size_t row) { return column.text(row); }));
    std::vector<std::uint32_t> renumbered(column.n_values() + 1, UINT32_MAX);  // by code + 1
    for (const auto code : *column.codes) renumbered[code + 1] = code < 0 ? UINT32_MAX : 0;
    Groups groups;
    for (std::size_t level = 0; level < column.n_values(); ++level) {
        if (renumbered[level + 1] != 0) continue;
        const std::string name = column.value_text(level);
        renumbered[level + 1] = name.empty() ? UINT32_MAX : static_cast<std::uint32_t>(groups.names.size());
        if (!name.empty()) groups.names.push_back(name);
    }
    for (const auto code : *column.codes)
        groups.n_missing += groups.labels.emplace_back(renumbered[code + 1]) == UINT32_MAX;
    return groups;
}

inline Column take_rows(const Column& column, std::span<const std::uint32_t> rows) {
    if (column.codes) return {column.name, column.values, detail::take(*column.codes, rows), {}, {}, column.ordered};
    return {
        column.name,
        std::visit([&](const auto& list) { return Values(detail::take(list, rows, column.width())); }, column.values),
        {},
        column.missing.empty() ? Flags() : detail::take(column.missing, rows),
        column.row_shape};
}

struct Table {
    Strings index;
    std::vector<Column> columns = {};
    std::string index_name = "_index";

    std::size_t size() const { return index.size(); }

    const Column* find(std::string_view name) const {
        const auto found =
            std::find_if(columns.begin(), columns.end(), [&](const Column& c) { return c.name == name; });
        return found == columns.end() ? nullptr : &*found;
    }

    Strings names() const {
        Strings all;
        for (const Column& column : columns) all.push_back(column.name);
        return all;
    }

    /// Throws, with a list of the columns there are, if this one is not.
    const Column& at(std::string_view name) const {
        const Column* column = find(name);
        if (column == nullptr)
            throw InputError(concat("there is no column ", shown(name), "; the columns are ", listed(names(), 60)));
        return *column;
    }

    /// Adds a column. One of the same name and other values is kept as NAME_input, and that name is returned.
    std::string put(Column column) {
        const auto old =
            std::find_if(columns.begin(), columns.end(), [&](const Column& c) { return c.name == column.name; });
        std::string kept;
        if (old != columns.end()) {
            bool same = *old == column || (old->row_shape.empty() && column.row_shape.empty());
            for (std::size_t row = 0; same && column.row_shape.empty() && row < column.size(); ++row)
                same = old->text(row) == column.text(row);
            if (same) return kept;
            for (kept = old->name + "_input"; find(kept) != nullptr;) kept += "_input";
            old->name = kept;
        }
        columns.push_back(std::move(column));
        return kept;
    }
};

inline Table take_rows(const Table& table, std::span<const std::uint32_t> rows) {
    Table chosen{detail::take(table.index, rows), {}, table.index_name};
    for (const Column& column : table.columns) chosen.columns.push_back(take_rows(column, rows));
    return chosen;
}

}  // namespace limpid::io
