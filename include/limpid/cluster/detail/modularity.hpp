#pragma once

// The two steps by which Louvain and Leiden raise modularity: moving single nodes, and merging each community into one
// node. A node's degree is the weight of its edges, and a community's volume is the sum of its nodes' degrees. A node
// that joins a community raises modularity in proportion to
//     the weight of its edges into it  -  resolution * degree * volume / the volume of the whole graph.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/stop.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid::detail {

/// Sums edge weights by the community at the far end, in time proportional to the edges seen.
class CommunityLinks {
public:
    /// Whether an edge from a node to itself is summed too.
    enum class Loops { skipped, counted };

    explicit CommunityLinks(std::size_t n_communities) : weights_(n_communities) {}

    /// Adds a node's edges, given each node's community.
    void add_edges(const Graph& graph, std::uint32_t node, std::span<const std::uint32_t> labels, Loops loops) {
        const auto neighbours = graph.neighbours(node);
        const auto weights = graph.weights(node);
        for (std::size_t j = 0; j < neighbours.size(); ++j) {
            const bool skipped_loop = loops == Loops::skipped && neighbours[j] == node;
            if (weights[j] <= 0 || skipped_loop) continue;
            const std::uint32_t community = labels[neighbours[j]];
            if (weights_[community] == 0) reached_.push_back(community);
            weights_[community] += weights[j];
        }
    }

    /// The communities that the edges lead into, in the order in which they were met.
    const std::vector<std::uint32_t>& reached() const { return reached_; }
    double weight_into(std::uint32_t community) const { return weights_[community]; }

    void clear() {
        for (const auto community : reached_) weights_[community] = 0;
        reached_.clear();
    }

private:
    std::vector<double> weights_;
    std::vector<std::uint32_t> reached_;
};

/// The nodes that wait to be looked at, first come first served and each at most once.
class NodeQueue {
public:
    /// Starts with every node, in that order.
    explicit NodeQueue(const std::vector<std::uint32_t>& order)
        : waiting_(order.begin(), order.end()), is_waiting_(order.size(), 1) {}

    bool empty() const { return waiting_.empty(); }

    void push(std::uint32_t node) {
        if (is_waiting_[node] != 0) return;
        is_waiting_[node] = 1;
        waiting_.push_back(node);
    }

    std::uint32_t pop() {
        const std::uint32_t node = waiting_.front();
        waiting_.pop_front();
        is_waiting_[node] = 0;
        return node;
    }

private:
    std::deque<std::uint32_t> waiting_;
    std::vector<char> is_waiting_;
};

inline std::vector<double> degrees_of(const Graph& graph) {
    std::vector<double> degrees(graph.n_nodes());
    for (std::size_t node = 0; node < graph.n_nodes(); ++node) {
        const auto weights = graph.weights(node);
        degrees[node] = std::accumulate(weights.begin(), weights.end(), 0.0);
    }
    return degrees;
}

/// The resolution over the volume of the whole graph.
inline double penalty_of(const std::vector<double>& degrees, double resolution) {
    constexpr double least_volume = 1e-300;  // keeps a graph without edges from dividing by zero
    return resolution / std::max(std::accumulate(degrees.begin(), degrees.end(), 0.0), least_volume);
}

/// Where a node may go: to a neighbour's community, as in Louvain, or also to a new one, as in Leiden.
enum class Moves { to_neighbours, also_alone };

/// The communities of a graph, with what it takes to judge a node's move. It borrows the graph.
class Communities {
public:
    /// `labels` gives each node's community, as a number below that of the nodes.
    Communities(const Graph& graph, std::vector<std::uint32_t> labels, double resolution, Moves moves)
        : graph_(graph),
          labels_(std::move(labels)),
          degrees_(degrees_of(graph)),
          volumes_(graph.n_nodes()),
          sizes_(label_sizes(labels_, graph.n_nodes())),
          vacant_(indices_where(sizes_.size(), [&](std::size_t community) { return sizes_[community] == 0; })),
          links_(graph.n_nodes()),
          penalty_(penalty_of(degrees_, resolution)),
          moves_(moves) {
        for (std::size_t node = 0; node < graph.n_nodes(); ++node) volumes_[labels_[node]] += degrees_[node];
    }

