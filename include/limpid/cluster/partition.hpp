#pragma once

// A division of items into numbered groups.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>

namespace limpid {

/// Items in groups that are numbered from 0.
struct Partition {
    std::vector<std::uint32_t> labels;  ///< each item's group
    std::size_t count = 0;              ///< of groups
};

/// Renumbers labels from 0, the largest group first, with no gaps. Groups of equal size keep their order.
inline Partition numbered_by_size(std::vector<std::uint32_t> labels) {
    const auto sizes = detail::label_sizes(labels, detail::count_labels(labels));
    auto by_size = detail::indices_where(sizes.size(), [&](std::uint32_t label) { return sizes[label] > 0; });
    std::stable_sort(by_size.begin(), by_size.end(), [&](auto a, auto b) { return sizes[a] > sizes[b]; });
    std::vector<std::uint32_t> ranks(sizes.size());
    for (std::uint32_t rank = 0; rank < by_size.size(); ++rank) ranks[by_size[rank]] = rank;
    for (auto& label : labels) label = ranks[label];
    return {std::move(labels), by_size.size()};
}

}  // namespace limpid
