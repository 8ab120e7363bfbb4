#pragma once

// Two ways to a dataset's chunks that leave HDF5's lock free: straight from the file for those without filters, and
// through our own decoding for the others. Several threads may use either at once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <hdf5.h>

#include <limpid/core/buffer.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/io/hdf5/file_bytes.hpp>
#include <limpid/io/hdf5/filters.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/hdf5/storage.hpp>

namespace limpid::io::h5::detail {

/// Some consecutive numbers of one chunk.
struct ChunkRange {
    std::size_t chunk = 0;
    std::size_t first = 0;  ///< within the chunk
    std::size_t length = 0;
};

/// Chunks without filters, read from the file by their addresses.
class PlainChunks {
public:
    /// Null if they cannot all be found.
    static std::unique_ptr<const PlainChunks> find(const Node& dataset, const Storage& storage) {
        std::vector<haddr_t> addresses = chunk_addresses(dataset, storage);
        if (addresses.empty()) return nullptr;
        return std::make_unique<const PlainChunks>(FileBytes(dataset), std::move(addresses), storage.type);
    }

    PlainChunks(FileBytes file, std::vector<haddr_t> addresses, StoredType type)
        : file_(std::move(file)), addresses_(std::move(addresses)), type_(type) {}

    template <class T>
    void read(const ChunkRange& range, T* out) const {
        const std::size_t address = addresses_[range.chunk] + range.first * type_.bytes;
        const std::size_t bytes = range.length * type_.bytes;
        if (type_.is_like<T>()) {
            file_.read(address, bytes, reinterpret_cast<char*>(out));
        } else {
            Buffer<char> stored(bytes);
            file_.read(address, bytes, stored.data());
            convert_numbers(type_, stored.data(), range.length, out);
        }
    }

private:
    FileBytes file_;
    std::vector<haddr_t> addresses_;
    StoredType type_;
};

/// Returns how many bytes it put in `out`, or 0.
inline std::size_t undo(const Filter& filter, Bytes in, std::span<char> out) {
    if (filter.id != H5Z_FILTER_SHUFFLE) return decoder_of(filter.id)(in, out);
    const std::size_t width = filter.first_setting;
    return StoredType{.bytes = width}.visit([&]<class Number>(Number) {
        constexpr std::integral_constant<std::size_t, sizeof(Number)> of_number;
        return width == of_number ? unshuffle(in, of_number, out) : unshuffle(in, width, out);
    });
}

/// A chunk as the file has it.
struct EncodedChunk {
    Buffer<char> bytes;
    std::uint32_t skipped = 0;  ///< a bit for each filter that was left out, as one is that does not shrink it
};

/// No filter of ours doubles a chunk, but for its headers.
inline std::size_t most_encoded_bytes(const Storage& storage) {
    constexpr std::size_t room_for_headers = 1024;
    return 2 * storage.chunk_bytes() + room_for_headers;
}

/// Nothing if the chunk that begins at `start` was never written.
inline std::optional<EncodedChunk> fetch_chunk(const Node& dataset, const Storage& storage, const Shape& start) {
    hsize_t size = 0;
    const herr_t status = attempt(H5Dget_chunk_storage_size, dataset.id(), start.data(), &size);
    if (status < 0 || size == 0) return std::nullopt;
    check_sound(size <= most_encoded_bytes(storage) && storage.chunk_bytes() <= most_growth * size);
    EncodedChunk chunk{Buffer<char>(size)};
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = chunk.bytes.size();
    get(H5Dread_chunk2, dataset.id(), H5P_DEFAULT, start.data(), &chunk.skipped, chunk.bytes.data(), &room);
#else
    get(H5Dread_chunk, dataset.id(), H5P_DEFAULT, start.data(), &chunk.skipped, chunk.bytes.data());
#endif
    return chunk;
}

/// HDF5 knows what to fill it with.
inline void fill_unwritten_chunk(const Node& dataset, const Storage& storage, const Shape& start, hid_t type,
                                 std::span<char> out) {
    const std::size_t width = storage.type.bytes;
    std::ranges::fill(out, 0);
    const Slab first(dataset, start, Shape(start.size(), 1));
    get(H5Dread, dataset.id(), type, *first.in_memory, *first.in_file, H5P_DEFAULT, out.data());
    for (std::size_t i = width; i < out.size(); ++i) out[i] = out[i - width];
}

/// The storage must have our filters, and `out` the size of its chunks.
inline void undo_filters(const Storage& storage, EncodedChunk encoded, std::span<char> out) {
    const auto was_skipped = [&](std::size_t filter) { return (encoded.skipped >> filter & 1) != 0; };
    Buffer<char> bytes = std::move(encoded.bytes);
    for (std::size_t filter = storage.filters.size() - 1; filter > 0; --filter) {
        if (was_skipped(filter)) continue;
        Buffer<char> undone(most_encoded_bytes(storage));
        undone.resize(undo(storage.filters[filter], bytes, undone));
        check_sound(!undone.empty());
        bytes.swap(undone);
    }
    if (was_skipped(0)) {
        check_sound(bytes.size() == out.size());
        std::ranges::copy(bytes, out.begin());
    } else {
        check_sound(undo(storage.filters[0], bytes, out) == out.size());
    }
}

/// Sets `out` to the chunk that begins at `start`, whose elements are of `type` in the file.
inline void decode_chunk(const Node& dataset, const Storage& storage, const Shape& start, hid_t type,
                         std::span<char> out) {
    if (std::optional<EncodedChunk> encoded = fetch_chunk(dataset, storage, start)) {
        undo_filters(storage, std::move(*encoded), out);
    } else {
        fill_unwritten_chunk(dataset, storage, start, type, out);
    }
}

/// Whether its chunks are too large for each thread to hold one.
inline bool has_huge_chunks(const Storage& storage) {
    constexpr std::size_t most_bytes = 1 << 30;
    return storage.chunk_bytes() > most_bytes;
}

/// Rows and columns, as which a dataset of one dimension is a single row.
struct Rectangle {
    hsize_t top = 0;
    hsize_t left = 0;
    hsize_t height = 1;
    hsize_t width = 1;

