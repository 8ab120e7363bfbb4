#pragma once

// The release that these headers belong to.

#include <string_view>

namespace limpid {

/// Stored in every result. CMake and pip read it from this line.
inline constexpr std::string_view version = "0.2.0";

}  // namespace limpid
