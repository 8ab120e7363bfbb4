#pragma once

// Whether a batch's cells are like those that they were matched to. Soft k-means matches every batch to something, and
// offsets would then merge a type that one batch has alone into its nearest neighbour.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/detail/offset_solver.hpp>
#include <limpid/correct/values.hpp>

namespace limpid::correct::detail {

/// Sums over a batch's cells, for uncorrected scores u and the centres c that they were matched to. A batch effect
/// adds to a cell's type and leaves it legible, so the slope of u on c is near 1. It is near 0 for a batch of a type of
/// its own, which those axes do not show at all.
struct Likeness {
    double along = 0;    ///< sum u . c
    double matched = 0;  ///< sum c . c

    /// Less is asked of a shallow batch, whose signal is weaker.
    bool holds(double relative_depth) const {
        constexpr double least_slope = 0.3;  // trades batches left uncorrected against types wrongly merged
        return along >= least_slope * std::sqrt(std::min(relative_depth, 1.0)) * matched;
    }

    /// Whether the same u correlates better with these centres than with the other's.
    bool exceeds(const Likeness& other) const {
        return along * std::sqrt(other.matched) > other.along * std::sqrt(matched);
    }
};

/// Of each batch, the geometric mean of its cells' size factors.
inline std::vector<double> batch_depths(const BatchedCells& cells) {
    const auto sizes = label_sizes(cells.batch, cells.n_batches);
    std::vector<double> logs(cells.n_batches);
    for (std::size_t i = 0; i < cells.batch.size(); ++i) logs[cells.batch[i]] += std::log(cells.size_factors[i]);
    return vector_of(xt::exp(as_array(logs) / xt::maximum(xt::cast<double>(as_array(sizes)), 1.0)));
}

/// Of each batch, with centres taken from the other batches' cells alone. `members` is cells x pairs, and `raw` and
/// `corrected` are scores about their means.
template <class T>
std::vector<Likeness> likenesses(const Csr<T>& members, In<T> raw, In<T> corrected, std::size_t n_batches) {
    constexpr double cells_for_half_weight = 3;  // the centre of fewer is mostly noise
    const std::size_t states = members.n_genes() / n_batches;
    const std::size_t dims = raw.cols;
    const Csr<T> by_pair = transposed(members);
    const std::vector<double> mass = row_sums(by_pair);
    const Matrix<T> raw_sums = multiply(by_pair, raw);
    const Matrix<T> sums = multiply(by_pair, corrected);

    std::vector<double> state_mass(states);
    auto state_sums = zeros<T>(states, dims);
    for (std::size_t pair = 0; pair < mass.size(); ++pair) {
        state_mass[pair % states] += mass[pair];
        add_scaled(view(state_sums)[pair % states], 1, view(sums)[pair], dims);
    }

    std::vector<Likeness> found(n_batches);
    for (std::size_t pair = 0; pair < mass.size(); ++pair) {
        const std::size_t state = pair % states;
        const double others = state_mass[state] - mass[pair];
        const auto centre = vector_of<T>((row_of(state_sums, state) - row_of(sums, pair)) / std::max(others, 1.0));
        const double weight = others / (others + cells_for_half_weight);
        Likeness& likeness = found[pair / states];
        likeness.along += weight * dot(view(raw_sums)[pair], centre.data(), dims);
        likeness.matched += weight * mass[pair] * dot(centre.data(), centre.data(), dims);
    }
    return found;
}

/// For each batch, whether its likeness holds.
template <class T>
std::vector<bool> batches_with_like_cells(const Csr<T>& members, In<T> raw, In<T> corrected,
                                          const BatchedCells& cells) {
    if (cells.n_batches == 1) return {true};
    const auto found = likenesses(members, raw, corrected, cells.n_batches);
    const auto depths = batch_depths(cells);
    std::vector<bool> joined(cells.n_batches);
    for (std::size_t b = 0; b < joined.size(); ++b) joined[b] = found[b].holds(depths[b]);
    return joined;
}

}  // namespace limpid::correct::detail
