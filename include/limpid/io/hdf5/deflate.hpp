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
    std::size_t n_planes() const { return bytes_.size() / length_; }
    std::span<const char> plane(std::size_t number) const { return bytes().subspan(number * length_, length_); }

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

/// Writes the bits of a deflate stream (RFC 1951), from a byte's boundary on.
class BitWriter {
public:
    explicit BitWriter(Buffer<char>& stream) : stream_(stream) {}

    /// The lowest bit of a field goes first, so a code of Huffman's is given here reversed.
    struct Field {
        std::uint32_t bits;
        unsigned width;
    };

    void add(Field field) {
        pending_ |= std::uint64_t{field.bits} << width_;
        for (width_ += field.width; width_ >= CHAR_BIT; width_ -= CHAR_BIT) {
            stream_.push_back(static_cast<char>(pending_));
            pending_ >>= CHAR_BIT;
        }
    }

    /// A block of up to 65,535 bytes as they are, which ends on a byte's boundary.
    void add_stored_block(std::span<const char> bytes, bool is_last = false) {
        constexpr unsigned header_width = 3;
        constexpr unsigned length_width = 16;
        const auto length = static_cast<std::uint32_t>(bytes.size());
        add({is_last ? 1U : 0U, header_width});
        add({0, (CHAR_BIT - width_) % CHAR_BIT});
        add({length, length_width});
        add({UINT16_MAX - length, length_width});
        stream_.resize(stream_.size() + length);
        std::copy_n(bytes.data(), length, stream_.data() + stream_.size() - length);
    }

private:
    Buffer<char>& stream_;
    std::uint64_t pending_ = 0;
    unsigned width_ = 0;  // of what is pending
};

// Each of these adds blocks that end on a byte's boundary, and of which none is the stream's last.

inline void append_stored_blocks(std::span<const char> bytes, Buffer<char>& stream) {
    for (std::size_t first = 0; first < bytes.size(); first += UINT16_MAX) {
        BitWriter(stream).add_stored_block(
            bytes.subspan(first, std::min<std::size_t>(bytes.size() - first, UINT16_MAX)));
    }
}

/// Half the planes of a count matrix are all zeros. A compressor copies those from one byte back, which zlib, and so
/// anndata, inflates twenty times more slowly than a copy from further back.
inline void append_zeros(std::size_t n, Buffer<char>& stream) {
    constexpr std::size_t copy_length = 258;
    constexpr BitWriter::Field header{0b010, 3};  // of a block with the fixed codes, which these are
    constexpr BitWriter::Field zero{0b00001100, 8};
    constexpr BitWriter::Field copy{0b10100011, 8};
    constexpr BitWriter::Field from_1_back{0b00000, 5};
    constexpr BitWriter::Field from_257_back{0b0000000'00001, 12};
    constexpr BitWriter::Field end_of_block{0b0000000, 7};
    BitWriter out(stream);
    out.add(header);
    for (std::size_t done = 0; done < n;) {
        if (done == 0 || done + copy_length > n) {
            out.add(zero);
            ++done;
        } else {
            out.add(copy);
            out.add(done == 1 ? from_1_back : from_257_back);
            done += copy_length;
        }
    }
    out.add(end_of_block);
    out.add_stored_block({});
}

/// ISA-L takes a third of the time of libdeflate's fastest level.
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
    state->hist_bits = 1;  // only runs are looked for: other repeats are chance, and cost more than they save
    state->flush = FULL_FLUSH;
    state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    state->avail_in = static_cast<std::uint32_t>(bytes.size());
    state->next_out = reinterpret_cast<std::uint8_t*>(stream.data() + start);
    state->avail_out = static_cast<std::uint32_t>(stream.size() - start);
    if (isal_deflate_stateless(state.get()) != COMP_OK) throw Error("ISA-L could not compress a chunk");
    stream.resize(start + state->total_out);
}

/// The planes as a zlib stream (RFC 1950). If the `first_is_random`, it would not shrink, and is stored as it is.
inline Buffer<char> deflated(const Planes& planes, bool first_is_random = false) {
    Buffer<char> stream{'\x78', '\x01'};  // deflate, with a window of 32 KiB
    for (std::size_t number = 0; number < planes.n_planes(); ++number) {
        const std::span<const char> plane = planes.plane(number);
        const bool is_zero = plane[0] == 0 && std::equal(plane.begin() + 1, plane.end(), plane.begin());
        if (is_zero) {
            append_zeros(plane.size(), stream);
        } else if (number == 0 && first_is_random) {
            append_stored_blocks(plane, stream);
        } else {
            append_deflated_blocks(plane, stream);
        }
    }
    BitWriter(stream).add_stored_block({}, /*is_last=*/true);
    const std::uint32_t checksum = libdeflate_adler32(1, planes.bytes().data(), planes.bytes().size());
    for (std::size_t left = sizeof checksum; left > 0; --left) {
        stream.push_back(static_cast<char>(checksum >> (CHAR_BIT * (left - 1))));
    }
    Buffer<char> fitted(stream.size());
    std::copy_n(stream.data(), stream.size(), fitted.data());
    return fitted;
}

}  // namespace limpid::io::h5::detail
