#pragma once

// The one reading of true and false, for lists and for obs alike.

#include <optional>
#include <string>
#include <string_view>

#include <limpid/dataset/strings.hpp>

namespace limpid::io {

/// True for 1, true and yes, false for 0, false and no, in any letter case; nothing for any other text.
inline std::optional<bool> parse_flag(std::string_view text) {
    const std::string word = lower(text);
    if (word == "1" || word == "true" || word == "yes") return true;
    if (word == "0" || word == "false" || word == "no") return false;
    return std::nullopt;
}

}  // namespace limpid::io
