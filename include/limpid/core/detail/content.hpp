#pragma once

// A hash of a barcode's counts, for random choices that must not depend on the order of the barcodes.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/check_counts.hpp>
#include <limpid/core/random.hpp>

namespace limpid::detail {

/// What is learnt of one barcode's counts besides their sum.
struct Content {
    std::uint32_t key;
    bool whole;
};

/// The key is a sum over the entries, so their order and stored zeros do not change it. The loop has no branch, so
/// that it vectorises.
template <class Genes, class Values>
Content content_of(const Genes& genes, const Values& values) {
    constexpr int low_bits = 12;                   // of a count as a float: they are 0 in whole counts up to 4,096
    constexpr int gene_shift = 13;                 // these two spread a gene's index over all 32 bits
    constexpr std::uint32_t offset = 0x9e3779b9U;  // 2^32 over the golden ratio
    std::uint32_t sum = 0;
    std::uint32_t any_fraction = 0;
    for (std::size_t j = 0; j < genes.size(); ++j) {
        const auto count = static_cast<float>(values[j]);
        const auto gene = static_cast<std::uint32_t>(genes[j]);
        const std::uint32_t gene_hash = (gene ^ (gene << gene_shift)) + offset;
        sum += (std::bit_cast<std::uint32_t>(count) >> low_bits) * gene_hash;
        any_fraction |= !is_whole(count);
    }
    return {.key = static_cast<std::uint32_t>(scramble(sum)), .whole = any_fraction == 0};
}

/// At most `most` of the barcodes, at random and in an order that depends only on their keys and totals.
inline std::vector<std::uint32_t> drawn_by_content(std::vector<std::uint32_t> barcodes,
                                                   std::span<const std::uint32_t> keys, std::span<const double> totals,
                                                   std::size_t most, std::uint64_t seed) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> drawn;
    drawn.reserve(barcodes.size());
    for (const auto i : barcodes) {
        Random random(seed, keys[i], std::bit_cast<std::uint64_t>(totals[i]));
        drawn.emplace_back(random.bits(), i);
    }
    barcodes.resize(std::min(most, drawn.size()));
    const auto end = drawn.begin() + std::ssize(barcodes);
    std::nth_element(drawn.begin(), end, drawn.end());
    std::sort(drawn.begin(), end);
    for (std::size_t i = 0; i < barcodes.size(); ++i) barcodes[i] = drawn[i].second;
    return barcodes;
}

}  // namespace limpid::detail