    Rectangle(const Shape& start, const Shape& extent) : left(start.back()), width(extent.back()) {
        if (start.size() == 1) return;
        top = start[0];
        height = extent[0];
    }

    hsize_t bottom() const { return top + height; }
    hsize_t right() const { return left + width; }
    /// The number, row after row, of the element at that place of the dataset.
    std::size_t place_of(hsize_t row, hsize_t column) const { return (row - top) * width + (column - left); }
};

/// Copies the elements, of `bytes` each, that lie in both rectangles.
inline void copy_overlap(const Rectangle& from, const char* in, const Rectangle& to, char* out, std::size_t bytes) {
    const hsize_t left = std::max(from.left, to.left);
    const hsize_t length = std::min(from.right(), to.right()) - left;
    for (hsize_t row = std::max(from.top, to.top); row < std::min(from.bottom(), to.bottom()); ++row) {
        std::copy_n(in + from.place_of(row, left) * bytes, length * bytes, out + to.place_of(row, left) * bytes);
    }
}

/// Does what H5Dread would for a decodable dataset. That believes the size of what a filter gives it, and inflates
/// under the lock. Strings of variable length can be read only as their references.
inline void read_decoded(const Node& dataset, const Storage& storage, const Rectangle& wanted, hid_t type, char* out) {
    std::optional<Turn> alone;
    if (has_huge_chunks(storage)) alone.emplace();
    const Id own_type = dataset.type();
    const hid_t stored_type = is_variable_string(*own_type) ? type : *own_type;
    const std::size_t bytes = attempt(H5Tget_size, type);
    const Rectangle first(Shape(storage.chunk_shape.size(), 0), storage.chunk_shape);
    for (hsize_t top = wanted.top - wanted.top % first.height; top < wanted.bottom(); top += first.height) {
        for (hsize_t left = wanted.left - wanted.left % first.width; left < wanted.right(); left += first.width) {
            const Shape start = storage.chunk_shape.size() == 1 ? Shape{left} : Shape{top, left};
            Buffer<char> chunk(storage.chunk_length * std::max(bytes, storage.type.bytes));
            decode_chunk(dataset, storage, start, stored_type, std::span(chunk).first(storage.chunk_bytes()));
            get(H5Tconvert, stored_type, type, storage.chunk_length, chunk.data(), nullptr, H5P_DEFAULT);
            copy_overlap(Rectangle(start, storage.chunk_shape), chunk.data(), wanted, out, bytes);
        }
    }
}

/// The last few chunks that were read in part, since cells can be far smaller than a chunk. All datasets share one, so
/// that a study of hundreds of files holds no more than one of a single file.
class RecentChunks {
public:
    using Decoded = std::shared_ptr<const Buffer<char>>;

