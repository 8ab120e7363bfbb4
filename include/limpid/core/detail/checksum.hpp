#pragma once

// A hash of bytes, which finds damage and change but does not resist forgery. Stored models end with it, so it is
// fixed.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <limpid/core/random.hpp>

namespace limpid::detail {

inline std::uint64_t checksum(std::span<const std::uint8_t> bytes) {
    std::uint64_t sum = bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], std::min(sizeof word, bytes.size() - at));
        sum = scramble(sum ^ word) + 1;
    }
    return sum;
}

}  // namespace limpid::detail
