#pragma once

// A random sample that still shows the rare groups.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/random.hpp>

namespace limpid {

/// About `most` of n items, ascending, drawn evenly except that no group is thinned below a quarter of an equal share
/// (or 200 items), so that a picture of the sample still shows the rare groups. `groups` may be empty.
inline std::vector<std::uint32_t> sample_keeping_groups(std::size_t n, std::size_t most,
                                                        std::span<const std::uint32_t> groups, std::uint64_t seed) {
    constexpr std::size_t floors_per_share = 4;  // so that the floors together add at most a quarter to the sample
    constexpr std::size_t highest_floor = 200;   // more would show a rare group better, and overstate its size more
    Random random(seed);
    if (groups.empty() || n <= most) return random.sample(n, most);

    const std::size_t n_groups = detail::count_labels(groups);
    const auto floor = std::clamp<std::size_t>(most / (floors_per_share * n_groups), 1, highest_floor);
    std::vector<std::size_t> unseen = detail::label_sizes(groups, n_groups);
    std::vector<std::size_t> wanted(n_groups);
    for (std::size_t group = 0; group < n_groups; ++group) wanted[group] = std::max(unseen[group] * most / n, floor);

    // An item is taken with probability wanted / unseen, which draws from each group without replacement.
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t item = 0; item < n; ++item) {
        const std::uint32_t group = groups[item];
        const bool taken = random.below(unseen[group]) < wanted[group];
        --unseen[group];
        if (!taken) continue;
        --wanted[group];
        chosen.push_back(item);
    }
    return chosen;
}

}  // namespace limpid
