#pragma once

// Approximate nearest neighbours, for more points than the exact search can serve. How widely it must search depends on
// the data, so that is measured on a sample of the queries, against their exact neighbours.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/graph/detail/regions.hpp>
#include <limpid/graph/neighbours.hpp>

namespace limpid {

/// Options of the approximate search.
struct ApproximateSearchOptions {
    double recall = 0.975;            ///< the share of the true neighbours to find
    double most_exact_pairs = 2.5e8;  ///< of a point and a query; up to here the exact search is about as quick
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};
};

namespace detail {

/// The queries, with those of one region together.
template <class T>
std::vector<std::uint32_t> ordered_by_region(const Regions<T>& regions, In<T> queries) {
    std::vector<std::uint32_t> order;
    for (const auto& own : members_by_label(nearest_centres<T>(regions.centres(), queries), regions.centres().rows)) {
        order.insert(order.end(), own.begin(), own.end());
    }
    return order;
}

/// A task packs each region that it probes, which costs less for each query the more there are.
inline std::size_t queries_in_a_task(std::size_t queries) {
    constexpr std::size_t fewest = 1024;  // fill the kernel's groups in most of their probes
    constexpr std::size_t most = 4096;    // their candidates stay in the cache
    constexpr std::size_t wanted_tasks = 128;
    return std::clamp(queries / wanted_tasks, fewest, most);
}

/// Queries x k: the nearest points that the search finds.
template <class T>
Matrix<std::uint32_t> search_regions(In<T> points, In<T> queries, std::size_t k,
                                     const ApproximateSearchOptions& options) {
    constexpr std::size_t trial_queries = 500;     // measure the recall to about 0.003
    constexpr std::size_t tasks_per_report = 256;  // the threads meet at each
    const std::size_t queries_per_task = queries_in_a_task(queries.rows);
    const std::size_t queries_per_report = tasks_per_report * queries_per_task;
    const Regions<T> regions(points, options.seed);
    const Matrix<T> trial = take_rows<T>(queries, Random(options.seed, k).sample(queries.rows, trial_queries));
    const Matrix<std::uint32_t> truth = regions.search_everywhere(trial, k);
    const std::size_t probes = std::max(probes_for_recall<T>(regions, trial, truth, options.recall), k);

    const std::vector<std::uint32_t> order = ordered_by_region<T>(regions, queries);
    auto found = uninitialised<std::uint32_t>(queries.rows, k);
    for (std::size_t start = 0; start < order.size(); start += queries_per_report) {
        notify(options.progress, {"finding neighbours", start, order.size()});
        const std::size_t n = std::min(queries_per_report, order.size() - start);
        for_blocks(n, queries_per_task, [&](std::size_t first, std::size_t last) {
            const auto own = std::span(order).subspan(start + first, last - first);
            const Matrix<std::uint32_t> nearest = regions.search(take_rows<T>(queries, own), k, probes);
            for (std::size_t i = 0; i < own.size(); ++i) std::copy_n(view(nearest)[i], k, view(found)[own[i]]);
        });
    }
    return found;
}

/// The same, but exactly if that is about as quick, and of all points if there are fewer than k.
template <class T>
Matrix<std::uint32_t> search(In<T> points, In<T> queries, std::size_t k, const ApproximateSearchOptions& options) {
    require(options.recall > 0 && options.recall <= 1, "the recall must lie in (0, 1]");
    require(points.cols == queries.cols, "points and queries differ in their number of dimensions");
    const double pairs = static_cast<double>(points.rows) * static_cast<double>(queries.rows);
    const bool is_small = pairs <= options.most_exact_pairs || k == 0 || k >= points.rows;
    if (is_small) return search_all<T>(points, queries, std::min(k, points.rows));
    return search_regions<T>(points, queries, k, options);
}

}  // namespace detail

/// k points near each query, nearest first, or all points if there are fewer. Small searches are exact.
template <class T>
Neighbours<T> approximate_neighbours(In<T> points, In<T> queries, std::size_t k,
                                     const ApproximateSearchOptions& options = {}) {
    return detail::with_distances<T>(points, queries, detail::search<T>(points, queries, k, options));
}

/// The same of each point among the others.
template <class T>
Neighbours<T> approximate_neighbours(In<T> points, std::size_t k, const ApproximateSearchOptions& options = {}) {
    Matrix<std::uint32_t> others = detail::without_selves(detail::search<T>(points, points, k + 1, options));
    return detail::with_distances<T>(points, points, std::move(others));
}

/// Calls `visit(query, indices, distances)` once for each query, in parallel, with spans of its neighbours.
template <class T, class Visit>
void for_approximate_neighbours(In<T> points, In<T> queries, std::size_t k, const Visit& visit,
                                const ApproximateSearchOptions& options = {}) {
    constexpr std::size_t queries_per_task = 256;  // a visit is a few short loops
    const Neighbours<T> nearest = approximate_neighbours<T>(points, queries, k, options);
    for_blocks(queries.rows, queries_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t query = first; query < last; ++query) {
            visit(query, view(nearest.indices).row(query), view(nearest.distances).row(query));
        }
    });
}

}  // namespace limpid
