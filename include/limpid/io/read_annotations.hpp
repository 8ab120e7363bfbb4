#pragma once

// Chosen annotations of an h5ad file, whose matrices are never opened and may hold anything.

#include <cstddef>
#include <string>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/table.hpp>
#include <limpid/io/formats/read_h5ad_matrices.hpp>
#include <limpid/io/hdf5/open.hpp>
#include <limpid/io/hdf5/values.hpp>

namespace limpid::io {

/// An h5ad file of anndata 0.7 or later, from which each part is read when it is asked for.
class Annotations {
public:
    explicit Annotations(const Path& file) : root_(h5::open(file)) {}

    /// The rows of an array of obsm; 0 if there is no such array.
    std::size_t rows_of(const std::string& array) const { return has_array(array) ? shape_of(array)[0] : 0; }

    /// What an array of obsm takes once it is read. All but floats are held as wide as doubles.
    double bytes_of(const std::string& array) const {
        if (!has_array(array)) return 0;
        const h5::Node values = root_["obsm"][array];
        const bool are_floats = h5::number_type_of(values.type()) == NumberType::of<float>();
        return static_cast<double>(values.size() * (are_floats ? sizeof(float) : sizeof(double)));
    }

    /// About what reading obs takes, for each cell.
    double bytes_of_obs_row() const {
        constexpr double of_name = 150;   // as HDF5 hands it over, and as it is kept
        constexpr double of_column = 12;  // a number, or a code as it is read and as it is kept
        return of_name + of_column * static_cast<double>(root_["obs"].children().size());
    }

    /// All of obs.
    Table obs() const { return detail::read_table(root_, root_["obs"]); }

    /// Adds an array of obsm to `arrays`, if the file has it. It must have so many rows.
    void add_array(const std::string& name, std::size_t rows, Table& arrays) const {
        if (!has_array(name)) return;
        detail::check_obsm_rows(name, rows_of(name), rows);
        arrays.columns.push_back(detail::read_column(root_["obsm"], name));
    }

    /// The colours that scanpy has given to the categories of a column of obs, if any.
    Strings colours_of(const std::string& column) const {
        const std::string name = storable(fmt::format("{}_colors", column));
        if (!root_["uns"].has(name) || !detail::is_plain(root_["uns"][name])) return {};
        const Column colours = detail::read_column(root_["uns"], name);
        return colours.holds<Strings>() ? strings_of(colours) : Strings();
    }

private:
    bool has_array(const std::string& name) const {
        return root_.has("obsm") && root_["obsm"].has(name) && detail::is_plain(root_["obsm"][name]);
    }

    h5::Shape shape_of(const std::string& array) const { return root_["obsm"][array].shape(); }

    h5::Node root_;
};

}  // namespace limpid::io
