#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include <limpid/core/error.hpp>

namespace limpid {

struct Progress {
    std::string_view stage;
    std::size_t done = 0;   ///< iterations, epochs or cells so far
    std::size_t total = 0;  ///< the most there can be; 0 when not known
};

/// Called from the thread that started the work. Returning false asks it to stop.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Tells the callback, if there is one, and throws Cancelled if it asks to stop.
inline void notify(const ProgressCallback& callback, const Progress& progress) {
    if (callback && !callback(progress)) throw Cancelled();
}

}  // namespace limpid
