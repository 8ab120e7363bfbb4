#pragma once

// Tables one below another, where a column may be absent from some and differ in type between others.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/dataset/table.hpp>

namespace limpid::io {
namespace detail {

/// What one table gives to a stacked column.
struct ColumnPart {
    const Column* column;  ///< null if the table lacks it
    std::size_t rows;
};

/// The values as they are. Every part must have a column of `first`'s type.
inline Values stacked_alike(const std::vector<ColumnPart>& parts, const Column& first) {
    const auto stack = [&]<class List>(const List&) {
        List all;
        for (const ColumnPart& part : parts) {
            for (const auto value : std::get<List>(part.column->values)) all.push_back(value);
        }
        return Values(std::move(all));
    };
    return std::visit(stack, first.values);
}

/// The values as doubles; NaN for a part that is absent, or whose rows are not of `first`'s shape.
inline std::vector<double> stacked_numbers(const std::vector<ColumnPart>& parts, const Column& first) {
    std::vector<double> all;
    for (const auto& [column, rows] : parts) {
        const bool fits = column != nullptr && column->row_shape == first.row_shape;
        for (std::size_t i = 0; i < rows * first.width(); ++i) all.push_back(fits ? column->number(i) : NAN);
    }
    return all;
}

/// The values' text as categories; missing for a part that is absent.
inline Column stacked_categories(const std::vector<ColumnPart>& parts, const std::string& name) {
    std::size_t all_rows = 0;
    for (const ColumnPart& part : parts) all_rows += part.rows;
    CategoryCoder coder(all_rows);
    for (const auto& [column, rows] : parts) {
        for (std::size_t row = 0; row < rows; ++row) coder.add_row(column != nullptr ? column->text(row) : "");
    }
    return std::move(coder).column(name);
}

/// One column from several, of which `first` is the first that is there. It keeps their type if they share one.
inline Column stacked_column(const std::vector<ColumnPart>& parts, const Column& first) {
    const auto is_plain = [&](const Column& column) {
        return !column.codes && column.missing.empty() && column.row_shape == first.row_shape;
    };
    const auto is_like_first = [&](const ColumnPart& part) {
        return part.column != nullptr && is_plain(*part.column) && part.column->values.index() == first.values.index();
    };
    const auto is_absent_or_numbers = [&](const ColumnPart& part) {
        if (part.column == nullptr) return true;
        const Values& values = part.column->values;
        const bool numbers = !std::holds_alternative<Strings>(values) && !std::holds_alternative<Flags>(values);
        return numbers && is_plain(*part.column);
    };
    if (std::all_of(parts.begin(), parts.end(), is_like_first)) {
        return {.name = first.name, .values = stacked_alike(parts, first), .row_shape = first.row_shape};
    }
    const bool is_array = !first.row_shape.empty();
    if (is_array || std::all_of(parts.begin(), parts.end(), is_absent_or_numbers)) {
        return {.name = first.name, .values = stacked_numbers(parts, first), .row_shape = first.row_shape};
    }
    return stacked_categories(parts, first.name);
}

}  // namespace detail

/// Every column of any of the tables, over the rows of them all. Table t has `sizes[t]` rows, whatever its index.
inline std::vector<Column> stack_tables(const std::vector<const Table*>& tables,
                                        const std::vector<std::size_t>& sizes) {
    const auto parts_of = [&](const std::string& name) {
        std::vector<detail::ColumnPart> parts(tables.size());
        for (std::size_t t = 0; t < tables.size(); ++t) parts[t] = {tables[t]->find(name), sizes[t]};
        return parts;
    };
    Table all;
    for (const Table* table : tables) {
        for (const Column& column : table->columns) {
            if (all.find(column.name) != nullptr) continue;
            all.columns.push_back(detail::stacked_column(parts_of(column.name), column));
        }
    }
    return std::move(all.columns);
}

}  // namespace limpid::io
