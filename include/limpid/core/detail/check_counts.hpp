#pragma once

// Tests of a caller's values, written without branches so that they vectorise.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <limpid/core/error.hpp>

namespace limpid::detail {

/// Unlike std::floor, this vectorises on any processor.
inline bool is_whole(float x) {
    constexpr float all_whole_from = 0x1p23F;  // so adding it rounds a smaller float to a whole number
    const float size = std::abs(x);
    const bool rounds_to_itself = size + all_whole_from - all_whole_from == size;
    const bool large = size >= all_whole_from;
    return rounds_to_itself | large;
}

/// Throws unless every gene index of a cell is below `n_genes` and every count is finite and not negative.
template <class Genes, class Values>
void check_cell(std::size_t cell, const Genes& genes, const Values& values, std::size_t n_genes) {
    constexpr float largest_count = 1e30F;  // leaves room for sums in a float
    constexpr bool narrow = sizeof(genes[0]) <= sizeof(std::uint32_t);
    using Index = std::conditional_t<narrow, std::uint32_t, std::size_t>;
    std::uint32_t genes_fit = 1;
    std::uint32_t values_fit = 1;
    for (std::size_t j = 0; j < genes.size(); ++j) {
        genes_fit &= static_cast<Index>(genes[j]) < static_cast<Index>(n_genes);
        values_fit &= static_cast<float>(values[j]) >= 0;
        values_fit &= static_cast<float>(values[j]) <= largest_count;
    }
    require(genes_fit, "cell ", cell, " has a gene index outside the matrix's ", n_genes, " genes");
    require(values_fit, "cell ", cell, " has a negative or non-finite value; give raw counts");
}

}  // namespace limpid::detail
