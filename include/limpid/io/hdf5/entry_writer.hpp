#pragma once

// The `data`, `indices` and `indptr` of a sparse matrix, written as its entries come. Chunks are compressed in parallel
// and outside HDF5's lock, while those before them are written.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <limpid/core/buffer.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/io/hdf5/deflate.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io::h5 {

/// Some consecutive entries, borrowed.
struct Entries {
    std::span<const std::uint32_t> indices;
    const void* values;  ///< one for each index, of the type that is written
};

/// How a sparse matrix is to be stored.
struct SparseLayout {
    hid_t value_type;
    double entries;             ///< about how many there will be
    bool wide_indices = false;  ///< 64 bits and not 32. scipy needs `indices` and `indptr` to be of one type
};

/// The file's bytes depend on the entries alone, and not on how they are handed in.
class EntryWriter {
public:
    EntryWriter(const Node& group, const SparseLayout& layout)
        : group_(group),
          index_type_(layout.wide_indices ? native_type<std::int64_t>() : native_type<std::int32_t>()),
          index_bytes_(attempt(H5Tget_size, index_type_)),
          value_bytes_(attempt(H5Tget_size, layout.value_type)),
          chunk_length_(chunk_length_for(layout.entries)),
          values_(create_deflated_dataset(group, "data", layout.value_type, chunk_length_)),
          indices_(create_deflated_dataset(group, "indices", index_type_, chunk_length_)) {}

    /// Adds the entries of all the `pieces`. Many at once keep more threads busy.
    void append(std::vector<Entries> pieces) {
        pieces.insert(pieces.begin(), {left_over_.indices, left_over_.values.data()});
        std::size_t n = 0;
        for (const Entries& piece : pieces) n += piece.indices.size();
        std::vector<Chunk> next(n / chunk_length_);
        for_tasks(next.size() + 1, [&](std::size_t task) {
            if (task == 0) {
                for (const Chunk& chunk : ready_) write(chunk);
            } else {
                next[task - 1] = encoded(part_of(pieces, (task - 1) * chunk_length_));
            }
        });
        left_over_ = copy_of(part_of(pieces, next.size() * chunk_length_));
        ready_ = std::move(next);
    }

    /// Call it once, after the last entries. The `offsets` are where each row starts, and where the last one ends.
    void finish(const std::vector<std::uint64_t>& offsets) {
        if (!left_over_.indices.empty()) ready_.push_back(encoded({{left_over_.indices, left_over_.values.data()}}));
        for (const Chunk& chunk : ready_) write(chunk);
        const Shape shape{offsets.size()};
        write_slab(create_dataset(group_, "indptr", index_type_, shape), {0}, shape, offsets.data());
    }

private:
    static_assert(std::endian::native == std::endian::little);

    /// The same entries of both datasets.
    struct Chunk {
        Buffer<char> indices;
        Buffer<char> values;
        std::size_t length = 0;
    };

    struct OwnEntries {
        std::vector<std::uint32_t> indices;
        std::vector<char> values;
    };

    /// A reader inflates a whole chunk for any cell in it, and the longest fit both a core's cache and h5py's.
    static std::size_t chunk_length_for(double entries) {
        constexpr double shortest = 4096;
        constexpr double longest = 65536;
        return static_cast<std::size_t>(std::clamp(entries, shortest, longest));
    }

    std::span<const char> values_of(const Entries& piece) const {
        return {static_cast<const char*>(piece.values), piece.indices.size() * value_bytes_};
    }

    /// A chunk's entries from the `first` on, or as many as there are.
    std::vector<Entries> part_of(const std::vector<Entries>& pieces, std::size_t first) const {
        std::vector<Entries> part;
        std::size_t start = 0;
        for (const Entries& piece : pieces) {
            const std::size_t from = std::max(first, start);
            const std::size_t to = std::min(first + chunk_length_, start + piece.indices.size());
            if (from < to) {
                const char* values = values_of(piece).data() + (from - start) * value_bytes_;
                part.push_back({piece.indices.subspan(from - start, to - from), values});
            }
            start += piece.indices.size();
        }
        return part;
    }

    OwnEntries copy_of(const std::vector<Entries>& pieces) const {
        OwnEntries copy;
        for (const Entries& piece : pieces) {
            const std::span<const char> values = values_of(piece);
            copy.indices.insert(copy.indices.end(), piece.indices.begin(), piece.indices.end());
            copy.values.insert(copy.values.end(), values.begin(), values.end());
        }
        return copy;
    }

    /// The lowest bytes of indices are as good as random.
    Chunk encoded(const std::vector<Entries>& pieces) const {
        detail::Planes indices(chunk_length_, index_bytes_);
        detail::Planes values(chunk_length_, value_bytes_);
        std::size_t length = 0;
        for (const Entries& piece : pieces) {
            const auto* index_bytes = reinterpret_cast<const char*>(piece.indices.data());
            indices.set(length, {index_bytes, piece.indices.size_bytes()}, sizeof(std::uint32_t));
            values.set(length, values_of(piece), value_bytes_);
            length += piece.indices.size();
        }
        return {detail::deflated(indices, /*first_is_random=*/true), detail::deflated(values), length};
    }

    void write(const Chunk& chunk) {
        append_chunk(values_, written_, chunk.length, chunk.values);
        append_chunk(indices_, written_, chunk.length, chunk.indices);
        written_ += chunk.length;
    }

    Node group_;
    hid_t index_type_;
    std::size_t index_bytes_;
    std::size_t value_bytes_;
    std::size_t chunk_length_;
    Node values_;
    Node indices_;
    std::size_t written_ = 0;   // entries in the file
    std::vector<Chunk> ready_;  // those that follow,
    OwnEntries left_over_;      // and the last, which do not fill a chunk
};

}  // namespace limpid::io::h5
