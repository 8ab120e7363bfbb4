#pragma once

// Sums over the cells that a group has in a state. A group is a batch, or a level of a factor, and with a state it
// makes a pair, whose number is group * states + state.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/namespaces.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::correct::detail {

/// Stands in for no cells where a sum is divided by their number.
inline constexpr double tiny_mass = 1e-6;

/// Each batch's level in one factor, from 0.
using Levels = std::vector<std::uint32_t>;

/// Whether a factor says anything that the batches themselves do not.
inline bool groups_batches(const Levels& levels) {
    const std::size_t count = count_labels(levels);
    return count > 1 && count < levels.size();
}

/// m, groups x states, from pairs x cells.
template <class T>
Matrix<double> masses_of(const Csr<T>& by_pair, std::size_t groups) {
    auto mass = uninitialised<double>(groups, by_pair.n_cells() / groups);
    for (std::size_t pair = 0; pair < mass.size(); ++pair) {
        mass.data()[pair] = sum_of(by_pair.counts(pair).data(), by_pair.counts(pair).size());
    }
    return mass;
}

/// Adds up the rows of each level's batches. A batch has as many rows as any other.
template <class T>
Matrix<T> pooled(In<T> of_batches, const Levels& levels) {
    const std::size_t rows = of_batches.rows / levels.size();
    auto sums = zeros<T>(count_labels(levels) * rows, of_batches.cols);
    for (std::size_t row = 0; row < of_batches.rows; ++row) {
        add_scaled(view(sums)[levels[row / rows] * rows + row % rows], 1, of_batches[row], of_batches.cols);
    }
    return sums;
}

/// The transpose of `pooled`: each batch gets its level's rows.
template <class T>
Matrix<T> dealt_out(In<T> of_levels, const Levels& levels) {
    const std::size_t rows = of_levels.rows / count_labels(levels);
    auto dealt = uninitialised<T>(levels.size() * rows, of_levels.cols);
    for (std::size_t batch = 0; batch < levels.size(); ++batch) {
        const std::size_t first = levels[batch] * rows;
        copy(of_levels.row_range(first, first + rows), view(dealt).row_range(batch * rows, (batch + 1) * rows));
    }
    return dealt;
}

/// Multiplies the row of each pair by its number in `factors`, which is groups x states.
template <class T>
void scale_pairs(View<T> rows, const Matrix<double>& factors) {
    for (std::size_t pair = 0; pair < rows.rows; ++pair) {
        const auto factor = static_cast<T>(factors.data()[pair]);
        for (T& x : rows.row(pair)) x *= factor;
    }
}

/// Subtracts from each pair's sums what its cells lose when each loses the pair's offset.
template <class T>
void remove_from_sums(In<T> offsets, const Matrix<double>& mass, View<T> sums) {
    for (std::size_t pair = 0; pair < sums.rows; ++pair) {
        add_scaled(sums[pair], static_cast<T>(-mass.data()[pair]), offsets[pair], sums.cols);
    }
}

}  // namespace limpid::correct::detail
