#pragma once

// What `quality::assess` finds of each cell.

#include <cstdint>
#include <vector>

namespace limpid::quality {

/// A cell that fails for several reasons gets the first of them.
enum class Verdict : std::uint8_t {
    pass,
    high_mito,   ///< a far larger share of its molecules is mitochondrial than in like cells
    few_counts,  ///< it has far fewer other molecules than they have
    few_genes,   ///< or far fewer genes
};

/// Each list has an entry for each cell.
struct Results {
    std::vector<std::uint32_t> n_genes = {};      ///< with a count above 0
    std::vector<float> mitochondrial_share = {};  ///< from 0 to 1; NaN without such genes, or without molecules
    std::vector<Verdict> verdicts = {};
};

}  // namespace limpid::quality
