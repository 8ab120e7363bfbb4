#pragma once

// The elements of which an h5ad file is made, each with the encoding attributes of anndata 0.8 and later.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/buffer.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/dataset/json.hpp>
#include <limpid/dataset/table.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/hdf5/write.hpp>
#include <limpid/io/hdf5/write_sparse.hpp>

namespace limpid::io::detail {

/// What anndata is to take a group or a dataset for.
struct Encoding {
    std::string_view type;
    std::string_view version;
};

namespace encoding {
inline constexpr Encoding anndata{"anndata", "0.1.0"};
inline constexpr Encoding dict{"dict", "0.1.0"};
inline constexpr Encoding csr_matrix{"csr_matrix", "0.1.0"};
inline constexpr Encoding csc_matrix{"csc_matrix", "0.1.0"};
inline constexpr Encoding raw{"raw", "0.1.0"};
inline constexpr Encoding nullable_strings{"nullable-string-array", "0.1.0"};
inline constexpr Encoding nullable_boolean{"nullable-boolean", "0.1.0"};
inline constexpr Encoding nullable_integer{"nullable-integer", "0.1.0"};
inline constexpr Encoding dataframe{"dataframe", "0.2.0"};
inline constexpr Encoding categorical{"categorical", "0.2.0"};
inline constexpr Encoding array{"array", "0.2.0"};
inline constexpr Encoding string_array{"string-array", "0.2.0"};
inline constexpr Encoding rec_array{"rec-array", "0.2.0"};
inline constexpr Encoding numeric_scalar{"numeric-scalar", "0.2.0"};
inline constexpr Encoding string{"string", "0.2.0"};
}  // namespace encoding

inline void mark(const h5::Node& node, const Encoding& encoding) {
    h5::write_text_attribute(node, "encoding-type", encoding.type);
    h5::write_text_attribute(node, "encoding-version", encoding.version);
}

inline h5::Node create_element(const h5::Node& parent, const std::string& name, const Encoding& encoding) {
    h5::Node group = h5::create_group(parent, name);
    mark(group, encoding);
    return group;
}

/// Numbers or strings; one alone if the shape is empty.
inline void write_array(const h5::Node& parent, const std::string& name, const Values& values, const h5::Shape& shape,
                        const std::optional<NumberType>& narrow = {}) {
    const h5::Node dataset = h5::write_values(parent, name, values, shape, narrow);
    if (std::holds_alternative<Strings>(values)) {
        mark(dataset, shape.empty() ? encoding::string : encoding::string_array);
    } else {
        mark(dataset, shape.empty() ? encoding::numeric_scalar : encoding::array);
    }
}

inline Encoding nullable_encoding(const Column& column) {
    if (column.holds<Strings>()) return encoding::nullable_strings;
    return column.holds<Flags>() ? encoding::nullable_boolean : encoding::nullable_integer;
}

/// A column's `values`, with a mask that is true where they are `missing`.
inline void write_nullable(const h5::Node& parent, const std::string& name, const Column& column,
                           const Flags& missing) {
    const h5::Node group = create_element(parent, name, nullable_encoding(column));
    if (!column.stored.na_value.empty()) h5::write_text_attribute(group, "na-value", column.stored.na_value);
    write_array(group, "values", column.values, {column.n_values()}, column.stored.narrow);
    write_array(group, "mask", missing, {missing.size()});
}

/// Categories or an index, of which none is missing.
inline void write_names(const h5::Node& parent, const std::string& name, Values values, const StoredAs& stored) {
    const Column names{.values = std::move(values), .stored = stored};
    if (stored.nullable_names) {
        write_nullable(parent, name, names, Flags(names.n_values()));
    } else {
        write_array(parent, name, names.values, {names.n_values()}, stored.narrow);
    }
}

inline void write_categorical(const h5::Node& parent, const std::string& name, const Column& column) {
    const h5::Node group = create_element(parent, name, encoding::categorical);
    h5::write_attribute(group, "ordered", Flags{column.ordered});
    write_names(group, "categories", column.values, column.stored);
    mark(h5::write_numbers(group, "codes", *column.codes), encoding::array);
}

/// A column of a data frame, or an array of obsm or uns.
inline void write_column(const h5::Node& parent, const std::string& name, const Column& column) {
    h5::Shape shape{column.size()};
    shape.insert(shape.end(), column.row_shape.begin(), column.row_shape.end());
    if (column.codes) {
        write_categorical(parent, name, column);
    } else if (column.missing.empty()) {
        write_array(parent, name, column.values, shape, column.stored.narrow);
    } else {
        write_nullable(parent, name, column, column.missing);
    }
}

/// A data frame whose rows are named by `index`, in place of the table's own.
inline void write_table(const h5::Node& parent, const std::string& name, const Table& table, const Strings& index,
                        const MoreColumns<h5::Node>& more = {}) {
    constexpr std::size_t many_columns = 2000;  // half of those whose names fit in an ordinary attribute
    const bool is_wide = table.columns.size() > many_columns;
    const h5::Node group = is_wide ? h5::create_roomy_group(parent, name) : h5::create_group(parent, name);
    mark(group, encoding::dataframe);
    const std::string index_name = storable(name_of_index(table, index));
    h5::write_text_attribute(group, "_index", index_name);
    if (!is_a_column(index, table)) write_names(group, index_name, index, table.index_stored);
    Strings order;
    for (const Column& column : table.columns) {
        std::string stored_name = storable(column.name);
        while (group.has(stored_name) || (stored_name != column.name && table.find(stored_name) != nullptr)) {
            stored_name += '_';
        }
        write_column(group, stored_name, column);
        order.push_back(stored_name);
    }
    for (const auto further : more ? more(group) : Strings()) order.push_back(further);
    h5::write_attribute(group, "column-order", order, {order.size()});
}

/// The group of a CSR or CSC matrix, still without its datasets.
inline h5::Node create_sparse_element(const h5::Node& parent, const std::string& name, const h5::Shape& shape,
                                      bool by_column = false) {
    h5::Node group = create_element(parent, name, by_column ? encoding::csc_matrix : encoding::csr_matrix);
    h5::write_attribute(group, "shape", std::vector<std::int64_t>(shape.begin(), shape.end()), {shape.size()});
    return group;
}

inline void write_csr(const h5::Node& parent, const std::string& name, const AnyCounts& counts,
                      const ProgressCallback& progress) {
    const h5::Node group = create_sparse_element(parent, name, {counts.n_cells(), counts.n_genes()});
    h5::write_sparse(group, counts, h5::native_type<float>(), progress);
}

/// Buffers for threads to share, since a fresh one for each block would cost more in page faults than decoding does.
class BufferPool {
public:
    Buffer<float> take() {
        const std::lock_guard lock(mutex_);
        if (spare_.empty()) return {};
        Buffer<float> buffer = std::move(spare_.back());
        spare_.pop_back();
        return buffer;
    }

