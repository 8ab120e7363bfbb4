#pragma once

// UMAP (McInnes, Healy and Melville 2018) in two dimensions, with two departures that make it parallel and repeatable:
// in an epoch each point moves only itself, against the others' places at the start of that epoch; and a large set is
// laid out on a sketch, after which every other point is put among its nearest sketched points.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/progress.hpp>
#include <limpid/graph/graph.hpp>
#include <limpid/graph/kmeans.hpp>
#include <limpid/preprocess/sample.hpp>

namespace limpid::detail {

/// Points at squared distance d2 are alike with weight 1 / (1 + a d2^b). These are UMAP's a and b for a least
/// distance of 0.3 and a spread of 1.
inline constexpr float umap_a = 0.9922F, umap_b = 1.1122F;

}  // namespace limpid::detail

#define LIMPID_KERNELS <limpid/graph/umap.inl>
#include <limpid/core/simd/for_each_isa.inl>
#include <limpid/core/vector_math.hpp>

namespace limpid {

struct UmapOptions {
    std::size_t neighbours = 15;
    std::size_t epochs = 300;
    std::size_t negative_samples = 5;  ///< points that push, for each that pulls
    std::size_t sketch = 30'000;       ///< the most points that are laid out; the rest are placed among them
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};
};

namespace detail {

/// exp(-(d - nearest d) / sigma) for ascending distances, with the sigma at which these sum to log2(k + 1).
template <class T>
void fuzzy_memberships(std::span<const T> distances, float* weights) {
    const std::size_t k = distances.size();
    const double target = std::log2(static_cast<double>(k) + 1), range = distances.back() - distances.front();
    double low = 1e-4, high = 1e2;  // sigma / range
    for (int step = 0; step < 12; ++step) {
        const double middle = std::sqrt(low * high), rate = range > 0 ? 1 / (middle * range) : 0;
        for (std::size_t j = 0; j < k; ++j) weights[j] = static_cast<float>((distances[0] - distances[j]) * rate);
        exp_each(weights, k);
        (std::accumulate(weights, weights + k, 0.0) > target ? high : low) = middle;
    }
}

/// The fuzzy union p + q - p q of the memberships in both directions.
template <class T>
Graph fuzzy_graph(const Neighbours<T>& near) {
    auto memberships = uninitialised<float>(n_rows(near.indices), n_cols(near.indices));
    for_blocks(n_rows(memberships), 256, [&](std::size_t first, std::size_t last) {
        for (std::size_t i = first; i < last; ++i) fuzzy_memberships(view(near.distances).row(i), view(memberships)[i]);
    });
    const auto membership = [&](std::size_t from, std::size_t to) {
        const auto row = view(near.indices).row(from);
        const auto found = std::find(row.begin(), row.end(), to);
        return found == row.end() ? 0 : view(memberships)[from][found - row.begin()];
    };
    Graph graph = neighbour_graph(near.indices);
    for_cells(graph, [&](std::size_t i, const auto& others, const auto&) {
        for (std::size_t j = 0; j < others.size(); ++j) {
            const float p = membership(i, others[j]), q = membership(others[j], i);
            graph.values[graph.offsets[i] + j] = p + q - p * q;
        }
    });
    return graph;
}

/// The two leading principal components, smoothed over the graph so that groups which overlap in them start apart, and
/// scaled to the size that a layout ends with.
template <class T>
Matrix<float> umap_start(In<T> points, const Graph& graph, std::uint64_t seed) {
    const std::size_t n = points.rows;
    const auto mean = group_means<T>(points, std::vector<std::uint32_t>(n), 1);
    auto centred = uninitialised<float>(n, points.cols);
    for (std::size_t i = 0; i < centred.size(); ++i)
        centred.data()[i] = static_cast<float>(points[i / points.cols][i % points.cols] - mean.data()[i % points.cols]);
    const auto axes = symmetric_eigen(multiply<float>(Product::atb, centred, centred)).vectors;
    auto leading = zeros<float>(2, points.cols);
    copy(view(axes).row_range(0, std::min<std::size_t>(2, points.cols)), view(leading));
    auto layout = multiply<float>(Product::abt, centred, leading);
    for (int round = 0; round < 20; ++round) {
        layout = multiply(graph, layout);
        for (std::size_t i = 0; i < n; ++i) {
            const float degree = std::accumulate(graph.counts(i).begin(), graph.counts(i).end(), 0.F);
            for (float& x : view(layout).row(i)) x /= degree;
        }
    }
    const double spread = std::sqrt(dot(layout.data(), layout.data(), 2 * n) / static_cast<double>(2 * n));
    Random random(seed);
    for (float& x : std::span(layout.data(), 2 * n))
        x = static_cast<float>((spread > 0 ? 4 * x / spread : 0) + 0.05 * random.normal());
    return layout;
}

/// One epoch for the points in [first, last), a group of them at a time, each in a vector lane of its own. A point's
/// steps come one after another, as in the original: an edge of weight w pulls once in every 1 / w epochs.
inline void umap_epoch(const Graph& graph, const Matrix<float>& before, Matrix<float>& after, std::size_t first,
                       std::size_t last, std::size_t epoch, const UmapOptions& options) {
    constexpr std::size_t group = 64;
    const float rate = 1 - static_cast<float>(epoch) / static_cast<float>(options.epochs);
    const auto from = view(before);
    Random random(options.seed, epoch, first);
    for (; first < last; first += group) {
        const std::size_t n = std::min(group, last - first);
        // Lanes whose point has no edge left are retired to the end, so that the live ones stay packed.
        std::array<std::size_t, group> point, edge;
        std::array<float, group> x, y, other_x, other_y;
        for (std::size_t lane = 0; lane < n; ++lane) {
            point[lane] = first + lane;
            edge[lane] = graph.offsets[first + lane];
            x[lane] = from[first + lane][0];
            y[lane] = from[first + lane][1];
        }
        const auto aim = [&](std::size_t lane, std::size_t other) {
            other_x[lane] = other == point[lane] ? x[lane] : from[other][0];
            other_y[lane] = other == point[lane] ? y[lane] : from[other][1];
        };
        const auto due = [&](std::size_t e) {
            // The phase keeps a graph's weak edges from all falling due in one epoch.
            const float phase = static_cast<float>(e * 0x9e37U & 0xffffU) * 0x1p-16F;
            const float spent = phase + graph.values[e] * static_cast<float>(epoch);
            return static_cast<int>(spent + graph.values[e]) > static_cast<int>(spent);
        };
        for (std::size_t live = n; live > 0;) {
            for (std::size_t lane = 0; lane < live;) {
                const std::size_t end = graph.offsets[point[lane] + 1];
                while (edge[lane] < end && !due(edge[lane])) ++edge[lane];
                if (edge[lane] < end) {
                    aim(lane, graph.indices[edge[lane]++]);
                    ++lane;
                    continue;
                }
                view(after)[point[lane]][0] = x[lane];
                view(after)[point[lane]][1] = y[lane];
                --live;
                point[lane] = point[live], edge[lane] = edge[live], x[lane] = x[live], y[lane] = y[live];
            }
            // The original moves both ends of an edge, and meets it from each end: two pulls.
            for (int pull = 0; pull < 2; ++pull)
                LIMPID_DISPATCH(umap_step<true>(x.data(), y.data(), other_x.data(), other_y.data(), live, rate));
            for (std::size_t push = 0; push < options.negative_samples; ++push) {
                for (std::size_t lane = 0; lane < live; ++lane) aim(lane, (random.bits() >> 32) * from.rows >> 32);
                LIMPID_DISPATCH(umap_step<false>(x.data(), y.data(), other_x.data(), other_y.data(), live, rate));
            }
        }
    }
}

template <class T>
Matrix<float> umap_layout(In<T> points, const UmapOptions& options) {
    if (points.rows < 2) return zeros<float>(points.rows, 2);
    const Graph graph = fuzzy_graph(nearest_neighbours<T>(points, options.neighbours));
    auto layout = umap_start<T>(points, graph, options.seed), next = layout;
    for (std::size_t epoch = 0; epoch < options.epochs; ++epoch) {
        notify(options.progress, {"laying out the UMAP", epoch, options.epochs});
        for_blocks(points.rows, 256, [&](std::size_t first, std::size_t last) {
            umap_epoch(graph, layout, next, first, last, epoch, options);
        });
        std::swap(layout, next);
    }
    return layout;
}

/// The weighted mean of the neighbours' places, leaving out those far from the place on which most of them agree:
/// a mean over two islands would lie in the sea between them.
template <class T>
void place_among(std::span<const std::uint32_t> neighbours, std::span<const T> distances, In<float> layout,
                 float* weights, float* place) {
    fuzzy_memberships(distances, weights);
    const auto close = [&](std::size_t a, std::size_t b) {
        const float dx = layout[neighbours[a]][0] - layout[neighbours[b]][0];
        const float dy = layout[neighbours[a]][1] - layout[neighbours[b]][1];
        return dx * dx + dy * dy < 1 ? weights[b] : 0;
    };
    float most = 0;
    for (std::size_t anchor = 0; anchor < neighbours.size(); ++anchor) {
        float support = 0, x = 0, y = 0;
        for (std::size_t j = 0; j < neighbours.size(); ++j) {
            const float weight = close(anchor, j);
            support += weight;
            x += weight * layout[neighbours[j]][0];
            y += weight * layout[neighbours[j]][1];
        }
        if (support <= most) continue;
        most = support;
        place[0] = x / support;
        place[1] = y / support;
    }
}

}  // namespace detail

