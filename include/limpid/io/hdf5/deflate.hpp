#pragma once

// Encoding a chunk as HDF5's own shuffle and gzip filters would, so that every reader opens it, but several times
// faster.

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <limpid/core/buffer.hpp>
#include <limpid/core/error.hpp>

namespace limpid::io::h5::detail {

/// A chunk as the shuffle filter leaves it: the first byte of every element, then the second of every one, and so on.
class Planes {
public:
    /// Of `length` elements of `width` bytes, all 0.
    Planes(std::size_t length, std::size_t width) : length_(length), bytes_(length * width, 0) {}

    /// Sets the elements from `first` on. They may be narrower than the chunk's, if they are unsigned and
    /// little-endian.
    void set(std::size_t first, std::span<const char> elements, std::size_t width) {
        constexpr std::integral_constant<std::size_t, sizeof(float)> usual_width;
        if (width == usual_width) {
            spread(first, elements, usual_width);  // which vectorises
        } else {
            spread(first, elements, width);
        }
    }

    std::span<const char> bytes() const { return bytes_; }

private:
    template <class Width>
    void spread(std::size_t first, std::span<const char> elements, Width width) {
        const std::size_t n = elements.size() / width;
        const std::size_t length = length_;
        const char* from = elements.data();
        char* to = bytes_.data() + first;
        for (std::size_t i = 0; i < n; ++i) {
            for (std::size_t byte = 0; byte < width; ++byte) to[byte * length + i] = from[i * width + byte];
        }
    }

    std::size_t length_;
    Buffer<char> bytes_;
};

/// Adds blocks that hold the bytes as they are (RFC 1951, 3.2.4). None is the stream's last.
inline void append_stored_blocks(std::span<const char> bytes, Buffer<char>& stream) {
    while (!bytes.empty()) {
        const std::size_t length = std::min<std::size_t>(bytes.size(), UINT16_MAX);
        stream.push_back(0);
        for (const std::size_t field : {length, ~length}) {
            stream.push_back(static_cast<char>(field));
            stream.push_back(static_cast<char>(field >> CHAR_BIT));
        }
        stream.resize(stream.size() + length);
        std::copy_n(bytes.data(), length, stream.data() + stream.size() - length);
        bytes = bytes.subspan(length);
    }
}

/// Adds the stream's last blocks. ISA-L takes a third of the time of libdeflate's fastest level, for 5% more bytes.
inline void append_deflated_blocks(std::span<const char> bytes, Buffer<char>& stream) {
    constexpr std::size_t room_for_headers = 1024;
    const std::size_t start = stream.size();
    stream.resize(start + 2 * bytes.size() + room_for_headers);
    Buffer<std::uint8_t> scratch(ISAL_DEF_LVL1_DEFAULT);
    const auto state = std::make_unique<isal_zstream>();
    isal_deflate_stateless_init(state.get());
    state->level = 1;
    state->level_buf = scratch.data();
    state->level_buf_size = static_cast<std::uint32_t>(scratch.size());
    state->end_of_stream = 1;
    state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    state->avail_in = static_cast<std::uint32_t>(bytes.size());
    state->next_out = reinterpret_cast<std::uint8_t*>(stream.data() + start);
    state->avail_out = static_cast<std::uint32_t>(stream.size() - start);
    if (isal_deflate_stateless(state.get()) != COMP_OK) throw Error("ISA-L could not compress a chunk");
    stream.resize(start + state->total_out);
}

/// The bytes as a zlib stream (RFC 1950). The first `n_random` would not shrink, and are stored as they are.
inline Buffer<char> deflated(std::span<const char> bytes, std::size_t n_random = 0) {
    Buffer<char> stream{'\x78', '\x01'};  // deflate, with a window of 32 KiB
    append_stored_blocks(bytes.first(n_random), stream);
    append_deflated_blocks(bytes.subspan(n_random), stream);
    const std::uint32_t checksum = libdeflate_adler32(1, bytes.data(), bytes.size());
    for (std::size_t left = sizeof checksum; left > 0; --left) {
        stream.push_back(static_cast<char>(checksum >> (CHAR_BIT * (left - 1))));
    }
    Buffer<char> fitted(stream.size());
    std::copy_n(stream.data(), stream.size(), fitted.data());
    return fitted;
}

}  // namespace limpid::io::h5::detail
