#pragma once

// Given labels are often coarse, and a label that joins two types hides that each lacks the other's markers. So each
// label is split where the clusters split it. Its largest part keeps its number, and the others follow all the labels.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/mixture.hpp>

namespace limpid::sweep::detail {

/// Types that refine the given labels.
struct SplitLabels {
    std::vector<std::uint32_t> types;   ///< of each cell; no_type where likelihood is to decide
    std::vector<std::uint32_t> labels;  ///< of each type; no_type for one of cells that have none
};

/// Gives each cell without a label the commonest one of its cluster, if that has any.
inline std::vector<std::uint32_t> filled_in(std::vector<std::uint32_t> labels, std::size_t n_labels,
                                            const Partition& clusters) {
    for (const auto& cells : members_by_label(clusters.labels, clusters.count)) {
        const std::vector<std::size_t> votes = label_sizes(take(labels, cells), n_labels);
        const std::uint32_t commonest = index_of_largest(votes);
        if (votes[commonest] == 0) continue;
        for (const auto cell : cells) {
            if (labels[cell] == no_type) labels[cell] = commonest;
        }
    }
    return labels;
}

/// `given` has an entry for each of the clustered cells, below `n_labels` or no_type. At most `most_parts` types are
/// added to the labels, the largest.
inline SplitLabels split_labels(const std::vector<std::uint32_t>& given, std::size_t n_labels,
                                const Partition& clusters, std::size_t most_parts) {
    constexpr std::size_t fewest_cells = 5;  // a smaller part is strays, which find their own type
    const std::vector<std::uint32_t> labels = filled_in(given, n_labels, clusters);
    std::vector<std::uint32_t> pairs(labels.size());
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        pairs[i] = std::min<std::size_t>(labels[i], n_labels) * clusters.count + clusters.labels[i];
    }
    const Partition parts = numbered_by_size(std::move(pairs));

    SplitLabels split{.types = std::vector(labels.size(), no_type), .labels = indices_below(n_labels)};
    std::vector<bool> has_part(n_labels);
    for (const auto& cells : members_by_label(parts.labels, parts.count)) {
        const std::uint32_t label = labels[cells.front()];
        std::uint32_t type = no_type;
        if (label != no_type && !has_part[label]) {
            has_part[label] = true;
            type = label;
        } else if (cells.size() >= fewest_cells && split.labels.size() < n_labels + most_parts) {
            type = static_cast<std::uint32_t>(split.labels.size());
            split.labels.push_back(label);
        }
        for (const auto cell : cells) split.types[cell] = type;
    }
    return split;
}

}  // namespace limpid::sweep::detail
