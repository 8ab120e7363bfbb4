#pragma once

// Text by fmt, for this folder and all that build on it.

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>  // for fmt::join, since fmt 11

#include <limpid/core/error.hpp>

namespace limpid::detail {

/// Throws an InputError with the formatted message unless `condition` holds. Users' text goes in as an argument.
template <class... Arguments>
void expect(bool condition, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
    if (!condition) [[unlikely]] {
        throw InputError(fmt::format(message, std::forward<Arguments>(arguments)...));
    }
}

}  // namespace limpid::detail
