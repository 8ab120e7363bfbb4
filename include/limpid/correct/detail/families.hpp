#pragma once

// Batches that lie far closer to each other than to the rest, as replicates do, make a family. The families are a
// factor like any that the caller names, so that dealing a batch into replicates changes nothing.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/correct/detail/pairs.hpp>
#include <limpid/correct/detail/probe.hpp>
#include <limpid/correct/values.hpp>

namespace limpid::correct::detail {

/// The mean squared distance of a cell's batch from the centre, without the part that is noise.
template <class T>
double variance_between(const Probe<T>& probe, const std::vector<std::size_t>& sizes) {
    double squares = 0;
    for (std::size_t b = 0; b < sizes.size(); ++b) {
        if (sizes[b] == 0) continue;
        const T* mean = view(probe.batch_means)[b];
        squares += static_cast<double>(sizes[b]) * dot(mean, mean, n_cols(probe.batch_means)) - probe.noise;
    }
    return std::max(squares, 0.0) / static_cast<double>(n_rows(probe.values));
}

/// From 0 to 1: how clearly the batches differ by more than their mix of types.
template <class T>
double effect_shown(const Probe<T>& probe, const BatchedCells& cells) {
    constexpr double clear = 1.5e-3;  // of a cell's noise; donors who shared one lane differ by a little more
    const double between = variance_between(probe, label_sizes(cells.batch, cells.n_batches));
    return between > 0 ? std::min(between / (clear * probe.noise), 1.0) : 0;
}

template <class T>
struct Family {
    std::vector<T> mean;
    double cells = 0;

    void add(const T* batch_mean, double batch_cells) {
        const double share = batch_cells / (cells + batch_cells);
        for (std::size_t j = 0; j < mean.size(); ++j) mean[j] += static_cast<T>(share * (batch_mean[j] - mean[j]));
        cells += batch_cells;
    }

    /// The squared distance of a batch, less what the noise of both may explain.
    double excess(const T* batch_mean, double batch_cells, double noise) const {
        constexpr double margin = 1.4;  // three standard deviations of a squared length in the probe
        return squared_distance(batch_mean, mean.data(), mean.size()) - margin * noise * (1 / batch_cells + 1 / cells);
    }
};

/// Each batch's family. From the largest down, a batch joins the nearest one that is near enough, or starts its own.
template <class T>
Levels families_of(const Probe<T>& probe, const BatchedCells& cells) {
    constexpr double near_enough = 0.25;  // of the variance between batches; unrelated ones lie twice that apart
    const auto sizes = label_sizes(cells.batch, cells.n_batches);
    const double reach = near_enough * variance_between(probe, sizes);
    auto by_size = indices_below(cells.n_batches);
    std::ranges::stable_sort(by_size, std::greater<>(), [&](std::uint32_t b) { return sizes[b]; });

    std::vector<Family<T>> families;
    Levels levels(cells.n_batches);
    for (const auto b : by_size) {
        const T* mean = view(probe.batch_means)[b];
        const double size = static_cast<double>(sizes[b]) + tiny_mass;
        const auto excess = [&](const Family<T>& family) { return family.excess(mean, size, probe.noise); };
        auto nearest = std::ranges::min_element(families, {}, excess);
        if (nearest == families.end() || excess(*nearest) > reach) {
            nearest = families.insert(families.end(), {.mean = std::vector<T>(n_cols(probe.batch_means))});
        }
        nearest->add(mean, size);
        levels[b] = static_cast<std::uint32_t>(nearest - families.begin());
    }
    return levels;
}

/// The factors in the order in which they are fitted: those of few levels first, and the batches themselves last.
inline std::vector<Levels> factors_in_order(const BatchedCells& cells, const Levels& families) {
    std::vector<Levels> factors(cells.factors.begin(), cells.factors.end());
    factors.push_back(families);
    std::erase_if(factors, [](const Levels& levels) { return !groups_batches(levels); });
    std::ranges::stable_sort(factors, {}, [](const Levels& levels) { return count_labels(levels); });
    if (cells.n_batches > 1) factors.push_back(indices_below(cells.n_batches));
    return factors;
}

}  // namespace limpid::correct::detail
