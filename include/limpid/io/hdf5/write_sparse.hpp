#pragma once

// Streams counts into `data`, `indices` and `indptr`, without knowing beforehand how many entries there will be.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include <hdf5.h>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io::h5 {
namespace detail {

/// How `data` and `indices` are stored.
struct SparseLayout {
    hid_t value_type;
    hsize_t chunk_length;
};

/// Chunks are few, so that a reader finds them quickly, yet not so large that the unused end of the last one matters.
inline hsize_t chunk_length_for(double entries) {
    constexpr double wanted_chunks = 64;
    constexpr double shortest = 4096;
    constexpr double longest = 0x1p23;
    return static_cast<hsize_t>(std::clamp(entries / wanted_chunks, shortest, longest));
}

/// The entries outgrew the type of the offsets.
struct TooManyEntries {};

template <class Index>
void write_sparse_as(const Node& group, const AnyCounts& counts, const SparseLayout& layout,
                     const ProgressCallback& progress) {
    constexpr std::uint64_t most_entries = std::numeric_limits<Index>::max();
    const std::size_t n = counts.n_cells();
    const Node values = create_growing_dataset(group, "data", layout.value_type, layout.chunk_length);
    const Node indices = create_growing_dataset(group, "indices", native_type<Index>(), layout.chunk_length);
    std::vector<std::uint64_t> offsets{0};
    const auto make_block = [&](std::size_t first, std::size_t last) { return counts.block(first, last); };
    const auto write_block = [&](const AnyCounts::Block& block) {
        const std::uint64_t start = offsets.back();
        for (std::size_t i = 0; i < block.cells.n_cells(); ++i) {
            offsets.push_back(offsets.back() + block.genes(i).size());
        }
        if (offsets.back() > most_entries) throw TooManyEntries();
        const std::uint64_t entries = offsets.back() - start;
        if (entries == 0) return;
        append(values, block.counts(0).data(), entries);
        // Genes are far below 2^31, and as signed numbers HDF5 need not convert them.
        append(indices, reinterpret_cast<const std::int32_t*>(block.genes(0).data()), entries);
    };
    const auto report = [&](std::size_t done) { notify(progress, {"writing", done, n}); };
    stream_blocks(n, cells_per_write(n), make_block, write_block, report);
    write_slab(create_dataset(group, "indptr", native_type<Index>(), {n + 1}), {0}, {n + 1}, offsets.data());
}

}  // namespace detail

/// Writes the three datasets into `group`, with counts of `value_type`. `indices` and `indptr` have one type, as scipy
/// needs: 32 bits if the entries allow. Should they prove too many for that, it starts again with 64.
inline void write_sparse(const Node& group, const AnyCounts& counts, hid_t value_type,
                         const ProgressCallback& progress) {
    const double expected = expected_entries(counts);
    const detail::SparseLayout layout{value_type, detail::chunk_length_for(expected)};
    if (expected < INT32_MAX) {
        try {
            detail::write_sparse_as<std::int32_t>(group, counts, layout, progress);
            return;
        } catch (const detail::TooManyEntries&) {
            for (const char* name : {"data", "indices"}) put(H5Ldelete, group.id(), name, H5P_DEFAULT);
        }
    }
    detail::write_sparse_as<std::int64_t>(group, counts, layout, progress);
}

}  // namespace limpid::io::h5
