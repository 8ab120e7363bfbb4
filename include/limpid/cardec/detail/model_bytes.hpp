#pragma once

// The fields of a stored model as bytes, and back. The writer and the reader have the same methods, so that one list of
// the fields (in storage.hpp) serves both.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::cardec::detail {

static_assert(std::endian::native == std::endian::little);

inline constexpr const char* damaged_model = "the stored model is damaged; fit it again";

inline bool is_scalar_width(std::size_t width) { return width == sizeof(float) || width == sizeof(double); }

template <class T>
void check_shape(const Matrix<T>& matrix, std::size_t rows, std::size_t cols) {
    require(n_rows(matrix) == rows && n_cols(matrix) == cols, damaged_model);
}

struct ModelWriter {
    std::vector<std::uint8_t> bytes;

    void whole(std::uint64_t value) { append(&value, 1); }
    void real(double value) { append(&value, 1); }
    void reals(const std::vector<double>& values) { list(values); }

    template <class List>
    void list(const List& values) {
        whole(values.size());
        append(values.data(), values.size());
    }

    template <class T>
    void matrix(const Matrix<T>& values) {
        whole(n_rows(values));
        whole(n_cols(values));
        append(values.data(), values.size());
    }

    void names(const std::vector<std::string>& strings) {
        whole(strings.size());
        for (const auto& text : strings) list(text);
    }

private:
    template <class Number>
    void append(const Number* first, std::size_t n) {
        const auto* start = reinterpret_cast<const std::uint8_t*>(first);
        bytes.insert(bytes.end(), start, start + n * sizeof(Number));
    }
};

/// It trusts nothing that it reads.
struct ModelReader {
    std::span<const std::uint8_t> left;
    std::size_t scalar_width = sizeof(double);  ///< of the stored lists and matrices of reals

    /// The next whole number.
    std::uint64_t word() {
        std::uint64_t value = 0;
        read_as<std::uint64_t>(&value, 1);
        return value;
    }

    template <class Whole>
    void whole(Whole& value) {
        value = static_cast<Whole>(word());
    }

    void real(double& value) { value = std::bit_cast<double>(word()); }

    /// Doubles, whatever the model's scalar.
    void reals(std::vector<double>& values) {
        values.resize(length());
        read_as<double>(values.data(), values.size());
    }

    template <class List>
    void list(List& values) {
        values.resize(length());
        read(values.data(), values.size());
    }

    template <class T>
    void matrix(Matrix<T>& values) {
        const std::size_t rows = length();
        const std::size_t cols = length();
        require(rows * cols <= left.size(), damaged_model);
        values = uninitialised<T>(rows, cols);
        read(values.data(), values.size());
    }

    void names(std::vector<std::string>& strings) {
        strings.resize(length());
        for (auto& text : strings) list(text);
    }

private:
    /// No length can pass the bytes that are left, so nothing large is allocated for a false one.
    std::size_t length() {
        const std::uint64_t value = word();
        require(value <= left.size() && value < UINT32_MAX, damaged_model);
        return value;
    }

    template <class Number>
    void read(Number* out, std::size_t n) {
        if constexpr (!std::is_floating_point_v<Number>) {
            read_as<Number>(out, n);
        } else if (scalar_width == sizeof(float)) {
            read_as<float>(out, n);
        } else {
            read_as<double>(out, n);
        }
    }

    template <class Stored, class Number>
    void read_as(Number* out, std::size_t n) {
        require(n <= left.size() / sizeof(Stored), damaged_model);
        const std::uint8_t* in = left.data();
        for (std::size_t i = 0; i < n; ++i) {
            Stored value;
            std::memcpy(&value, in + i * sizeof value, sizeof value);
            out[i] = static_cast<Number>(value);
        }
        left = left.subspan(n * sizeof(Stored));
    }
};

}  // namespace limpid::cardec::detail
