#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid {

struct LouvainOptions {
    double resolution = 1;  ///< higher gives more, smaller communities
    std::uint64_t seed = default_seed;
};

namespace detail {

/// Sums edge weights by the label at the far end, in time proportional to the edges seen.
class WeightsByLabel {
public:
    explicit WeightsByLabel(std::size_t labels) : sums_(labels) {}

    void add_edges(const Graph& graph, std::uint32_t node, const std::vector<std::uint32_t>& labels, bool with_loop) {
        for (auto j = graph.offsets[node]; j < graph.offsets[node + 1]; ++j) {
            if (graph.values[j] <= 0 || (!with_loop && graph.indices[j] == node)) continue;
            const std::uint32_t label = labels[graph.indices[j]];
            if (sums_[label] == 0) seen_.push_back(label);
            sums_[label] += graph.values[j];
        }
    }
    double operator[](std::uint32_t label) const { return sums_[label]; }

    /// Calls `take(label, sum)` for each label seen, and forgets it.
    template <class Take>
    void drain(const Take& take) {
        for (const auto label : seen_) take(label, std::exchange(sums_[label], 0));
        seen_.clear();
    }

private:
    std::vector<double> sums_;
    std::vector<std::uint32_t> seen_;
};

/// Moves nodes to the neighbouring community that raises modularity most, until none does. A node is looked at again
/// only when one of its neighbours has moved.
inline void move_nodes(const Graph& graph, std::vector<std::uint32_t>& labels, double resolution, Random& random) {
    const std::size_t n = graph.n_cells();
    std::vector<double> degrees(n), volumes(n);
    for (std::size_t i = 0; i < n; ++i) {
        volumes[labels[i]] += degrees[i] = std::accumulate(graph.counts(i).begin(), graph.counts(i).end(), 0.0);
    }
    const double penalty = resolution / std::max(std::accumulate(degrees.begin(), degrees.end(), 0.0), 1e-300);
    const auto order = random.permutation(n);
    std::deque<std::uint32_t> waiting(order.begin(), order.end());
    std::vector<char> is_waiting(n, 1);
    WeightsByLabel links(n);
    for (; !waiting.empty(); waiting.pop_front()) {
        const std::uint32_t node = waiting.front(), home = labels[node];
        is_waiting[node] = 0;
        links.add_edges(graph, node, labels, false);
        volumes[home] -= degrees[node];
        double best_gain = links[home] - penalty * degrees[node] * volumes[home] + 1e-9 * degrees[node];
        links.drain([&](std::uint32_t label, double weight) {
            const double gain = weight - penalty * degrees[node] * volumes[label];
            if (gain <= best_gain) return;
            best_gain = gain;
            labels[node] = label;
        });
        volumes[labels[node]] += degrees[node];
        if (labels[node] == home) continue;
        for (const auto other : graph.genes(node)) {
            if (labels[other] != labels[node] && std::exchange(is_waiting[other], 1) == 0) waiting.push_back(other);
        }
    }
}

}  // namespace detail

/// The graph whose nodes are the groups of `partition`; edges inside a group become a loop.
inline Graph merge_nodes(const Graph& graph, const Partition& partition) {
    std::vector<std::vector<std::uint32_t>> members(partition.count);
    for (std::uint32_t node = 0; node < graph.n_cells(); ++node) members[partition.labels[node]].push_back(node);
    Graph merged{.width = partition.count};
    detail::WeightsByLabel links(partition.count);
    for (const auto& group : members) {
        for (const auto node : group) links.add_edges(graph, node, partition.labels, true);
        links.drain([&](std::uint32_t label, double weight) { merged.push(label, static_cast<float>(weight)); });
        merged.end_cell();
    }
    return merged;
}

/// Communities of high modularity (Blondel et al. 2008), the largest first. Nodes move once more on the way back from
/// each merged graph, which undoes early merges that later ones made wrong.
inline Partition louvain(const Graph& graph, const LouvainOptions& options = {}) {
    Random random(options.seed, graph.n_cells());
    std::vector<std::uint32_t> labels(graph.n_cells());
    std::iota(labels.begin(), labels.end(), 0U);
    detail::move_nodes(graph, labels, options.resolution, random);
    Partition fine = numbered_by_size(std::move(labels));
    if (fine.count == graph.n_cells()) return fine;
    const Partition coarse = louvain(merge_nodes(graph, fine), options);
    for (auto& label : fine.labels) label = coarse.labels[label];
    detail::move_nodes(graph, fine.labels, options.resolution, random);
    return numbered_by_size(std::move(fine.labels));
}

/// Louvain at a resolution that gives `count` communities. Where none does, the result has the fewest communities
/// above `count` that the search saw, or failing that the most below it.
inline Partition louvain_with_count(const Graph& graph, std::size_t count, std::uint64_t seed = default_seed) {
    constexpr std::size_t rounds = 8, probes = 4;  // the probes of a round run side by side
    double low = std::log(1e-3), high = std::log(std::max(30.0, 2.0 * static_cast<double>(count)));
    const auto miss = [&](const Partition& p) { return p.count >= count ? p.count - count : SIZE_MAX - p.count; };
    Partition best;
    for (std::size_t round = 0; round < rounds && best.count != count; ++round) {
        const double step = (high - low) / (probes + 1);
        std::vector<Partition> found(probes);
        detail::for_tasks(probes, [&](std::size_t p) {
            found[p] = louvain(graph, {std::exp(low + step * static_cast<double>(p + 1)), seed + round});
        });
        for (auto& partition : found) {
            if (partition.count < count) low += step;
            if (miss(partition) < miss(best)) best = std::move(partition);
        }
        high = low + step;
    }
    return best;
}

}  // namespace limpid
