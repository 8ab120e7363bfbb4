#pragma once

// h5py's LZF compression, which HDF5 cannot read until it is given a filter.

#include <algorithm>
#include <cstddef>

#include <hdf5.h>
extern "C" {
#include <lzf.h>
}

#include <limpid/io/hdf5/library.hpp>

namespace limpid::io::h5 {

/// The number under which it is registered with The HDF Group.
inline constexpr H5Z_filter_t lzf_filter = 32000;

namespace detail {

/// Replaces the `size` bytes of `*buffer` with what they decode to, and returns that size, or 0 on failure.
/// `settings[2]` is the size of a chunk. Strings of variable length lack it, so the room is doubled until it suffices.
inline std::size_t decode_lzf(unsigned /*flags*/, std::size_t n_settings, const unsigned* settings, std::size_t size,
                              std::size_t* capacity, void** buffer) {
    constexpr std::size_t most_growth = 100;          // LZF shrinks data at most 88-fold
    constexpr std::size_t most_bytes = 1U << 31;      // liblzf counts in an unsigned int
    constexpr std::size_t first_guess_of_growth = 4;  // trades memory against decoding again
    const std::size_t most_room = std::min(most_growth * size, most_bytes);
    const bool size_is_known = n_settings > 2 && settings[2] > 0;
    std::size_t room = std::min<std::size_t>(size_is_known ? settings[2] : first_guess_of_growth * size + 1, most_room);
    while (true) {
        void* out = H5allocate_memory(room, /*clear=*/false);
        if (out == nullptr) return 0;
        const std::size_t decoded =
            lzf_decompress(*buffer, static_cast<unsigned>(size), out, static_cast<unsigned>(room));
        if (decoded > 0) {
            H5free_memory(*buffer);
            *buffer = out;
            *capacity = room;
            return decoded;
        }
        H5free_memory(out);
        if (room == most_room) return 0;
        room = std::min(2 * room, most_room);
    }
}

}  // namespace detail

/// Registers a filter that only reads, unless the host program has one already.
inline void register_lzf() {
    const Turn turn;
    if (H5Zfilter_avail(lzf_filter) > 0) return;
    const H5Z_class2_t filter{.version = H5Z_CLASS_T_VERS,
                              .id = lzf_filter,
                              .encoder_present = 0,
                              .decoder_present = 1,
                              .name = "lzf",
                              .can_apply = nullptr,
                              .set_local = nullptr,
                              .filter = detail::decode_lzf};
    H5Zregister(&filter);
}

}  // namespace limpid::io::h5
