#pragma once

// The inside of the approximate search. k-means cuts space into regions, and a query is compared only with the points
// of the regions whose centres are nearest to it. Those are its probes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/graph/detail/packs.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/graph/neighbours.hpp>

namespace limpid::detail {

/// Each point's nearest centre.
template <class T>
std::vector<std::uint32_t> nearest_centres(In<T> centres, In<T> points) {
    const Matrix<std::uint32_t> nearest = search_all<T>(centres, points, 1);
    return {nearest.data(), nearest.data() + nearest.size()};
}

/// The centres of compact regions of the points. With about sqrt(n) of them, finding a query's probes costs as much as
/// searching a few.
template <class T>
Matrix<T> region_centres(In<T> points, std::uint64_t seed) {
    constexpr std::size_t sampled_per_region = 16;  // more make the regions more even, and take longer
    const auto count = static_cast<std::size_t>(std::sqrt(static_cast<double>(points.rows)));
    const Matrix<T> sample = take_rows<T>(points, Random(seed).sample(points.rows, sampled_per_region * count));
    const KmeansOptions roughly{.iterations = 6, .trials = 1, .seed = seed};
    return kmeans<T>(sample, count, roughly).centres;
}

/// Points by region, ready to be searched. No region is empty, so k probes always find k points. It borrows the points,
/// and packs a region each time that it is searched, since a packed copy of all would double their memory.
template <class T>
class Regions {
public:
    Regions(In<T> points, std::uint64_t seed) : points_(points), centres_(region_centres<T>(points, seed)) {
        auto members = members_by_label(nearest_centres<T>(centres_, points), n_rows(centres_));
        const auto filled = indices_where(members.size(), [&](std::size_t r) { return !members[r].empty(); });
        centres_ = take_rows<T>(centres_, filled);
        region_of_.resize(points.rows);
        in_order_.reserve(points.rows);
        for (std::uint32_t region = 0; region < filled.size(); ++region) {
            const std::vector<std::uint32_t>& own = members[filled[region]];
            for (const auto point : own) region_of_[point] = region;
            in_order_.insert(in_order_.end(), own.begin(), own.end());
            starts_.push_back(in_order_.size());
        }
    }

    View<const T> centres() const { return view(centres_); }
    std::uint32_t region_of(std::size_t point) const { return region_of_[point]; }

    /// Queries x k: the nearest points in so many probes, nearest first. It is quickest if the queries lie together.
    Matrix<std::uint32_t> search(In<T> queries, std::size_t k, std::size_t probes) const {
        const auto askers = askers_by_region(queries, probes);
        // The most wanted regions hold the nearest points, and once those are listed, few others enter.
        auto order = indices_where(askers.size(), [&](std::size_t region) { return !askers[region].empty(); });
        std::ranges::stable_sort(order, [&](auto a, auto b) { return askers[a].size() > askers[b].size(); });
        Candidates<T> all(queries.rows, k);
        for (const auto region : order) {
            Candidates<T> asking = all.of(askers[region]);
            asking.offer(packs_of(region), starts_[region], take_rows<T>(queries, askers[region]));
            all.replace(askers[region], asking);
        }
        return points_among(std::move(all));
    }

    /// The same in all regions, and so exactly.
    Matrix<std::uint32_t> search_everywhere(In<T> queries, std::size_t k) const {
        auto found = uninitialised<std::uint32_t>(queries.rows, k);
        for_blocks(queries.rows, queries_per_reading, [&](std::size_t first, std::size_t last) {
            Candidates<T> all(last - first, k);
            for (std::size_t region = 0; region < n_rows(centres_); ++region) {
                stop_if_asked();
                all.offer(packs_of(region), starts_[region], queries.row_range(first, last));
            }
            std::copy_n(points_among(std::move(all)).data(), (last - first) * k, view(found)[first]);
        });
        return found;
    }

private:
    Matrix<T> packs_of(std::size_t region) const {
        const auto members = std::span(in_order_).subspan(starts_[region], starts_[region + 1] - starts_[region]);
        return as_packs<T>(take_rows<T>(points_, members));
    }

    /// Candidates are numbered region after region.
    Matrix<std::uint32_t> points_among(Candidates<T> candidates) const {
        Matrix<std::uint32_t> found = std::move(candidates).points();
        for (auto& point : std::span(found.data(), found.size())) point = in_order_[point];
        return found;
    }

    std::vector<std::vector<std::uint32_t>> askers_by_region(In<T> queries, std::size_t probes) const {
        const Matrix<std::uint32_t> probed = search_all<T>(centres_, queries, std::min(probes, n_rows(centres_)));
        auto askers = members_by_label({probed.data(), probed.size()}, n_rows(centres_));
        for (auto& list : askers) {
            for (auto& asker : list) asker /= n_cols(probed);  // from an element of `probed` to its row
        }
        return askers;
    }

    View<const T> points_;
    Matrix<T> centres_;
    std::vector<std::uint32_t> in_order_;   // the points, region after region
    std::vector<std::size_t> starts_{0};    // of each region in that order, and the end of the last
    std::vector<std::uint32_t> region_of_;  // each point
};

/// The fewest probes with which some queries find that share of their true neighbours.
template <class T>
std::size_t probes_for_recall(const Regions<T>& regions, In<T> queries, In<std::uint32_t> true_neighbours,
                              double recall) {
    const View<const T> centres = regions.centres();
    std::vector<std::size_t> needed(true_neighbours.rows * true_neighbours.cols);
    for_tasks(queries.rows, [&](std::size_t query) {
        std::vector<T> gaps(centres.rows);
        for (std::size_t r = 0; r < centres.rows; ++r) {
            gaps[r] = squared_distance(queries[query], centres[r], centres.cols);
        }
        for (std::size_t j = 0; j < true_neighbours.cols; ++j) {
            const T own = gaps[regions.region_of(true_neighbours[query][j])];
            needed[query * true_neighbours.cols + j] = std::ranges::count_if(gaps, [&](T gap) { return gap <= own; });
        }
    });
    std::ranges::sort(needed);
    return needed[static_cast<std::size_t>(recall * static_cast<double>(needed.size() - 1))];
}

}  // namespace limpid::detail
