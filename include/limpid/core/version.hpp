#pragma once

#include <string_view>

namespace limpid {

inline constexpr std::string_view version = "0.1.0";

}  // namespace limpid
