#pragma once

// What `sweep` and `run` share: the options that choose libraries, and a line on each cleaning.

#include <cstddef>
#include <string>

#include <limpid/study/libraries.hpp>
#include <limpid/study/summaries.hpp>

#include "program.hpp"

namespace cli {

inline void add_library_options(CLI::App& parser, limpid::study::LibraryChoice& choice) {
    CLI::Option* column =
        parser.add_option("--library", choice.column,
                          "a column whose groups are called and cleaned apart; default: GEM wells, else batch");
    parser.add_flag("--one-library", choice.one, "all barcodes of a matrix share one soup")->excludes(column);
}

/// "512 cells (40 added by limpid), 9 of poor quality, 4.1% of molecules removed"
inline std::string cleaning_text(const limpid::study::Cleaning& cleaning) {
    const std::size_t added = cleaning.cells_added.value_or(0);
    return fmt::format("{} cells{}, {} of poor quality, {} of molecules removed", cleaning.cells,
                       added > 0 ? fmt::format(" ({} added by limpid)", added) : "",
                       cleaning.qc_failed ? cleaning.qc_failed->total() : 0, percent(cleaning.removed));
}

}  // namespace cli
