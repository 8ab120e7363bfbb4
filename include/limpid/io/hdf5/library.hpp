#pragma once

// HDF5's C library behind one lock, with exceptions in place of its printed error stack. Namespace h5 is internal.
//
// The library is not thread-safe by default, so each call is made through `attempt`, `get` or `put`, or while a Turn
// lives. Constants such as H5T_C_S1 are calls too, and need a Turn of their own when they are arguments to those three.

#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>

#include <hdf5.h>

#include <limpid/dataset/format.hpp>

namespace limpid::io::h5 {

/// The end of every message about a file that makes no sense.
inline constexpr const char* damaged = "the file is damaged or cut short; copy or download it again";

/// Refuses the file as damaged unless `condition` holds.
inline void check_sound(bool condition) { detail::expect(condition, "{}", damaged); }

/// While one lives, this thread alone is in HDF5, and HDF5 prints nothing. They may nest.
class Turn {
public:
    Turn() : lock_(mutex()) {
        H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
        H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    }
    ~Turn() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

private:
    static std::recursive_mutex& mutex() {
        static std::recursive_mutex one;
        return one;
    }

    std::lock_guard<std::recursive_mutex> lock_;
    H5E_auto2_t printer_ = nullptr;  // the host program's, to be put back
    void* printer_data_ = nullptr;
};

/// A call whose result the caller judges.
template <class Function, class... Arguments>
auto attempt(Function function, Arguments... arguments) {
    const Turn turn;
    return function(arguments...);
}

/// A call that only a damaged file can fail.
template <class Function, class... Arguments>
auto get(Function function, Arguments... arguments) {
    const auto result = attempt(function, arguments...);
    check_sound(static_cast<std::int64_t>(result) >= 0);
    return result;
}

/// Owns any HDF5 identifier. Copies share it.
class Id {
public:
    explicit Id(hid_t id = H5I_INVALID_HID) : id_(id) {}
    Id(const Id& other) : id_(other.id_) {
        if (id_ >= 0) attempt(H5Iinc_ref, id_);
    }
    Id(Id&& other) noexcept : id_(other.release()) {}
    Id& operator=(Id other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Id() {
        if (id_ >= 0) attempt(H5Idec_ref, id_);
    }

    hid_t operator*() const { return id_; }

    /// Leaves closing it to the caller.
    hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_;
};

/// HDF5's name for a number type of this machine.
template <class T>
hid_t native_type() {
    constexpr bool is_signed = std::is_signed_v<T>;
    const Turn turn;
    if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
    if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
    if constexpr (sizeof(T) == sizeof(std::int8_t)) return is_signed ? H5T_NATIVE_INT8 : H5T_NATIVE_UINT8;
    if constexpr (sizeof(T) == sizeof(std::int16_t)) return is_signed ? H5T_NATIVE_INT16 : H5T_NATIVE_UINT16;
    if constexpr (sizeof(T) == sizeof(std::int32_t)) return is_signed ? H5T_NATIVE_INT32 : H5T_NATIVE_UINT32;
    return is_signed ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

}  // namespace limpid::io::h5
