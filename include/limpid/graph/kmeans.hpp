#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/neighbours.hpp>

namespace limpid {

struct KmeansOptions {
    std::size_t iterations = 50;
    double tolerance = 0.002;  ///< stop once under this share of the points change cluster
    std::size_t trials = 4;    ///< candidates for each seed; the one that lowers the squared error most is taken
    std::uint64_t seed = default_seed;
};

template <class T>
struct Kmeans {
    Matrix<T> centres;
    std::vector<std::uint32_t> labels;
};

namespace detail {

/// Greedy k-means++: candidates are drawn in proportion to their squared distance from the seeds so far.
template <class T>
Matrix<T> kmeans_seeds(In<T> points, std::size_t k, const KmeansOptions& options) {
    constexpr std::size_t block = 1024;
    const std::size_t n = points.rows, trials = std::max<std::size_t>(options.trials, 1);
    Random random(options.seed);
    std::vector<std::uint32_t> seeds;
    std::vector<T> nearest(n, std::numeric_limits<T>::infinity()), tried(n), best(n);
    std::vector<double> cumulative(n);
    while (seeds.size() < k) {
        double least_error = INFINITY;
        std::size_t chosen = 0;
        for (std::size_t trial = 0; trial < (seeds.empty() ? 1 : trials); ++trial) {
            const auto drawn =
                std::upper_bound(cumulative.begin(), cumulative.end() - 1, random.uniform() * cumulative.back());
            const std::size_t candidate = seeds.empty() ? random.below(n) : drawn - cumulative.begin();
            const double error = sum_blocks(n, block, [&](std::size_t first, std::size_t last) {
                double sum = 0;
                for (std::size_t i = first; i < last; ++i) {
                    sum += tried[i] = std::min(nearest[i], squared_distance(points[i], points[candidate], points.cols));
                }
                return sum;
            });
            if (error >= least_error) continue;
            least_error = error;
            chosen = candidate;
            best.swap(tried);
        }
        seeds.push_back(static_cast<std::uint32_t>(chosen));
        nearest.swap(best);
        std::inclusive_scan(nearest.begin(), nearest.end(), cumulative.begin(), std::plus<>(), 0.0);
    }
    return take_rows<T>(points, seeds);
}

}  // namespace detail

template <class T>
Kmeans<T> kmeans(In<T> points, std::size_t k, const KmeansOptions& options = {}) {
    detail::require(k >= 1 && k <= points.rows, "k-means cannot find ", k, " clusters among ", points.rows, " points");
    Kmeans<T> result{detail::kmeans_seeds<T>(points, k, options), std::vector<std::uint32_t>(points.rows, UINT32_MAX)};
    for (std::size_t iteration = 0; iteration < std::max<std::size_t>(options.iterations, 1); ++iteration) {
        const auto nearest = nearest_neighbours<T>(result.centres, points, 1);
        std::size_t moved = 0;
        std::vector<bool> used(k);
        for (std::size_t i = 0; i < points.rows; ++i) {
            moved += std::exchange(result.labels[i], nearest.indices.data()[i]) != nearest.indices.data()[i];
            used[result.labels[i]] = true;
        }
        const auto means = detail::group_means<T>(points, result.labels, k);
        for (std::size_t c = 0; c < k; ++c) {
            if (used[c]) std::copy_n(view(means)[c], points.cols, view(result.centres)[c]);
        }
        if (static_cast<double>(moved) <= options.tolerance * static_cast<double>(points.rows)) break;
    }
    return result;
}

}  // namespace limpid
