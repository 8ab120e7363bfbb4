#pragma once

// The errors that limpid throws, the warnings that it returns, and the text of both.

#include <sstream>
#include <stdexcept>
#include <string>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid {

/// The base of everything that limpid throws.
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The caller's data, file or options cannot be used. The message names the cause.
struct InputError : Error {
    using Error::Error;
};

/// A fit left the range of finite numbers and could not recover.
struct NumericalError : Error {
    using Error::Error;
};

/// A progress callback asked to stop.
struct Cancelled : Error {
    Cancelled() : Error("stopped on request") {}
};

/// Something the user should know about a result.
struct Warning {
    std::string code;     ///< stable, and listed in docs/warnings.md
    std::string message;  ///< whole sentences: what was seen, and what to do
};

/// The parts, printed one after another. It serves the few messages of limpid::limpid, which does without fmt.
template <class... Parts>
std::string concat(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

namespace detail {

/// Throws an InputError made of `parts` unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
    if (!condition) [[unlikely]] {
        throw InputError(concat(parts...));
    }
}

}  // namespace detail
}  // namespace limpid
