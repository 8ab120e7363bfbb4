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
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <hdf5.h>
#include <libdeflate.h>
#include <unistd.h>

#include <limpid/core/buffer.hpp>
#include <limpid/core/detail/parallel.hpp>
#include <limpid/io/detail/descriptor.hpp>
#include <limpid/io/hdf5/lzf.hpp>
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
        std::string name(get(H5Fget_name, dataset.id(), nullptr, 0), '\0');
        attempt(H5Fget_name, dataset.id(), name.data(), name.size() + 1);
        io::detail::Descriptor file(::open(name.c_str(), O_RDONLY | O_CLOEXEC));
        if (!file.is_open()) return nullptr;
        return std::make_unique<const PlainChunks>(std::move(file), std::move(addresses), storage.type);
    }

    PlainChunks(io::detail::Descriptor file, std::vector<haddr_t> addresses, StoredType type)
        : file_(std::move(file)), addresses_(std::move(addresses)), type_(type) {}

    template <class T>
    void read(const ChunkRange& range, T* out) const {
        const std::size_t address = addresses_[range.chunk] + range.first * type_.bytes;
        const std::size_t bytes = range.length * type_.bytes;
        const bool needs_no_converting = type_.bytes == sizeof(T) && type_.is_real == std::is_floating_point_v<T>;
        if (needs_no_converting) {
            read_bytes(address, bytes, reinterpret_cast<char*>(out));
        } else {
            Buffer<char> stored(bytes);
            read_bytes(address, bytes, stored.data());
            convert_numbers(type_, stored.data(), range.length, out);
        }
    }

private:
    void read_bytes(std::size_t address, std::size_t bytes, char* out) const {
        std::size_t done = 0;
        while (done < bytes) {
            const auto got = ::pread(file_.number(), out + done, bytes - done, static_cast<off_t>(address + done));
            check_sound(got > 0);
            done += got;
        }
    }

    io::detail::Descriptor file_;
    std::vector<haddr_t> addresses_;
    StoredType type_;
};

/// The shuffle filter stores the first byte of every number, then the second of every one, and so on.
inline void unshuffle(const StoredType& type, const Buffer<char>& in, Buffer<char>& out) {
    type.visit([size = in.size(), from = in.data(), to = out.data()]<class Stored>(Stored) {
        const std::size_t n = size / sizeof(Stored);
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t byte = 0; byte < sizeof(Stored); ++byte) {
                to[i * sizeof(Stored) + byte] = from[byte * n + i];
            }
        }
    });
}

/// Undoes LZF, deflate or shuffle, which must fill `out` exactly.
inline void undo_filter(H5Z_filter_t filter, const StoredType& type, const Buffer<char>& in, Buffer<char>& out) {
    if (filter == lzf_filter) {
        const std::size_t decoded = lzf_decompress(in.data(), in.size(), out.data(), out.size());
        check_sound(decoded == out.size());
    } else if (filter == H5Z_FILTER_DEFLATE) {
        const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
            libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
        const auto status =
            libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), out.data(), out.size(), nullptr);
        check_sound(status == LIBDEFLATE_SUCCESS);
    } else {
        check_sound(in.size() == out.size());
        unshuffle(type, in, out);
    }
}

/// Chunks with filters. HDF5 only fetches their bytes.
class FilteredChunks {
public:
    FilteredChunks(Node dataset, Storage storage) : dataset_(std::move(dataset)), storage_(std::move(storage)) {}

    template <class T>
    void read(const ChunkRange& range, T* out) const {
        const Decoded bytes = recent_or_decoded(range.chunk);
        convert_numbers(storage_.type, bytes->data() + range.first * storage_.type.bytes, range.length, out);
    }

private:
    using Decoded = std::shared_ptr<const Buffer<char>>;

    /// A chunk as the file has it.
    struct Encoded {
        Buffer<char> bytes;
        std::uint32_t skipped = 0;  ///< a bit for each filter that was left out, as one is that does not shrink it
    };

    /// The last few are kept, since the barcodes of a raw matrix can be far smaller than a chunk.
    Decoded recent_or_decoded(std::size_t chunk) const {
        std::unique_lock lock(recent_mutex_);
        for (const auto& [number, bytes] : recent_) {
            if (number == chunk) return bytes;
        }
        lock.unlock();
        auto bytes = std::make_shared<const Buffer<char>>(decode(chunk * storage_.chunk_length));
        lock.lock();
        if (recent_.size() >= wave_size()) recent_.pop_front();
        recent_.emplace_back(chunk, bytes);
        return bytes;
    }

    /// The chunk that begins with number `start`.
    Buffer<char> decode(hsize_t start) const {
        std::optional<Encoded> encoded = fetch(start);
        if (!encoded) return unwritten_chunk(start);
        Buffer<char> bytes = std::move(encoded->bytes);
        Buffer<char> undone;
        for (std::size_t left = storage_.filters.size(); left > 0; --left) {
            const std::size_t filter = left - 1;
            const bool was_skipped = (encoded->skipped >> filter & 1) != 0;
            if (was_skipped) continue;
            undone.resize(storage_.chunk_bytes());
            undo_filter(storage_.filters[filter], storage_.type, bytes, undone);
            bytes.swap(undone);
        }
        check_sound(bytes.size() == storage_.chunk_bytes());
        return bytes;
    }

    /// Nothing if the chunk was never written.
    std::optional<Encoded> fetch(hsize_t start) const {
        constexpr std::size_t room_for_headers = 1024;  // no filter of ours doubles a chunk, but for its headers
        hsize_t size = 0;
        const herr_t status = attempt(H5Dget_chunk_storage_size, dataset_.id(), &start, &size);
        if (status < 0 || size == 0) return std::nullopt;
        check_sound(size <= 2 * storage_.chunk_bytes() + room_for_headers);
        Encoded encoded{Buffer<char>(size)};
#if H5_VERSION_GE(2, 0, 0)
        std::size_t room = encoded.bytes.size();
        get(H5Dread_chunk2, dataset_.id(), H5P_DEFAULT, &start, &encoded.skipped, encoded.bytes.data(), &room);
#else
        get(H5Dread_chunk, dataset_.id(), H5P_DEFAULT, &start, &encoded.skipped, encoded.bytes.data());
#endif
        return encoded;
    }

    /// HDF5 knows what to fill it with.
    Buffer<char> unwritten_chunk(hsize_t start) const {
        Buffer<char> bytes(storage_.chunk_bytes(), 0);
        const Slab slab(dataset_, {start}, {std::min<hsize_t>(storage_.chunk_length, dataset_.size() - start)});
        get(H5Dread, dataset_.id(), *dataset_.type(), *slab.in_memory, *slab.in_file, H5P_DEFAULT, bytes.data());
        return bytes;
    }

    Node dataset_;
    Storage storage_;
    mutable std::mutex recent_mutex_;
    mutable std::deque<std::pair<std::size_t, Decoded>> recent_;
};

}  // namespace limpid::io::h5::detail