    static RecentChunks& shared() {
        static RecentChunks one;
        return one;
    }

    /// Null if it is not here.
    Decoded find(const void* dataset, std::size_t chunk) {
        const std::lock_guard lock(mutex_);
        const auto is_wanted = [&](const Kept& kept) { return kept.dataset == dataset && kept.chunk == chunk; };
        const auto found = std::ranges::find_if(kept_, is_wanted);
        return found == kept_.end() ? nullptr : found->bytes;
    }

    void add(const void* dataset, std::size_t chunk, Decoded bytes) {
        const std::size_t most = 2 * wave_size();  // of a matrix's indices and of its values
        const std::lock_guard lock(mutex_);
        while (kept_.size() >= most) kept_.pop_front();
        kept_.push_back({dataset, chunk, std::move(bytes)});
    }

    void forget(const void* dataset) {
        const std::lock_guard lock(mutex_);
        std::erase_if(kept_, [&](const Kept& kept) { return kept.dataset == dataset; });
    }

private:
    struct Kept {
        const void* dataset;
        std::size_t chunk;
        Decoded bytes;
    };

    std::mutex mutex_;
    std::deque<Kept> kept_;
};

/// The chunks of a decodable dataset of one dimension, which holds numbers of a type of this machine.
class FilteredChunks {
public:
    FilteredChunks(Node dataset, Storage storage) : dataset_(std::move(dataset)), storage_(std::move(storage)) {}
    ~FilteredChunks() { recent_.forget(this); }
    FilteredChunks(const FilteredChunks&) = delete;
    FilteredChunks& operator=(const FilteredChunks&) = delete;

    template <class T>
    void read(const ChunkRange& range, T* out) const {
        if (range.length == storage_.chunk_length && storage_.type.is_like<T>()) {
            decode(range.chunk, {reinterpret_cast<char*>(out), storage_.chunk_bytes()});
            return;
        }
        const RecentChunks::Decoded bytes = recent_or_decoded(range.chunk);
        convert_numbers(storage_.type, bytes->data() + range.first * storage_.type.bytes, range.length, out);
    }

private:
    void decode(std::size_t chunk, std::span<char> out) const {
        decode_chunk(dataset_, storage_, {chunk * storage_.chunk_length}, *type_, out);
    }

    RecentChunks::Decoded recent_or_decoded(std::size_t chunk) const {
        if (RecentChunks::Decoded found = recent_.find(this, chunk)) return found;
        const auto bytes = std::make_shared<Buffer<char>>(storage_.chunk_bytes());
        decode(chunk, *bytes);
        recent_.add(this, chunk, bytes);
        return bytes;
    }

    Node dataset_;
    Storage storage_;
    Id type_ = dataset_.type();
    RecentChunks& recent_ = RecentChunks::shared();
};

}  // namespace limpid::io::h5::detail
