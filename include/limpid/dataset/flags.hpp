#pragma once

// The one reading of true and false, for lists and for obs alike.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <limpid/dataset/strings.hpp>

namespace limpid::io {
namespace detail {

/// 1.0 and 1.00 become 1.
inline std::string_view without_zero_decimals(std::string_view text) {
    const std::size_t point = text.find('.');
    if (point == std::string_view::npos) return text;
    const bool only_zeros = text.find_first_not_of('0', point + 1) == std::string_view::npos;
    return only_zeros ? text.substr(0, point) : text;
}

}  // namespace detail

/// True for 1, 1.0, true, T and yes, and false for 0, 0.0, false, F and no, in any letter case and with any padding.
/// Nothing for any other text.
inline std::optional<bool> parse_flag(std::string_view text) {
    const std::string word = lower(trimmed(text));
    const std::string_view number = detail::without_zero_decimals(word);
    if (number == "1" || word == "true" || word == "t" || word == "yes") return true;
    if (number == "0" || number == "-0" || word == "false" || word == "f" || word == "no") return false;
    return std::nullopt;
}

/// Whether the text is empty, or what R or pandas makes of a missing value when it turns a column into text.
inline bool spells_missing(std::string_view text) {
    const std::string word = lower(trimmed(text));
    return word.empty() || word == "na" || word == "<na>" || word == "nan" || word == "none";
}

}  // namespace limpid::io
