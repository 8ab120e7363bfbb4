#pragma once

// What a raw sample's own annotations tell `sweep` of its barcodes and genes.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::study::detail {

/// The column that says which barcodes are cells, or null. Space Ranger's is the second choice.
inline const io::Column* calls_column(const io::Table& obs) {
    const io::Column* is_empty = obs.find("is_empty");
    return is_empty != nullptr ? is_empty : obs.find("in_tissue");
}

/// Which barcodes are cells, by that column.
inline io::Flags cells_called_in(const io::Column& column) {
    const io::Groups answers = io::groups_of(column);
    expect(answers.n_missing == 0, "{} values of obs['{}'] are missing; fill them in, or drop the column",
           answers.n_missing, column.name);
    const bool true_means_cell = column.name == "in_tissue";
    io::Flags means_cell;
    for (const std::string_view text : answers.names) {
        means_cell.push_back(flag_in(column, io::lower(text)) == true_means_cell);
    }
    return take(means_cell, answers.labels);
}

/// The named column, which must be there, or else the usual one; null if that is not there.
inline const io::Column* named_or_usual(const io::Table& obs, const std::string& named, std::string_view usual) {
    return named.empty() ? obs.find(usual) : &obs.at(named);
}

/// Cell types from the named column, else from obs['celltype'], else none.
inline io::Groups labels_in(const io::Table& obs, const std::string& named) {
    const io::Column* column = named_or_usual(obs, named, "celltype");
    return column != nullptr ? io::groups_of(*column) : io::Groups();
}

/// Each barcode's place in its tissue, or null.
inline const io::Column* places_of(const io::Dataset& data) {
    const io::Column* places = data.obsm.find("spatial");
    return places != nullptr && places->width() >= 2 ? places : nullptr;
}

/// The named column, else Parse's first-round wells, else patches of tissue, else none.
inline std::vector<std::uint32_t> load_groups_in(const io::Dataset& data, const std::string& named) {
    if (const io::Column* column = named_or_usual(data.obs, named, "bc1_well")) return io::groups_of(*column).labels;
    if (const io::Column* places = places_of(data)) return sweep::patches(io::matrix_of(*places));
    return {};
}

/// MT-CO1, mt-Co1 and mt:CoI, with or without a genome before them, as in GRCh38_MT-CO1.
inline bool is_mitochondrial(std::string_view symbol) {
    const std::size_t genome_end = symbol.rfind('_');
    const std::string name = io::lower(genome_end == std::string_view::npos ? symbol : symbol.substr(genome_end + 1));
    return name.starts_with("mt-") || name.starts_with("mt:");
}

inline io::Flags mitochondrial_among(const io::Strings& symbols) {
    io::Flags flags(symbols.size());
    for (std::size_t g = 0; g < symbols.size(); ++g) flags[g] = is_mitochondrial(symbols[g]);
    return flags;
}

}  // namespace limpid::study::detail