    void give_back(Buffer<float> buffer) {
        const std::lock_guard lock(mutex_);
        spare_.push_back(std::move(buffer));
    }

private:
    std::mutex mutex_;
    std::vector<Buffer<float>> spare_;
};

/// Fills a dataset of cells by genes, whose blocks are computed in parallel while earlier ones are written.
inline void fill_dense(const h5::Node& dataset, const DenseLayer& layer, const ProgressCallback& progress) {
    const std::size_t cells = dataset.shape()[0];
    const std::size_t genes = dataset.shape()[1];
    BufferPool pool;
    std::size_t rows_written = 0;
    const auto make_block = [&](std::size_t first, std::size_t last) {
        Buffer<float> values = pool.take();
        values.resize((last - first) * genes);
        layer(first, {values.data(), last - first, genes});
        return values;
    };
    const auto write_block = [&](Buffer<float>& values) {
        const std::size_t rows = values.size() / genes;
        h5::write_slab(dataset, {rows_written, 0}, {rows, genes}, values.data());
        rows_written += rows;
        pool.give_back(std::move(values));
    };
    const auto report = [&](std::size_t done) { notify(progress, {"writing", done, cells}); };
    stream_blocks(cells, rows_per_dense_block(genes), make_block, write_block, report);
}

/// Writes an object's members into a dict, except those that are null.
inline void write_json(const h5::Node& dict, const Json& object) {
    for (const auto& [key, value] : object.items()) {
        const std::string name = storable(key);
        if (value.is_object()) {
            write_json(create_element(dict, name, encoding::dict), value);
        } else if (value.is_binary()) {
            mark(h5::write_numbers<std::uint8_t>(dict, name, value.get_binary()), encoding::array);
        } else if (value.is_array()) {
            write_array(dict, name, json_values(value), {value.size()});
        } else if (!value.is_null()) {
            write_array(dict, name, json_values(Json::array({value})), {});
        }
    }
}

}  // namespace limpid::io::detail
