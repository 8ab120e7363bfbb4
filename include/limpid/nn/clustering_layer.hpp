#pragma once

// Deep embedded clustering (Xie et al. 2016), with a Student-t kernel of one degree of freedom:
//   t_ik = 1 / (1 + |z_i - c_k|^2),   q_ik = t_ik / sum_k t_ik,   p_ik ~ q_ik^2 / sum_i q_ik,   KL = sum p log(p / q)

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <limpid/core/vector_math.hpp>
#include <limpid/nn/dense.hpp>

namespace limpid::nn {

/// Soft memberships of points in clusters whose centroids are trained. Its loss pulls each point towards the centroid
/// that it is surest of.
struct ClusteringLayer {
    Slice centroids;  ///< clusters x dimensions

    ClusteringLayer() = default;

    /// Adds centroids of zeros to `parameters`.
    template <class T>
    ClusteringLayer(Parameters<T>& parameters, std::size_t clusters, std::size_t dimensions)
        : centroids(parameters.add(clusters, dimensions)) {}

    std::size_t clusters() const { return centroids.rows; }

    /// Sets the memberships q, items x clusters.
    template <class T>
    void forward(const Parameters<T>& parameters, In<T> z, Out<T> q) const {
        check_shapes(z, q);
        for (std::size_t i = 0; i < z.rows; ++i) {
            const T total = kernel_row(parameters, z[i], q[i]);
            for (T& membership : q.row(i)) membership /= total;
        }
    }

    /// Returns KL(p, q) summed over the rows, and adds the gradient of `scale` times that to `d_z`:
    /// dKL/dz_i = sum_k pull_ik (z_i - c_k),  pull_ik = 2 (p_ik - q_ik) t_ik. Rows are independent.
    template <class T>
    double backward(const Parameters<T>& parameters, In<T> z, In<T> p, double scale, Out<T> pull, Out<T> d_z) const {
        check_shapes(z, p);
        check_shapes(z, pull);
        double divergence = 0;
        for (std::size_t i = 0; i < z.rows; ++i) {
            const T total = kernel_row(parameters, z[i], pull[i]);
            T all_pulls = 0;
            for (std::size_t k = 0; k < clusters(); ++k) {
                const T q = pull[i][k] / total;
                if (p[i][k] > 0) divergence += p[i][k] * std::log(p[i][k] / q);
                pull[i][k] *= static_cast<T>(2 * scale) * (p[i][k] - q);
                all_pulls += pull[i][k];
            }
            detail::add_scaled(d_z[i], all_pulls, z[i], z.cols);
        }
        detail::gemm(Product::ab, pull, parameters.value(centroids), d_z, 1, -1);
        return divergence;
    }

    /// dKL/dc_k = sum_i pull_ik (c_k - z_i), from the `pull` that `backward` left.
    template <class T>
    void gradients(Parameters<T>& parameters, In<T> z, In<T> pull) const {
        std::vector<T> totals(clusters());
        sum_rows(pull, totals.data());
        const View<T> gradient = parameters.gradient(centroids);
        detail::gemm(Product::atb, pull, z, gradient, 0, -1);
        for (std::size_t k = 0; k < clusters(); ++k) {
            detail::add_scaled(gradient[k], totals[k], parameters.value(centroids)[k], z.cols);
        }
    }

private:
    template <class A, class B>
    void check_shapes(const A& z, const B& by_cluster) const {
        detail::require(z.cols == centroids.cols && by_cluster.rows == z.rows && by_cluster.cols == clusters(),
                        "the clustering layer takes items x dimensions and items x clusters");
    }

    /// Sets t_k for the point z, and returns their sum.
    template <class T>
    T kernel_row(const Parameters<T>& parameters, const T* z, T* t) const {
        for (std::size_t k = 0; k < clusters(); ++k) {
            t[k] = 1 / (1 + detail::squared_distance(z, parameters.value(centroids)[k], centroids.cols));
        }
        return std::accumulate(t, t + clusters(), T{});
    }
};

namespace detail {

/// Rows in a task, when a row is a few operations for each cluster.
inline constexpr std::size_t membership_rows_per_task = 2048;

}  // namespace detail

/// The target p: q sharpened, with large clusters held back.
template <class T>
Matrix<T> target_distribution(In<T> q) {
    std::vector<T> sizes(q.cols);
    sum_rows(q, sizes.data());
    auto p = uninitialised<T>(q.rows, q.cols);
    detail::for_blocks(q.rows, detail::membership_rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            T total = 0;
            for (std::size_t k = 0; k < q.cols; ++k) {
                p(i, k) = q[i][k] * q[i][k] / sizes[k];
                total += p(i, k);
            }
            for (T& share : view(p).row(i)) share /= total;
        }
    });
    return p;
}

/// The cluster of each row's largest membership.
template <class T>
std::vector<std::uint32_t> hard_labels(In<T> q) {
    std::vector<std::uint32_t> labels(q.rows);
    detail::for_blocks(q.rows, detail::membership_rows_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) labels[i] = std::max_element(q[i], q[i] + q.cols) - q[i];
    });
    return labels;
}

}  // namespace limpid::nn
