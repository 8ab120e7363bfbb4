#pragma once

// A random projection of the values. It keeps lengths to within a few percent, whatever their direction, so offsets can
// be measured in it and need not be formed gene by gene.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/correct/values.hpp>

namespace limpid::correct::detail {

template <class T>
struct Probe {
    Matrix<T> values;  ///< cells x columns, centred
    /// Batches x columns: each batch's mean, less its part along the axes on which cells vary within batches. Another
    /// mix of types leaves it as it is.
    Matrix<T> batch_means;
    double noise = 0;  ///< a cell's mean squared distance from its batch's mean, off those axes
};

/// Genes x columns: random signs, scaled to keep a squared length on average.
template <class T>
Matrix<T> random_directions(std::size_t genes, std::uint64_t seed) {
    constexpr std::size_t columns = 128;  // a length is then off by 1 / sqrt(2 columns), or 6%
    const auto size = static_cast<T>(1 / std::sqrt(static_cast<double>(columns)));
    auto directions = uninitialised<T>(genes, columns);
    Random random(seed, genes);
    for (T& x : std::span(directions.data(), directions.size())) x = random.below(2) == 0 ? size : -size;
    return directions;
}

/// `axes` are those of the variation within batches.
template <class T>
Probe<T> probe_of(const Values<T>& values, const BatchedCells& cells, In<T> axes, std::uint64_t seed) {
    const Matrix<T> directions = random_directions<T>(values.n_genes(), seed);
    Probe<T> probe{.values = multiply(values.by_cell, directions)};
    centre_columns(view(probe.values));

    Matrix<T> raw = multiply(values.by_cell, axes);
    centre_columns(view(raw));
    const Matrix<T> probed_axes = multiply<T>(Product::atb, axes, directions);
    const Matrix<T> off_axes = probe.values - multiply<T>(Product::ab, raw, probed_axes);
    probe.batch_means = group_means<T>(off_axes, cells.batch, cells.n_batches);
    for (std::size_t i = 0; i < n_rows(raw); ++i) {
        probe.noise += squared_distance(view(off_axes)[i], view(probe.batch_means)[cells.batch[i]], n_cols(off_axes));
    }
    probe.noise /= std::max(static_cast<double>(n_rows(raw)) - static_cast<double>(cells.n_batches), 1.0);
    return probe;
}

}  // namespace limpid::correct::detail
