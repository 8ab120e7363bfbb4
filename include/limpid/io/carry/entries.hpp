#pragma once

// An entry of `uns`, copied from its file into a result.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/io/carry/matrices.hpp>
#include <limpid/io/formats/read_h5ad_table.hpp>
#include <limpid/io/formats/write_h5ad_elements.hpp>

namespace limpid::io::detail {

/// Before anndata 0.8 a dict is a group that says nothing of itself.
inline bool is_dict(const h5::Node& node) {
    const std::string encoding = h5::text_attribute(node, "encoding-type");
    return !node.is_dataset() && !node.has_attribute("h5sparse_format") && (encoding.empty() || encoding == "dict");
}

/// What anndata 0.8 would have called a dataset.
inline Encoding encoding_of(const h5::Node& dataset) {
    const auto kind = h5::get(H5Tget_class, *dataset.type());
    const bool scalar = dataset.shape().empty();
    if (kind == H5T_STRING) return scalar ? encoding::string : encoding::string_array;
    if (kind == H5T_COMPOUND && h5::fields(dataset) != std::vector<std::string>{"r", "i"}) return encoding::rec_array;
    return scalar ? encoding::numeric_scalar : encoding::array;
}

/// Up to anndata 0.6, a string is a list of one, of fixed length.
inline bool is_old_string(const h5::Node& node) {
    if (!node.is_dataset() || node.has_attribute("encoding-type") || node.size() != 1) return false;
    return h5::get(H5Tget_class, *node.type()) == H5T_STRING && !h5::is_variable_string(*node.type());
}

/// Copies anything but a dict as it is, except that one from before anndata 0.8 gets today's encoding.
inline void copy_entry(const h5::Node& parent, const std::string& name, const Part& part, const h5::Node& node) {
    if (is_table(node) && h5::text_attribute(node, "encoding-version") != encoding::dataframe.version) {
        const Table table = read_group_table(node);
        write_table(parent, name, table, table.index);
    } else if (node.has_attribute("h5sparse_format")) {
        const std::optional<MatrixLayout> layout = matrix_layout(node);
        h5::check_sound(layout.has_value() && layout->rows() <= INT32_MAX);
        const auto rows = indices_below(layout->rows());
        const auto columns = indices_below(layout->width());
        write_matrix(parent, name, {.parts = {{part, rows, columns}}, .shape = {rows.size(), columns.size()}}, {});
    } else if (is_old_string(node)) {
        write_array(parent, name, h5::read_strings(node), {});
    } else if (const h5::Node made = h5::copy(node, parent, name); !made.has_attribute("encoding-type")) {
        mark(made, encoding_of(node));
    }
}

}  // namespace limpid::io::detail