    const std::vector<std::uint32_t>& labels() const { return labels_; }

    /// Puts a node where it raises modularity most, and returns whether that is another community than before.
    bool move_to_best(std::uint32_t node) {
        const std::uint32_t home = labels_[node];
        volumes_[home] -= degrees_[node];
        links_.add_edges(graph_, node, labels_, CommunityLinks::Loops::skipped);
        const std::uint32_t best = best_community(home, degrees_[node]);
        links_.clear();
        volumes_[best] += degrees_[node];
        if (best == home) return false;
        labels_[node] = best;
        if (++sizes_[best] == 1) vacant_.pop_back();
        if (--sizes_[home] == 0) vacant_.push_back(home);
        return true;
    }

private:
    /// For a node that has been taken out of `home`, and whose edges are in `links_`.
    std::uint32_t best_community(std::uint32_t home, double degree) const {
        constexpr double least_gain = 1e-9;  // of the degree, so that rounding cannot send a node to and fro for ever
        const auto gain_in = [&](std::uint32_t community) {
            return links_.weight_into(community) - penalty_ * degree * volumes_[community];
        };
        std::uint32_t best = home;
        double best_gain = gain_in(home) + least_gain * degree;
        for (const auto community : links_.reached()) {
            const double gain = gain_in(community);
            if (gain <= best_gain) continue;
            best = community;
            best_gain = gain;
        }
        const bool may_leave = moves_ == Moves::also_alone && sizes_[home] > 1;
        return may_leave && best_gain < 0 ? vacant_.back() : best;
    }

    const Graph& graph_;
    std::vector<std::uint32_t> labels_;
    std::vector<double> degrees_;
    std::vector<double> volumes_;
    std::vector<std::size_t> sizes_;     // in nodes
    std::vector<std::uint32_t> vacant_;  // the numbers that no community has
    CommunityLinks links_;
    double penalty_;
    Moves moves_;
};

/// Starting from `labels`, moves nodes to the neighbouring community that raises modularity most, until none does.
/// Nodes come in random order, and are looked at again only when a neighbour has moved.
inline Partition move_nodes(const Graph& graph, std::vector<std::uint32_t> labels, double resolution, Random& random,
                            Moves moves = Moves::to_neighbours) {
    Communities communities(graph, std::move(labels), resolution, moves);
    NodeQueue queue(random.permutation(graph.n_nodes()));
    while (!queue.empty()) {
        stop_if_asked();
        const std::uint32_t node = queue.pop();
        const bool moved = communities.move_to_best(node);
        if (!moved) continue;
        for (const auto other : graph.neighbours(node)) {
            if (communities.labels()[other] != communities.labels()[node]) queue.push(other);
        }
    }
    return numbered_by_size(communities.labels());
}

/// The graph whose nodes are the groups of `partition`; edges inside a group become a loop.
inline Graph merge_nodes(const Graph& graph, const Partition& partition) {
    Csr<float> merged{.width = partition.count};
    merged.reserve(graph.matrix().n_stored());  // so that it is never held twice, as it would be while it grew
    CommunityLinks links(partition.count);
    for (const auto& members : members_by_label(partition.labels, partition.count)) {
        stop_if_asked();
        for (const auto node : members) links.add_edges(graph, node, partition.labels, CommunityLinks::Loops::counted);
        for (const auto other : links.reached()) merged.push(other, static_cast<float>(links.weight_into(other)));
        merged.end_cell();
        links.clear();
    }
    return Graph(std::move(merged));
}

}  // namespace limpid::detail
