#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include <limpid/core/buffer.hpp>
#include <limpid/core/detail/parallel.hpp>
#include <limpid/io/hdf5/values.hpp>

namespace limpid::io::h5 {

/// A long one-dimensional dataset that many threads read at once. HDF5 would inflate and convert under its lock, so
/// the common layouts are decoded here, and only the others are left to it.
class Array {
public:
    explicit Array(Node dataset) : node_(std::move(dataset)), size_(node_.size()) {
        const Turn turn;
        detail::require(node_.shape().size() == 1, shown(node_.path()), " should have one dimension: ", damaged);
        check_claim(node_);
        const Id type = node_.type(), layout(get(H5Dget_create_plist, node_.id()));
        width_ = H5Tget_size(*type);
        real_ = H5Tget_class(*type) == H5T_FLOAT;
        signed_ = real_ || H5Tget_sign(*type) != H5T_SGN_NONE;
        decodable_ = false;
        as_stored([&]<class Stored>(Stored) { decodable_ = H5Tequal(*type, native_type<Stored>()) > 0; });
        if (H5Pget_layout(*layout) == H5D_CHUNKED) {
            get(H5Pget_chunk, *layout, 1, &chunk_);
            for (int i = get(H5Pget_nfilters, *layout); i-- > 0;) {
                const auto filter = H5Pget_filter2(*layout, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
                decodable_ &= filter == H5Z_FILTER_DEFLATE || filter == H5Z_FILTER_SHUFFLE || filter == lzf_filter;
                filters_.insert(filters_.begin(), filter);
            }
            decodable_ &= chunk_ > 0 && chunk_ * width_ <= (1U << 30);
            if (!decodable_ || !filters_.empty()) return;
            // Looking an address up walks the index of chunks, so a dataset of very many is left to HDF5.
            decodable_ = detail::ceil_div(size_, chunk_) <= 8192;
            for (hsize_t start = 0, bytes = 0; decodable_ && start < size_; start += chunk_) {
                unsigned mask = 0;
                get(H5Dget_chunk_info_by_coord, node_.id(), &start, &mask, &addresses_.emplace_back(), &bytes);
            }
            hsize_t user_block = 0;
            H5Pget_userblock(*Id(H5Fget_create_plist(*Id(H5Iget_file_id(node_.id())))), &user_block);
            decodable_ &= user_block == 0;
        } else {
            addresses_.push_back(H5Dget_offset(node_.id()));
            chunk_ = std::max<hsize_t>(size_, 1);
        }
        std::string name(get(H5Fget_name, node_.id(), nullptr, 0), '\0');
        H5Fget_name(node_.id(), name.data(), name.size() + 1);
        file_ = ::open(name.c_str(), O_RDONLY | O_CLOEXEC);
        decodable_ &= file_ >= 0 && std::count(addresses_.begin(), addresses_.end(), HADDR_UNDEF) == 0;
    }
    ~Array() {
        if (file_ >= 0) ::close(file_);
    }
    Array(const Array&) = delete;
    Array& operator=(const Array&) = delete;

    std::size_t size() const { return size_; }

    /// An index that T cannot hold becomes T's largest value.
    template <class T>
    void read(std::size_t first, std::size_t last, T* out) const {
        if (first == last) return;
        if (!decodable_ || (real_ && std::is_integral_v<T>)) {
            const Slab slab(node_, {first}, {last - first});
            detail::require(
                attempt(H5Dread, node_.id(), native_type<T>(), *slab.memory, *slab.file, H5P_DEFAULT, out) >= 0,
                shown(node_.path()), " cannot be read: it has an unknown type or compression, or ", damaged);
            return;
        }
        for (std::size_t n = 0; first < last; first += n, out += n) {
            const std::size_t chunk = first / chunk_, within = first % chunk_;
            n = std::min<std::size_t>(last - first, chunk_ - within);
            if (!filters_.empty()) {
                convert(decoded(chunk)->data() + within * width_, n, out);
            } else if (width_ == sizeof(T) && real_ == std::is_floating_point_v<T>) {
                read_bytes(addresses_[chunk] + within * width_, n * width_, out);
            } else {
                Buffer<char> bytes(n * width_);
                read_bytes(addresses_[chunk] + within * width_, bytes.size(), bytes.data());
                convert(bytes.data(), n, out);
            }
        }
    }

    /// The same in parallel.
    template <class T>
    void read_in_parallel(std::size_t first, std::size_t last, T* out) const {
        constexpr std::size_t wanted = 1 << 20;
        const std::size_t step =
            filters_.empty() ? wanted : chunk_ * detail::ceil_div(wanted, std::max<hsize_t>(chunk_, 1));
        if (last - first <= 2 * step) return read(first, last, out);
        detail::for_blocks(last - first, step,
                           [&](std::size_t from, std::size_t to) { read(first + from, first + to, out + from); });
    }

private:
    using Chunk = std::shared_ptr<const Buffer<char>>;

    template <class Use>
    void as_stored(const Use& use) const {
        if (real_) return width_ == 4 ? use(float{}) : use(double{});
        if (width_ == 1) return signed_ ? use(std::int8_t{}) : use(std::uint8_t{});
        if (width_ == 2) return signed_ ? use(std::int16_t{}) : use(std::uint16_t{});
        if (width_ == 4) return signed_ ? use(std::int32_t{}) : use(std::uint32_t{});
        return signed_ ? use(std::int64_t{}) : use(std::uint64_t{});
    }

    template <class T>
    void convert(const char* bytes, std::size_t n, T* out) const {
        as_stored([=]<class Stored>(Stored) {
            const auto* in = reinterpret_cast<const Stored*>(bytes);
            for (std::size_t i = 0; i < n; ++i) {
                constexpr bool narrows = std::is_integral_v<T> && sizeof(Stored) > sizeof(T);
                out[i] = narrows && static_cast<std::uint64_t>(in[i]) >> 32 != 0 ? std::numeric_limits<T>::max()
                                                                                 : static_cast<T>(in[i]);
            }
        });
    }

    void read_bytes(std::size_t address, std::size_t n, void* out) const {
        for (std::size_t done = 0; done < n;) {
            const auto got =
                ::pread(file_, static_cast<char*>(out) + done, n - done, static_cast<off_t>(address + done));
            detail::require(got > 0, damaged);
            done += got;
        }
    }

    /// The last few are kept, since the barcodes of a raw matrix can be far smaller than a chunk.
    Chunk decoded(std::size_t chunk) const {
        {
            const std::lock_guard lock(recent_mutex_);
            for (const auto& [number, bytes] : recent_) {
                if (number == chunk) return bytes;
            }
        }
        auto bytes = std::make_shared<const Buffer<char>>(decode(chunk));
        const std::lock_guard lock(recent_mutex_);
        if (recent_.size() >= detail::wave_size()) recent_.pop_front();
        return recent_.emplace_back(chunk, std::move(bytes)).second;
    }

    Buffer<char> decode(std::size_t chunk) const {
        const hsize_t start = chunk * chunk_;
        const std::size_t full = chunk_ * width_;
        hsize_t stored = 0;
        std::uint32_t skipped = 0;
        if (attempt(H5Dget_chunk_storage_size, node_.id(), &start, &stored) < 0 || stored == 0) {
            Buffer<char> filled(full, 0);  // a chunk that was never written
            const Slab slab(node_, {start}, {std::min<hsize_t>(chunk_, size_ - start)});
            get(H5Dread, node_.id(), *node_.type(), *slab.memory, *slab.file, H5P_DEFAULT, filled.data());
            return filled;
        }
        detail::require(stored <= 2 * full + 1024, damaged);
        Buffer<char> in(stored), out;

#if H5_VERSION_GE(2, 0, 0)
        std::size_t room = in.size();
        get(H5Dread_chunk2, node_.id(), H5P_DEFAULT, &start, &skipped, in.data(), &room);
#else
        get(H5Dread_chunk, node_.id(), H5P_DEFAULT, &start, &skipped, in.data());
#endif

        for (std::size_t i = filters_.size(); i-- > 0;) {
            if ((skipped >> i & 1) != 0) continue;
            out.resize(full);
            detail::require(undo(filters_[i], in, out), damaged);
            in.swap(out);
        }
        detail::require(in.size() == full, damaged);
        return in;
    }

    bool undo(H5Z_filter_t filter, const Buffer<char>& in, Buffer<char>& out) const {
        if (filter == lzf_filter) return lzf_decompress(in.data(), in.size(), out.data(), out.size()) == out.size();
        if (filter == H5Z_FILTER_DEFLATE) {
            const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
                libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
            return libdeflate_zlib_decompress(inflater.get(), in.data(), in.size(), out.data(), out.size(), nullptr) ==
                   LIBDEFLATE_SUCCESS;
        }
        if (in.size() != out.size()) return false;
        as_stored([n = std::size_t{chunk_}, from = in.data(), to = out.data()]<class Stored>(Stored) {
            for (std::size_t i = 0; i < n; ++i) {
                for (std::size_t byte = 0; byte < sizeof(Stored); ++byte)
                    to[i * sizeof(Stored) + byte] = from[byte * n + i];
            }
        });
        return true;
    }

    Node node_;
    std::size_t size_, width_ = 0;
    bool real_ = false, signed_ = false, decodable_ = false;
    hsize_t chunk_ = 0;
    std::vector<H5Z_filter_t> filters_;
    std::vector<haddr_t> addresses_;  // of unfiltered chunks
    int file_ = -1;
    mutable std::mutex recent_mutex_;
    mutable std::deque<std::pair<std::size_t, Chunk>> recent_;
};

}  // namespace limpid::io::h5
