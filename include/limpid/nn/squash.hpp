#pragma once

// A layer without weights that draws long rows in towards a sphere and leaves short ones as they are:
//   e = z / sqrt(1 + a |z|^2).
// Unlike scaling all to one length, it keeps a weak signal apart from a strong one in the same direction.

#include <cmath>
#include <cstddef>

#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::nn {

/// The layer. With a strength of 0 it changes nothing.
struct Squash {
    double strength = 0;  ///< a

    /// Overwrites z with e.
    template <class T>
    void forward(View<T> rows) const {
        for (std::size_t i = 0; i < rows.rows; ++i) {
            const T scale = scale_of(rows[i], rows.cols);
            for (T& x : rows.row(i)) x *= scale;
        }
    }

    /// Overwrites d = dL/de with dL/dz = k d - a k^3 z (z . d), where e = k z.
    template <class T>
    void backward(In<T> z, View<T> deltas) const {
        for (std::size_t i = 0; i < z.rows; ++i) {
            const T scale = scale_of(z[i], z.cols);
            const T along = detail::dot(z[i], deltas[i], z.cols);
            detail::add_scaled(deltas[i], -static_cast<T>(strength) * scale * scale * along, z[i], z.cols);
            for (T& delta : deltas.row(i)) delta *= scale;
        }
    }

private:
    template <class T>
    T scale_of(const T* z, std::size_t n) const {
        return 1 / std::sqrt(1 + static_cast<T>(strength) * detail::dot(z, z, n));
    }
};

}  // namespace limpid::nn
