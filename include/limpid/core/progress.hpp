#pragma once

// How long work tells its caller where it is, and how the caller stops it.

#include <cstddef>
#include <functional>
#include <string_view>

#include <limpid/core/error.hpp>

namespace limpid {

/// One report of progress.
struct Progress {
    std::string_view stage;  ///< a caption for people, such as "calling cells"
    std::size_t done = 0;    ///< iterations, epochs or cells so far
    std::size_t total = 0;   ///< the most there can be; 0 when not known
};

/// Called from the thread that started the work, or by a pipeline::Run from any, one at a time. Returning false asks it
/// to stop.
using ProgressCallback = std::function<bool(const Progress&)>;

namespace detail {

/// Tells the callback, if there is one, and throws Cancelled if it asks to stop.
inline void notify(const ProgressCallback& callback, const Progress& progress) {
    if (callback && !callback(progress)) throw Cancelled();
}

}  // namespace detail
}  // namespace limpid
