#pragma once

// Columns and tables, to and from the classes of the same names in limpid/_tables.py.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include <limpid/dataset/table.hpp>

#include "python.hpp"

namespace python {

inline io::Strings strings_from(nb::handle list) {
    io::Strings strings;
    for (const nb::handle item : list) {
        Py_ssize_t size = 0;
        const char* text = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
        if (text == nullptr) nb::raise_python_error();
        strings.push_back({text, static_cast<std::size_t>(size)});
    }
    return strings;
}

inline nb::list list_of(const io::Strings& strings) {
    nb::list list;
    for (const std::string_view text : strings) list.append(str_of(text));
    return list;
}

/// Of an array of integers or reals.
inline io::NumberType number_type_of(const nb::dlpack::dtype& type) {
    constexpr std::size_t bits_in_byte = 8;
    const auto code = static_cast<nb::dlpack::dtype_code>(type.code);
    return {.bytes = type.bits / bits_in_byte,
            .is_real = code == nb::dlpack::dtype_code::Float,
            .is_signed = code != nb::dlpack::dtype_code::UInt};
}

/// numpy's name for it, such as u2.
inline std::string dtype_of(const io::NumberType& type) {
    const char of_integers = type.is_signed ? 'i' : 'u';
    return fmt::format("{}{}", type.is_real ? 'f' : of_integers, type.bytes);
}

/// Numbers are held as wide as those of a file are, and remember their own type.
inline io::Column column_of_numbers(nb::handle array) {
    const nb::dlpack::dtype dtype = nb::cast<nb::ndarray<nb::ro>>(array).dtype();
    if (dtype == nb::dtype<bool>()) return {.values = vector_of<std::uint8_t, bool>(array)};
    const io::NumberType type = number_type_of(dtype);
    io::Column column;
    if (type.is_real) {
        column.values = type.bytes <= sizeof(float) ? io::Values(vector_of<float>(array)) : vector_of<double>(array);
    } else if (dtype == nb::dtype<std::uint64_t>()) {
        column.values = vector_of<std::uint64_t>(array);
    } else {
        column.values = vector_of<std::int64_t>(array);
    }
    column.store_as(type);
    return column;
}

inline io::Column column_from(nb::handle given, std::string name) {
    const nb::object values = given.attr("values");
    io::Column column =
        nb::isinstance<nb::list>(values) ? io::Column{"", strings_from(values)} : column_of_numbers(values);
    column.name = std::move(name);
    if (const nb::object codes = given.attr("codes"); !codes.is_none()) column.codes = vector_of<std::int32_t>(codes);
    if (const nb::object mask = given.attr("missing"); !mask.is_none()) {
        column.missing = vector_of<std::uint8_t, bool>(mask);
    }
    column.row_shape = nb::cast<std::vector<std::size_t>>(given.attr("row_shape"));
    column.ordered = nb::cast<bool>(given.attr("ordered"));
    column.stored.na_value = nb::cast<std::string>(given.attr("na_value"));
    return column;
}

/// The same of what may be None.
inline std::optional<io::Column> column_if_any(nb::handle given, const std::string& name) {
    if (given.is_none()) return std::nullopt;
    return column_from(given, name);
}

inline io::Table table_from(nb::handle given) {
    io::Column index = column_from(given.attr("index"), "");
    io::Table table{.index_name = nb::cast<std::string>(given.attr("index_name")), .index_stored = index.stored};
    table.index = io::strings_of(std::move(index));
    for (const auto [name, column] : nb::cast<nb::dict>(given.attr("columns"))) {
        table.columns.push_back(column_from(column, nb::cast<std::string>(name)));
    }
    return table;
}

/// A list of strings, or a flat array.
inline nb::object values_of(const io::Column& column) {
    const auto convert = [&]<class List>(const List& list) -> nb::object {
        if constexpr (std::is_same_v<List, io::Strings>) {
            return list_of(list);
        } else if constexpr (std::is_same_v<List, io::Flags>) {
            return array_over<std::uint8_t>(list).attr("astype")("bool");
        } else {
            // astype also gives 64 bits numpy's usual type, which anndata can write, in place of its twin longlong.
            return array_over<typename List::value_type>(list).attr("astype")(dtype_of(column.number_type()));
        }
    };
    return std::visit(convert, column.values);
}

/// As numpy or pandas holds it.
inline nb::object array_of(const io::Column& column) {
    const nb::object given = call("_tables", "Column", values_of(column));
    if (column.codes) given.attr("codes") = array_over<std::int32_t>(*column.codes);
    if (!column.missing.empty()) given.attr("missing") = values_of({.values = column.missing});
    given.attr("row_shape") = column.row_shape;
    given.attr("ordered") = column.ordered;
    given.attr("na_value") = column.stored.na_value;
    return call("_tables", "array_of", given);
}

}  // namespace python
