#pragma once

// Counts held in half their usual memory, with 16 bits for a gene and 16 for its count. They are widened as they are
// lent, which is ten times faster than inflating them from a file again.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/check_counts.hpp>

namespace limpid::detail {

using NarrowCsr = Csr<std::uint16_t, std::uint16_t>;

/// Without a branch, so that it vectorises.
inline bool are_narrow(const AnyCounts::Block& block) {
    std::uint32_t all_fit = 1;
    for (std::size_t i = 0; i < block.cells.n_cells(); ++i) {
        for (const float count : block.counts(i)) all_fit &= (count >= 0) & (count <= UINT16_MAX) & is_whole(count);
    }
    return all_fit != 0;
}

/// A copy of counts that have so many `entries`, or nothing if they do not fit that form.
inline std::optional<AnyCounts> held_narrow(const AnyCounts& counts, std::size_t entries) {
    struct TooWide {};
    const std::size_t width = counts.n_genes();
    if (width > UINT16_MAX) return std::nullopt;
    const auto lend_if_narrow = [&](std::size_t first, std::size_t last) {
        AnyCounts::Block block = counts.block(first, last);
        if (!are_narrow(block)) throw TooWide();
        return block;
    };
    const auto held = std::make_shared<NarrowCsr>(NarrowCsr{.width = width});
    held->reserve(entries);
    try {
        copy_cells({counts.n_cells(), width, lend_if_narrow}, static_cast<double>(entries), *held, {});
    } catch (const TooWide&) {
        return std::nullopt;
    }
    const auto widen = [held](std::size_t first, std::size_t last) {
        Csr<> out{.width = held->width};
        out.reserve(held->offsets[last] - held->offsets[first]);
        append_cells(*held, first, last, out);
        return AnyCounts::Block(std::move(out));
    };
    return AnyCounts(counts.n_cells(), width, widen);
}

}  // namespace limpid::detail
