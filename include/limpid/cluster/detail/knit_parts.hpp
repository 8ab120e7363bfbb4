#pragma once

// Leiden's refinement. Within each community, nodes that are still alone join the part that raises modularity most.
// Only a set that is well connected to the rest of its community may join or be joined:
//     the weight of its edges to the rest  >=  resolution * its volume * the rest's volume / the whole graph's volume.
// The paper draws the part at random, nearly always the best; here it is always the best.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/cluster/detail/modularity.hpp>
#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/stop.hpp>
#include <limpid/graph/graph.hpp>

namespace limpid::detail {

/// The parts of communities, each numbered as the node that it began with. It borrows the graph and the communities.
class Parts {
public:
    Parts(const Graph& graph, const Partition& communities, double resolution)
        : graph_(graph),
          community_(communities.labels),
          labels_(indices_below(graph.n_nodes())),
          is_alone_(graph.n_nodes(), 1),
          volumes_(degrees_of(graph)),
          to_rest_(graph.n_nodes()),
          community_volumes_(communities.count),
          links_(graph.n_nodes()),
          penalty_(penalty_of(volumes_, resolution)) {
        for (std::size_t node = 0; node < graph.n_nodes(); ++node) {
            community_volumes_[community_[node]] += volumes_[node];
            const auto neighbours = graph.neighbours(node);
            for (std::size_t j = 0; j < neighbours.size(); ++j) {
                const bool is_fellow = neighbours[j] != node && community_[neighbours[j]] == community_[node];
                if (is_fellow) to_rest_[node] += graph.weights(node)[j];
            }
        }
    }

    const std::vector<std::uint32_t>& labels() const { return labels_; }

    void join_best(std::uint32_t node) {
        if (is_alone_[node] == 0 || !is_well_connected(node)) return;
        links_.add_edges(graph_, node, labels_, CommunityLinks::Loops::skipped);
        const std::uint32_t part = best_part(node);
        if (part != node) {
            labels_[node] = part;
            is_alone_[node] = 0;
            is_alone_[part] = 0;
            volumes_[part] += volumes_[node];
            to_rest_[part] += to_rest_[node] - 2 * links_.weight_into(part);
        }
        links_.clear();
    }

private:
    bool is_well_connected(std::uint32_t part) const {
        return to_rest_[part] >= penalty_ * volumes_[part] * (community_volumes_[community_[part]] - volumes_[part]);
    }

    /// For a node whose edges are in `links_`; its own if no other gains.
    std::uint32_t best_part(std::uint32_t node) const {
        std::uint32_t best = node;
        double best_gain = 0;
        for (const auto part : links_.reached()) {
            if (community_[part] != community_[node] || !is_well_connected(part)) continue;
            const double gain = links_.weight_into(part) - penalty_ * volumes_[node] * volumes_[part];
            if (gain <= best_gain) continue;
            best = part;
            best_gain = gain;
        }
        return best;
    }

    const Graph& graph_;
    const std::vector<std::uint32_t>& community_;  // of each node
    std::vector<std::uint32_t> labels_;            // each node's part
    std::vector<char> is_alone_;
    std::vector<double> volumes_;  // of each part
    std::vector<double> to_rest_;  // the weight of each part's edges to the rest of its community
    std::vector<double> community_volumes_;
    CommunityLinks links_;
    double penalty_;
};

/// A partition of connected parts that is nested in `communities`.
inline Partition knit_parts(const Graph& graph, const Partition& communities, double resolution, Random& random) {
    Parts parts(graph, communities, resolution);
    for (const auto node : random.permutation(graph.n_nodes())) {
        stop_if_asked();
        parts.join_best(node);
    }
    return numbered_by_size(parts.labels());
}

}  // namespace limpid::detail
