#pragma once

// Soft k-means on the unit sphere, favouring states that mix batches: the idea of Harmony (Korsunsky et al. 2019).
//   r_ik ~ bonus_bk exp(2 (u_i . c_k - 1) / softness)

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid::cardec {

/// Multiplies each column by its weight, and scales each row to length 1. `lengths`, if not null, gets what they were.
template <class T>
void to_sphere(View<T> points, const T* weights, T* lengths = nullptr) {
    for (std::size_t i = 0; i < points.rows; ++i) {
        for (std::size_t d = 0; weights != nullptr && d < points.cols; ++d) points[i][d] *= weights[d];
        const T length = std::sqrt(detail::dot(points[i], points[i], points.cols)) + T(1e-6), scale = 1 / length;
        for (T& x : points.row(i)) x *= scale;
        if (lengths != nullptr) lengths[i] = length;
    }
}

template <class T>
struct States {
    Matrix<T> centres;      ///< states x dimensions
    Matrix<T> log_bonuses;  ///< batches x states
    double softness = 1;

    std::size_t size() const { return n_rows(centres); }

    /// Sets r for points on the sphere. Memberships under a fiftieth of a cell's largest become 0, so that a state
    /// which one batch holds alone is tied to no other batch.
    void assign(In<T> points, std::span<const std::uint32_t> batch, View<T> r) const {
        detail::gemm(Product::abt, points, centres, r, 0, static_cast<T>(2 / softness));
        for (std::size_t i = 0; i < r.rows; ++i) {
            T* row = r[i];
            detail::add_scaled(row, 1, view(log_bonuses)[batch[i]], r.cols);
            detail::trimmed_softmax(row, r.cols, T(0.02));
        }
    }
};

template <class T>
States<T> fit_states(In<T> points, std::span<const std::uint32_t> batch, std::size_t n_batches, std::size_t count,
                     const CorrectionOptions& options, std::uint64_t seed) {
    constexpr int iterations = 12;
    const std::size_t n = points.rows, dims = points.cols;
    States<T> states{kmeans<T>(points, count, {.iterations = 8, .trials = 2, .seed = seed}).centres,
                     zeros<T>(n_batches, count), options.softness};
    const auto sizes = detail::label_sizes(batch, n_batches);
    for (int iteration = 0; iteration < iterations; ++iteration) {
        to_sphere<T>(states.centres, nullptr);
        const auto add = [&](std::vector<T>& sums, std::size_t first, std::size_t last) {
            auto r = uninitialised<T>(last - first, count);
            states.assign(points.row_range(first, last), batch.subspan(first), r);
            detail::gemm(Product::atb, r, points.row_range(first, last), View<T>(sums.data(), count, dims), 1);
            for (std::size_t i = first; i < last; ++i)
                detail::add_scaled(&sums[count * (dims + batch[i])], 1, view(r)[i - first], count);
        };
        const auto sums =
            detail::reduce_blocks(n, 256, std::vector<T>(count * (dims + n_batches)), add, detail::add_elements);
        const View<const T> observed(&sums[count * dims], n_batches, count);
        for (std::size_t k = 0; k < count; ++k) {
            double size = 0;
            for (std::size_t b = 0; b < n_batches; ++b) size += observed[b][k];
            if (size > 0) std::copy_n(&sums[k * dims], dims, view(states.centres)[k]);
            for (std::size_t b = 0; b < n_batches; ++b) {
                const double expected = size * static_cast<double>(sizes[b]) / static_cast<double>(n);
                T& bonus = view(states.log_bonuses)[b][k];
                bonus = static_cast<T>(0.65 * bonus + 0.35 * options.diversity *
                                                          std::log((expected + 1) / (observed[b][k] + expected + 1)));
            }
        }
    }
    to_sphere<T>(states.centres, nullptr);
    return states;
}

/// Appends rows of r as cells x (batch * states + state).
template <class T>
void append_members(In<T> r, std::span<const std::uint32_t> batch, Csr<T>& members) {
    for (std::size_t i = 0; i < r.rows; ++i, members.end_cell()) {
        for (std::size_t k = 0; k < r.cols; ++k) {
            if (r[i][k] > 0) members.push(batch[i] * r.cols + k, r[i][k]);
        }
    }
}

}  // namespace limpid::cardec
