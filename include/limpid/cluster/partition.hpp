#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <limpid/core/detail/parallel.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid {

struct Partition {
    std::vector<std::uint32_t> labels;  ///< each below `count`
    std::size_t count = 0;
};

/// Renumbers labels from 0, the largest group first, with no gaps.
inline Partition numbered_by_size(std::vector<std::uint32_t> labels) {
    std::vector<std::size_t> sizes(labels.empty() ? 0 : *std::max_element(labels.begin(), labels.end()) + 1);
    for (const auto label : labels) ++sizes[label];
    std::vector<std::uint32_t> order, rank(sizes.size());
    for (std::uint32_t label = 0; label < sizes.size(); ++label) {
        if (sizes[label] > 0) order.push_back(label);
    }
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return sizes[a] > sizes[b]; });
    for (std::uint32_t i = 0; i < order.size(); ++i) rank[order[i]] = i;
    for (auto& label : labels) label = rank[label];
    return {std::move(labels), order.size()};
}

}  // namespace limpid
