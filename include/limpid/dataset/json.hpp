#pragma once

// JSON, in which results store their record and the program prints for other programs.

#include <string>

#include <nlohmann/json.hpp>

namespace limpid::io {

/// A JSON value.
using Json = nlohmann::json;

/// The value as text. What is not UTF-8, such as an old file's name, is mended and not refused.
inline std::string json_text(const Json& json, int indent = -1) {
    return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace limpid::io
