#pragma once

// Streams counts into `data`, `indices` and `indptr`, without knowing beforehand how many entries there will be.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/io/hdf5/entry_writer.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io::h5 {
namespace detail {

/// The entries outgrew the type of the offsets.
struct TooManyEntries {};

/// Counts must be whole to be written as integers.
inline std::vector<std::int32_t> as_integers(const AnyCounts::Block& block) {
    std::vector<std::int32_t> integers;
    for (std::size_t i = 0; i < block.cells.n_cells(); ++i) {
        for (const double count : block.counts(i)) {
            integers.push_back(static_cast<std::int32_t>(std::clamp<double>(count, INT32_MIN, INT32_MAX)));
        }
    }
    return integers;
}

/// Some cells, with their counts in the type that is written.
struct BlockToWrite {
    AnyCounts::Block block;
    std::vector<std::int32_t> integers;  ///< empty if they are written as they are

    /// It adds where each cell ends to the `offsets`.
    Entries entries(std::vector<std::uint64_t>& offsets) const {
        const std::uint64_t start = offsets.back();
        for (std::size_t i = 0; i < block.cells.n_cells(); ++i) {
            offsets.push_back(offsets.back() + block.genes(i).size());
        }
        const void* as_they_are = block.counts(0).data();
        return {{block.genes(0).data(), offsets.back() - start}, integers.empty() ? as_they_are : integers.data()};
    }
};

inline void write_entries(const Node& group, const AnyCounts& counts, const SparseLayout& layout,
                          const ProgressCallback& progress) {
    const std::size_t n = counts.n_cells();
    const bool are_integers = get(H5Tget_class, layout.value_type) == H5T_INTEGER;
    EntryWriter writer(group, layout);
    std::vector<std::uint64_t> offsets{0};
    const auto make_block = [&](std::size_t first, std::size_t last) {
        const AnyCounts::Block block = counts.block(first, last);
        return BlockToWrite{block, are_integers ? as_integers(block) : std::vector<std::int32_t>()};
    };
    const auto write_wave = [&](const Wave<BlockToWrite>& wave) {
        std::vector<Entries> pieces;
        for (const auto& made : wave) pieces.push_back(made->entries(offsets));
        if (offsets.back() > INT32_MAX && !layout.wide_indices) throw TooManyEntries();
        writer.append(std::move(pieces));
    };
    const auto report = [&](std::size_t done) { notify(progress, {"writing", done, n}); };
    stream_waves(n, cells_per_piece(n, layout.entries), make_block, write_wave, report);
    writer.finish(offsets);
}

}  // namespace detail

/// Writes the three datasets into `group`, with counts of `value_type`, which is float or a 32-bit integer. Indices
/// have 32 bits if the entries allow. Should they prove too many for that, it starts again with 64.
inline void write_sparse(const Node& group, const AnyCounts& counts, hid_t value_type,
                         const ProgressCallback& progress) {
    SparseLayout layout{.value_type = value_type, .entries = expected_entries(counts)};
    if (layout.entries < INT32_MAX) {
        try {
            detail::write_entries(group, counts, layout, progress);
            return;
        } catch (const detail::TooManyEntries&) {
            for (const char* name : {"data", "indices"}) put(H5Ldelete, group.id(), name, H5P_DEFAULT);
        }
    }
    layout.wide_indices = true;
    detail::write_entries(group, counts, layout, progress);
}

}  // namespace limpid::io::h5
