#pragma once

// k-means: Lloyd's iterations from greedy k-means++ seeds (Arthur and Vassilvitskii 2007).

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/graph/neighbours.hpp>

namespace limpid {

/// Options of `kmeans`.
struct KmeansOptions {
    std::size_t iterations = 50;  ///< at most
    double tolerance = 0.002;     ///< stop once no more than this share of the points change cluster
    std::size_t trials = 4;       ///< candidates for each seed; the one that lowers the squared error most is taken
    std::uint64_t seed = default_seed;
};

/// The clusters that `kmeans` found. Some may be empty.
template <class T>
struct Kmeans {
    Matrix<T> centres;                  ///< k x dimensions
    std::vector<std::uint32_t> labels;  ///< each point's cluster
};

namespace detail {

/// Chooses the points from which k-means starts, one after another.
template <class T>
class KmeansSeeding {
public:
    KmeansSeeding(In<T> points, std::uint64_t seed)
        : points_(points),
          random_(seed),
          gaps_(points.rows, std::numeric_limits<T>::infinity()),
          tried_gaps_(points.rows),
          best_gaps_(points.rows),
          cumulative_gaps_(points.rows) {}

    const std::vector<std::uint32_t>& seeds() const { return seeds_; }

    /// Adds, of so many candidates, the one that leaves the least squared error.
    void add_seed(std::size_t trials) {
        double least_error = INFINITY;
        std::size_t best = 0;
        for (std::size_t trial = 0; trial < trials; ++trial) {
            const std::size_t candidate = draw_candidate();
            const double error = try_candidate(candidate);
            if (error >= least_error) continue;
            least_error = error;
            best = candidate;
            best_gaps_.swap(tried_gaps_);
        }
        seeds_.push_back(static_cast<std::uint32_t>(best));
        gaps_.swap(best_gaps_);
        std::inclusive_scan(gaps_.begin(), gaps_.end(), cumulative_gaps_.begin(), std::plus<>(), 0.0);
    }

private:
    /// A point drawn in proportion to its gap, or evenly while there is no seed.
    std::size_t draw_candidate() {
        const double position = random_.uniform() * cumulative_gaps_.back();
        if (seeds_.empty()) return random_.below(points_.rows);
        const auto first = cumulative_gaps_.begin();
        return static_cast<std::size_t>(std::upper_bound(first, cumulative_gaps_.end() - 1, position) - first);
    }

    /// Puts in `tried_gaps_` the gaps that this further seed would leave, and returns their sum.
    double try_candidate(std::size_t candidate) {
        constexpr std::size_t points_per_task = 1024;  // a point is only one distance
        return sum_blocks(points_.rows, points_per_task, [&](std::size_t first, std::size_t last) {
            double sum = 0;
            for (std::size_t i = first; i < last; ++i) {
                tried_gaps_[i] = std::min(gaps_[i], squared_distance(points_[i], points_[candidate], points_.cols));
                sum += tried_gaps_[i];
            }
            return sum;
        });
    }

    View<const T> points_;
    Random random_;
    std::vector<std::uint32_t> seeds_;
    std::vector<T> gaps_;        // each point's squared distance from its nearest seed
    std::vector<T> tried_gaps_;  // the same with the latest candidate
    std::vector<T> best_gaps_;   // and with the best candidate so far
    std::vector<double> cumulative_gaps_;
};

/// The k first centres.
template <class T>
Matrix<T> kmeans_seeds(In<T> points, std::size_t k, const KmeansOptions& options) {
    KmeansSeeding<T> seeding(points, options.seed);
    seeding.add_seed(1);
    while (seeding.seeds().size() < k) seeding.add_seed(std::max<std::size_t>(options.trials, 1));
    return take_rows<T>(points, seeding.seeds());
}

/// Gives each point the label of its nearest centre, and returns how many labels that changed.
template <class T>
std::size_t assign_to_centres(In<T> points, Kmeans<T>& clusters) {
    const auto nearest = nearest_neighbours<T>(clusters.centres, points, 1);
    std::size_t changed = 0;
    for (std::size_t i = 0; i < points.rows; ++i) {
        const std::uint32_t label = nearest.indices(i, 0);
        changed += label != clusters.labels[i];
        clusters.labels[i] = label;
    }
    return changed;
}

/// Moves each centre to the mean of its points. One without any stays where it is.
template <class T>
void move_centres(In<T> points, Kmeans<T>& clusters) {
    const std::size_t k = n_rows(clusters.centres);
    const auto sizes = label_sizes(clusters.labels, k);
    const auto means = group_means<T>(points, clusters.labels, k);
    for (std::size_t c = 0; c < k; ++c) {
        if (sizes[c] > 0) std::copy_n(view(means)[c], points.cols, view(clusters.centres)[c]);
    }
}

}  // namespace detail

/// k clusters of the points (one a row), with a low sum of squared distances from their centres.
template <class T>
Kmeans<T> kmeans(In<T> points, std::size_t k, const KmeansOptions& options = {}) {
    detail::require(k >= 1 && k <= points.rows, "k-means cannot find ", k, " clusters among ", points.rows, " points");
    Kmeans<T> clusters{.centres = detail::kmeans_seeds<T>(points, k, options),
                       .labels = std::vector<std::uint32_t>(points.rows, detail::no_label)};
    const std::size_t iterations = std::max<std::size_t>(options.iterations, 1);
    for (std::size_t iteration = 0; iteration < iterations; ++iteration) {
        const std::size_t changed = detail::assign_to_centres<T>(points, clusters);
        detail::move_centres<T>(points, clusters);
        if (static_cast<double>(changed) <= options.tolerance * static_cast<double>(points.rows)) break;
    }
    return clusters;
}

}  // namespace limpid
