#pragma once

// The labels that scores are given, and the counting and grouping of them. Unlike elsewhere in limpid they need not
// count from 0: any numbers serve, and only their equality matters.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>

namespace limpid::metrics {

/// One label a cell.
using Labels = std::span<const std::uint32_t>;

/// A type needs this many cells in a batch to count there: what fewer show is mostly noise.
inline constexpr std::size_t fewest_cells = 10;

namespace detail {

using Cells = std::vector<std::uint32_t>;

/// The number of cells with each label that occurs.
using LabelSizes = std::map<std::uint32_t, double>;

/// The cells that share a label.
struct LabelGroup {
    std::uint32_t label;
    Cells cells;  ///< ascending
};

inline void require_type_and_batch(std::size_t n_cells, Labels types, Labels batches) {
    const bool complete = types.size() == n_cells && batches.size() == n_cells;
    require(complete, "each of the ", n_cells, " cells needs a type and a batch");
}

/// The labels of the chosen cells, in their order.
inline std::vector<std::uint32_t> labels_of(Labels labels, std::span<const std::uint32_t> cells) {
    std::vector<std::uint32_t> chosen;
    chosen.reserve(cells.size());
    for (const auto cell : cells) chosen.push_back(labels[cell]);
    return chosen;
}

/// How often each label occurs among the chosen cells.
inline LabelSizes sizes_among(Labels labels, std::span<const std::uint32_t> cells) {
    LabelSizes sizes;
    for (const auto cell : cells) ++sizes[labels[cell]];
    return sizes;
}

/// A group for each label that occurs, by ascending label.
inline std::vector<LabelGroup> groups_by_label(Labels labels) {
    const std::set<std::uint32_t> occurring(labels.begin(), labels.end());
    const std::vector<std::uint32_t> ascending(occurring.begin(), occurring.end());
    std::vector<std::uint32_t> ranks(labels.size());
    for (std::size_t cell = 0; cell < labels.size(); ++cell) {
        const auto found = std::lower_bound(ascending.begin(), ascending.end(), labels[cell]);
        ranks[cell] = static_cast<std::uint32_t>(found - ascending.begin());
    }
    auto members = members_by_label(ranks, ascending.size());
    std::vector<LabelGroup> groups(ascending.size());
    for (std::size_t rank = 0; rank < groups.size(); ++rank) groups[rank] = {ascending[rank], std::move(members[rank])};
    return groups;
}

/// -sum p log p, where each p is one of a map's sizes over their total n.
template <class Sizes>
double entropy(const Sizes& sizes, double n) {
    double sum = 0;
    for (const auto& [label, size] : sizes) {
        const double share = size / n;
        sum -= share * std::log(share);
    }
    return sum;
}

/// The label that most of a cell's `neighbours` have, of which there must be some. A tie goes to the lowest label.
inline std::uint32_t neighbours_vote(Labels labels, std::span<const std::uint32_t> neighbours) {
    const LabelSizes votes = sizes_among(labels, neighbours);
    const auto has_fewer = [](const auto& a, const auto& b) { return a.second < b.second; };
    return std::max_element(votes.begin(), votes.end(), has_fewer)->first;
}

}  // namespace detail
}  // namespace limpid::metrics
