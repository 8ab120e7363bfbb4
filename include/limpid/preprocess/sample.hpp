#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/gene_stats.hpp>

namespace limpid {

/// About `most` of n items, ascending, drawn evenly except that no group is thinned below a quarter of an equal share
/// (or 200 items), so that a picture of the sample still shows the rare groups. `groups` may be empty.
inline std::vector<std::uint32_t> sample_keeping_groups(std::size_t n, std::size_t most,
                                                        std::span<const std::uint32_t> groups, std::uint64_t seed) {
    Random random(seed);
    if (groups.empty() || n <= most) return random.sample(n, most);
    auto left = detail::label_sizes(groups, detail::count_labels(groups)), wanted = left;
    const std::size_t fewest = std::clamp<std::size_t>(most / (4 * left.size()), 1, 200);
    for (std::size_t& size : wanted) size = std::max(size * most / n, fewest);
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t i = 0; i < n; ++i) {
        if (random.below(left[groups[i]]--) >= wanted[groups[i]]) continue;
        --wanted[groups[i]];
        chosen.push_back(i);
    }
    return chosen;
}

}  // namespace limpid
