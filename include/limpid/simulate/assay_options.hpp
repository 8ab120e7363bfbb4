#pragma once

// What can be asked of a simulated sample, and presets for assays other than droplet RNA-seq.

#include <cstddef>
#include <cstdint>

#include <limpid/core/random.hpp>

namespace limpid::simulate {

/// Options of `Assay`. The defaults stand for droplet RNA-seq.
struct AssayOptions {
    std::size_t genes = 10'000;    ///< markers included
    std::size_t cells = 2'000;     ///< barcodes that hold a cell, or two
    std::size_t empties = 20'000;  ///< barcodes that hold none
    std::size_t types = 6;         ///< of cells
    std::size_t markers = 40;      ///< genes that one type alone has, for each type
    double marker_share = 0.1;     ///< of a cell's molecules
    double gene_spread = 2;        ///< sd of the genes' log levels
    double type_ratio = 0.7;       ///< each type is this much as plentiful as the one before
    double depth = 3'000;          ///< a cell's median molecules
    double soup = 200;             ///< a barcode's median ambient molecules
    double bulk = 0.01;            ///< share swapped in from the whole library
    double doublets = 0;           ///< share of the cells' barcodes that hold a second cell
    std::size_t wells = 0;         ///< that barcodes come from, each with a load of its own
    bool spatial = false;          ///< barcodes lie on a grid, types in bands, and the load follows position
    std::uint64_t seed = default_seed;

    /// Few, deep cells in plates, with no empty barcodes to show the soup.
    static AssayOptions plate() { return {.cells = 600, .empties = 0, .depth = 80'000, .soup = 2'500}; }

    /// Chromatin peaks in place of genes: far more of them, at more even levels.
    static AssayOptions atac() {
        return {.genes = 200'000,
                .cells = 1'500,
                .markers = 4'000,
                .marker_share = 0.25,
                .gene_spread = 1,
                .depth = 8'000,
                .soup = 600};
    }

    /// Many shallow bins on a slide.
    static AssayOptions visium_hd() {
        return {.cells = 20'000, .empties = 5'000, .marker_share = 0.2, .depth = 300, .soup = 30, .spatial = true};
    }

    /// Combinatorial indexing, where the load differs from well to well.
    static AssayOptions combinatorial() {
        return {.cells = 4'000, .depth = 2'000, .soup = 100, .bulk = 0.02, .wells = 48};
    }
};

}  // namespace limpid::simulate
