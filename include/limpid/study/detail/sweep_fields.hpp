#pragma once

// The fields of a cleaned sample: its counts, and the columns of its cells and genes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/study/detail/swept.hpp>

namespace limpid::study::detail {

/// The column of `value_of(row)`, stored as Value.
template <class Value, class ValueOf>
io::Column column_of(const char* name, std::size_t rows, const ValueOf& value_of) {
    std::vector<Value> values(rows);
    for (std::size_t row = 0; row < rows; ++row) values[row] = static_cast<Value>(value_of(row));
    return {.name = name, .values = std::move(values)};
}

inline float percent_of(float part, float total) {
    constexpr float percent = 100;
    constexpr float least_total = 1e-30F;  // so that a cell without counts gets 0
    return percent * part / std::max(total, least_total);
}

/// The columns of obs.
inline std::vector<io::Column> cell_columns(const Swept& swept) {
    const SweepResults& results = *swept.results;
    const auto& fits = results.fits;
    const std::size_t n = fits.size();
    const auto contamination = [&](std::size_t i) { return fits[i].contamination(results.mixture.beta); };
    const auto percent_mt = [&](std::size_t i) {
        return percent_of(results.mitochondrial_totals[i], results.totals[i]);
    };
    const io::Groups types_in_use = io::groups_of(io::categorical("", swept.type_names, swept.labels));

    std::vector<io::Column> columns;
    columns.push_back(io::categorical("celltype", types_in_use.names, types_in_use.labels));
    columns.push_back(column_of<std::int64_t>("z_hat", n, [&](std::size_t i) { return fits[i].type + 1; }));
    columns.push_back(column_of<float>("alpha_hat", n, [&](std::size_t i) { return fits[i].alpha; }));
    columns.push_back(column_of<float>("contamination_fraction", n, contamination));
    columns.push_back(column_of<float>("doublet_score", n, [&](std::size_t i) { return fits[i].doublet_score; }));
    columns.push_back(column_of<std::uint8_t>("is_doublet", n, [&](std::size_t i) { return fits[i].is_doublet(); }));
    columns.push_back(column_of<float>("total_counts", n, [&](std::size_t i) { return results.totals[i]; }));
    columns.push_back(column_of<float>("pct_counts_mt", n, percent_mt));
    columns.push_back(column_of<std::uint8_t>("no_counts", n, [&](std::size_t i) { return results.totals[i] == 0; }));
    return columns;
}

/// A value for each fitted gene, as one for each of the sample's `width` features. The others get 0.
template <class Values>
std::vector<float> widened(const Values& values, const Features& genes, std::size_t width) {
    std::vector<float> wide(width);
    for (std::size_t j = 0; j < genes.places.size(); ++j) wide[genes.places[j]] = static_cast<float>(values[j]);
    return wide;
}

/// The columns of var.
inline std::vector<io::Column> gene_columns(const Swept& swept, std::size_t width) {
    const auto& mixture = swept.results->mixture;
    return {{.name = "ambient_hat", .values = widened(mixture.ambient, swept.genes, width)},
            {.name = "bulk_hat", .values = widened(mixture.bulk, swept.genes, width)}};
}

/// uns['p_hat'], types x features.
inline io::Column type_profiles(const Swept& swept, std::size_t width) {
    const auto profiles = view(swept.results->mixture.profiles);
    auto wide = uninitialised<float>(profiles.rows, width);
    for (std::size_t k = 0; k < profiles.rows; ++k) {
        const std::vector<float> row = widened(profiles.row(k), swept.genes, width);
        std::copy(row.begin(), row.end(), view(wide)[k]);
    }
    return io::array_column("p_hat", wide);
}

/// The entries of both, which have the same shape and no gene in common.
inline AnyCounts overlaid(const AnyCounts& one, const AnyCounts& other) {
    const auto lend = [one, other](std::size_t first, std::size_t last) {
        const auto own = one.block(first, last);
        const auto added = other.block(first, last);
        Csr<> out{.width = one.n_genes()};
        for (std::size_t i = 0; i < last - first; ++i) {
            out.append_cell(own.genes(i), own.counts(i));
            out.offsets.pop_back();  // opens the cell again
            out.append_cell(added.genes(i), added.counts(i));
        }
        sort_genes(out);
        return AnyCounts::Block(std::move(out));
    };
    return {one.n_cells(), one.n_genes(), lend};
}

/// X: the fitted genes cleaned, and all other features as they are in `raw`, which holds the cells alone.
inline AnyCounts cleaned_counts(const Swept& swept, const AnyCounts& raw) {
    const std::size_t width = raw.n_genes();
    const AnyCounts borrowing = sweep::cleaned(swept.genes.counts, *swept.results);
    const auto lend = [borrowing, kept_alive = swept.results](std::size_t first, std::size_t last) {
        return borrowing.block(first, last);
    };
    AnyCounts clean = map_genes({borrowing.n_cells(), borrowing.n_genes(), lend}, swept.genes.places, width);
    if (swept.genes.places.size() == width) return clean;

    std::vector<std::uint32_t> others = indices_below(width);
    for (const auto g : swept.genes.places) others[g] = no_column;
    return overlaid(clean, map_genes(raw, others, width));
}

}  // namespace limpid::study::detail
