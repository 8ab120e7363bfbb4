#pragma once

// X of a cleaned sample, as a lazy matrix. The input is read once, in its own order, however its libraries are mixed.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/study/detail/swept_sample.hpp>

namespace limpid::study::detail {

/// Cells [first, last) of the sample. `counts` has the fitted genes of every barcode.
inline Csr<> cleaned_block(const AnyCounts& counts, const SweptSample& sample, std::size_t first, std::size_t last) {
    Csr<> out{.width = counts.n_genes()};
    std::map<std::uint32_t, sweep::Cleaner<float>> cleaners;  // of the libraries met so far
    const auto rows = std::span(sample.rows).subspan(first, last - first);
    visit_chosen(counts, rows, [&](std::size_t i, const auto& genes, const auto& values) {
        const CellOrigin& origin = sample.cells[first + i];
        const SweepResults& results = sample.libraries[origin.library].results;
        auto& clean = cleaners.try_emplace(origin.library, results.mixture, results.cleaning).first->second;
        const CellArrays<float> cell{genes.data(), values.data(), genes.size()};
        if (i == 0) out.reserve_like(genes.size(), rows.size());
        out.append_nonzero(genes, clean(cell, results.fits[origin.cell], results.keys[origin.cell]));
    });
    return out;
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

/// The fitted genes cleaned, and all other features as they are in `raw`, which holds the cells alone.
inline AnyCounts cleaned_counts(const std::shared_ptr<const SweptSample>& sample, const Features& genes,
                                const AnyCounts& raw) {
    const std::size_t width = raw.n_genes();
    const auto lend = [sample, counts = genes.counts](std::size_t first, std::size_t last) {
        return AnyCounts::Block(cleaned_block(counts, *sample, first, last));
    };
    AnyCounts clean = map_genes({raw.n_cells(), genes.places.size(), lend}, genes.places, width);
    if (genes.places.size() == width) return clean;

    std::vector<std::uint32_t> others = indices_below(width);
    for (const auto g : genes.places) others[g] = no_column;
    return overlaid(clean, map_genes(raw, others, width));
}

}  // namespace limpid::study::detail
