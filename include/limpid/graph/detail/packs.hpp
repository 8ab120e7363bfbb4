#pragma once

// The inside of the exact search for neighbours. Points are stored in packs, dimension by dimension, so that one
// vector holds the same coordinate of several points, and each pack is scored against a group of queries at once.
// A point p scores |p|^2 / 2 - p.q for a query q, which orders points as their distance from q does.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>

#include <limpid/core/error.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/core/simd.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::detail {

/// Two of the widest vectors of floats.
inline constexpr std::size_t points_per_pack = 32;

/// As many as there are registers for their scores.
inline constexpr std::size_t queries_per_group = 8;

/// Those of one task of an exact search, which share each reading of a pack.
inline constexpr std::size_t queries_per_reading = 16 * queries_per_group;

/// One pack a row: its points' coordinates dimension by dimension, then half their squared norms. The last pack is
/// filled up with points of infinite norm, which no query finds.
template <class T>
Matrix<T> as_packs(In<T> points) {
    constexpr std::size_t points_per_task = 32 * points_per_pack;  // whole packs, and a point is only a short copy
    const std::size_t n_packs = ceil_div(points.rows, points_per_pack);
    const std::size_t half_norms = points.cols * points_per_pack;  // where they start in a pack
    auto packs = zeros<T>(n_packs, half_norms + points_per_pack);
    const auto column_of = [&](std::size_t i) { return view(packs)[i / points_per_pack] + i % points_per_pack; };
    for_blocks(points.rows, points_per_task, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) {
            T* column = column_of(i);
            for (std::size_t d = 0; d < points.cols; ++d) column[d * points_per_pack] = points[i][d];
            column[half_norms] = dot(points[i], points[i], points.cols) / 2;
            require(std::isfinite(column[half_norms]), "point ", i, " has a coordinate that is not finite");
        }
    });
    for (std::size_t i = points.rows; i < n_packs * points_per_pack; ++i) {
        column_of(i)[half_norms] = std::numeric_limits<T>::infinity();
    }
    return packs;
}

/// Borrows the best points so far of consecutive queries: k for each, in order of ascending score.
template <class T>
struct Shortlists {
    T* scores;
    std::uint32_t* points;
    std::size_t k;

    /// Those of `query` and the queries after it.
    Shortlists from(std::size_t query) const { return {scores + query * k, points + query * k, k}; }

    /// What a point must score under to enter a query's list.
    T worst_score(std::size_t query) const { return scores[query * k + k - 1]; }
};

/// Offers n consecutive points to the first of `lists`. It is seldom needed, so it stays out of the kernel's loop.
template <class T>
[[gnu::noinline]] void offer_points(const T* scores, std::size_t n, std::size_t first_point, Shortlists<T> lists) {
    for (std::size_t i = 0; i < n; ++i) {
        const bool enters = scores[i] < lists.worst_score(0);
        if (!enters) continue;
        std::uint32_t place = 0;
        for (std::size_t rank = 0; rank < lists.k; ++rank) place += lists.scores[rank] <= scores[i];  // vectorises
        std::copy_backward(lists.scores + place, lists.scores + lists.k - 1, lists.scores + lists.k);
        std::copy_backward(lists.points + place, lists.points + lists.k - 1, lists.points + lists.k);
        lists.scores[place] = scores[i];
        lists.points[place] = static_cast<std::uint32_t>(first_point + i);
    }
}

}  // namespace limpid::detail

#define LIMPID_KERNELS <limpid/graph/detail/packs.inl>
#include <limpid/core/simd/for_each_isa.inl>

namespace limpid::detail {

/// The k nearest points so far of some queries, on the calling thread. The rows are padded to whole groups.
template <class T>
class Candidates {
public:
    Candidates(std::size_t n_queries, std::size_t k)
        : scores_(uninitialised<T>(ceil_div(n_queries, queries_per_group) * queries_per_group, k)),
          points_(zeros<std::uint32_t>(n_rows(scores_), k)) {
        std::fill_n(scores_.data(), scores_.size(), std::numeric_limits<T>::infinity());
    }

    /// Compares the queries with the points of `packs`, which are numbered from `first_point`.
    void offer(In<T> packs, std::size_t first_point, In<T> queries) {
        auto padded = zeros<T>(n_rows(scores_), queries.cols);
        copy(queries, view(padded));
        const Shortlists<T> lists{scores_.data(), points_.data(), n_cols(scores_)};
        for (std::size_t pack = 0; pack < packs.rows; ++pack) {
            const std::size_t first = first_point + pack * points_per_pack;
            for (std::size_t query = 0; query < n_rows(padded); query += queries_per_group) {
                LIMPID_DISPATCH(scan_pack(packs[pack], first, view(padded)[query], queries.cols, lists.from(query)));
            }
        }
    }

    /// Those of the chosen queries.
    Candidates of(std::span<const std::uint32_t> queries) const {
        Candidates chosen(queries.size(), n_cols(scores_));
        for (std::size_t i = 0; i < queries.size(); ++i) chosen.copy_row(i, *this, queries[i]);
        return chosen;
    }

    /// Takes back what `of` gave for those queries.
    void replace(std::span<const std::uint32_t> queries, const Candidates& chosen) {
        for (std::size_t i = 0; i < queries.size(); ++i) copy_row(queries[i], chosen, i);
    }

    /// A row for each query, nearest first, and then the padding.
    Matrix<std::uint32_t> points() && { return std::move(points_); }

private:
    void copy_row(std::size_t row, const Candidates& from, std::size_t its_row) {
        std::ranges::copy(view(from.scores_).row(its_row), view(scores_)[row]);
        std::ranges::copy(view(from.points_).row(its_row), view(points_)[row]);
    }

    Matrix<T> scores_;
    Matrix<std::uint32_t> points_;
};

}  // namespace limpid::detail
