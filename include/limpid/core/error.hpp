#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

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

/// Something the user should know about a result. `code` is stable and listed in docs/warnings.md.
struct Warning {
    std::string code;
    std::string message;
};

/// The parts, printed one after another.
template <class... Parts>
std::string concat(const Parts&... parts) {
    std::ostringstream text;
    (text << ... << parts);
    return text.str();
}

/// Throws an InputError made of `parts` unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
    if (!condition) [[unlikely]] {
        throw InputError(concat(parts...));
    }
}

}  // namespace limpid
