#pragma once

// One raw sample of a chosen assay, with its true counts, for testing ambient removal.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/simulate/assay_options.hpp>
#include <limpid/simulate/detail/assay_sampler.hpp>

namespace limpid::simulate {

/// A simulated sample. The cells come first, then the empty barcodes. Type k's markers are the k-th run of genes.
struct Assay {
    Csr<> counts;                       ///< what a sequencer would report
    Csr<> own;                          ///< the part of that which came from each barcode's own cells
    std::vector<std::uint32_t> types;   ///< of the cells
    std::vector<std::uint32_t> guests;  ///< the type of a doublet's second cell; a singlet is its own guest
    std::vector<std::uint32_t> wells;   ///< of the barcodes; empty in an assay without wells
    Matrix<float> places;               ///< barcodes x 2: the column and the row on a square grid

    /// Draws the whole sample.
    explicit Assay(const AssayOptions& options = {})
        : counts{.width = options.genes},
          own{.width = options.genes},
          places(zeros<float>(options.cells + options.empties, 2)) {
        const bool has_cells = options.cells > 0 && options.types > 0;
        const bool has_genes = options.markers > 0 && options.genes > options.types * options.markers;
        detail::require(has_cells && has_genes, "an assay needs cells, types, and more genes than markers");

        detail::AssaySampler sampler(options);
        for (std::size_t index = 0; index < n_rows(places); ++index) {
            const detail::AssayBarcode barcode = sampler.draw(index, counts, own);
            places(index, 0) = static_cast<float>(barcode.column);
            places(index, 1) = static_cast<float>(barcode.row);
            if (options.wells > 0) wells.push_back(barcode.well);
            if (index < options.cells) {
                types.push_back(barcode.type);
                guests.push_back(barcode.guest);
            }
        }
    }
};

}  // namespace limpid::simulate
