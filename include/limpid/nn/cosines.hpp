#pragma once

// The cosine between each of some points and each of some others, with its gradient.

#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::nn {

/// s_ij = u_i . v_j, where u and v are the rows of `a` and of `b` scaled to length 1.
template <class T>
class Cosines {
public:
    Cosines(In<T> a, In<T> b) : a_(a), b_(b), values_(multiply<T>(Product::abt, a_.rows, b_.rows)) {}

    /// Rows of `a` x rows of `b`.
    const Matrix<T>& values() const { return values_; }

    /// From dL/ds, adds dL/da to `d_a` and dL/db to `d_b`.
    void backward(In<T> d_values, View<T> d_a, View<T> d_b) const {
        a_.backward(multiply<T>(Product::ab, d_values, b_.rows), d_a);
        b_.backward(multiply<T>(Product::atb, d_values, a_.rows), d_b);
    }

private:
    struct Directions {
        Matrix<T> rows;
        std::vector<T> scales;

        explicit Directions(In<T> points) : rows(detail::copy_of<T>(points)), scales(points.rows) {
            constexpr T tiny_square = 1e-8;  // bounds the gradient of a point at the origin
            for (std::size_t i = 0; i < points.rows; ++i) {
                scales[i] = 1 / std::sqrt(detail::dot(points[i], points[i], points.cols) + tiny_square);
                for (T& x : view(rows).row(i)) x *= scales[i];
            }
        }

        /// d point = scale (d - u (u . d))
        void backward(In<T> d_rows, View<T> d_points) const {
            for (std::size_t i = 0; i < d_rows.rows; ++i) {
                const T along = detail::dot(view(rows)[i], d_rows[i], d_rows.cols);
                detail::add_scaled(d_points[i], scales[i], d_rows[i], d_rows.cols);
                detail::add_scaled(d_points[i], -scales[i] * along, view(rows)[i], d_rows.cols);
            }
        }
    };

    Directions a_;
    Directions b_;
    Matrix<T> values_;
};

}  // namespace limpid::nn