/// Places `queries` in the `layout` of `points`. Each is compared with the points of the nearest few of many small
/// regions, which keeps the time for a query near the square root of their number.
template <class T>
Matrix<float> place_in_umap(In<T> points, In<float> layout, In<T> queries, const UmapOptions& options = {}) {
    detail::require(points.rows > 0 && layout.rows == points.rows && layout.cols == 2,
                    "a layout has two columns, one row a point");
    constexpr std::size_t regions_searched = 3, neighbours = 8;
    const std::size_t n_regions = detail::ceil_div(points.rows, 400);
    const auto centres = kmeans<T>(points, n_regions, {.iterations = 5, .trials = 1, .seed = options.seed}).centres;
    const auto homes = nearest_neighbours<T>(centres, points, regions_searched).indices;
    const auto asked = nearest_neighbours<T>(centres, queries, 1).indices;
    std::vector<std::vector<std::uint32_t>> residents(n_regions), visitors(n_regions);
    for (std::size_t i = 0; i < homes.size(); ++i) residents[homes.data()[i]].push_back(i / n_cols(homes));
    for (std::uint32_t i = 0; i < queries.rows; ++i) visitors[asked.data()[i]].push_back(i);
    auto places = zeros<float>(queries.rows, 2);
    detail::for_tasks(n_regions, [&](std::size_t r) {
        if (residents[r].empty()) residents[r] = Random(options.seed).sample(points.rows, points.rows);
        const auto near =
            nearest_neighbours<T>(take_rows<T>(points, residents[r]), take_rows<T>(queries, visitors[r]), neighbours);
        const auto local = take_rows<float>(layout, residents[r]);
        std::array<float, neighbours> weights;
        for (std::size_t i = 0; i < visitors[r].size(); ++i) {
            detail::place_among(view(near.indices).row(i), view(near.distances).row(i), local, weights.data(),
                                view(places)[visitors[r][i]]);
        }
    });
    return places;
}

/// points x 2. `groups` (optional, such as clusters) makes sure that the sketch holds enough of each group, however
/// rare, for it to get an island of its own.
template <class T>
Matrix<float> umap(In<T> points, const UmapOptions& options = {}, std::span<const std::uint32_t> groups = {}) {
    detail::require(points.cols > 0 && options.neighbours > 0 && options.sketch > 0,
                    "UMAP needs dimensions, neighbours and a sketch");
    detail::require(groups.empty() || groups.size() == points.rows, "there must be one group for each point");
    if (points.rows <= options.sketch) return detail::umap_layout<T>(points, options);
    const auto sketch = sample_keeping_groups(points.rows, options.sketch, groups, options.seed);
    const auto sketched = take_rows<T>(points, sketch);
    const auto layout = detail::umap_layout<T>(sketched, options);
    auto places = place_in_umap<T>(sketched, layout, points, options);
    for (std::size_t i = 0; i < sketch.size(); ++i) std::copy_n(view(layout)[i], 2, view(places)[sketch[i]]);
    return places;
}

}  // namespace limpid
