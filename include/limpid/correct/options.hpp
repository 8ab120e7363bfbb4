#pragma once

// The settings of batch correction between like cells.

#include <cstddef>
#include <cstdint>
#include <span>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>

namespace limpid::correct {

/// How states are found, and how far their offsets are believed.
struct Options {
    std::size_t rounds = 6;   ///< of finding states and offsets in turn; 0 corrects nothing
    std::size_t states = 64;  ///< at most, and one for every 30 cells
    double ridge = 0.15;      ///< shrinks a batch's own offset in a state, as a share of the cells expected there
    double softness = 0.085;  ///< of the states, as a squared distance on the unit sphere
    double diversity = 2.5;   ///< how strongly states that mix batches are favoured
    double least_trust = 0;   ///< 1 corrects even a batch that shows no cells like the others'
};

/// Throws an InputError for options that cannot be used.
inline void check(const Options& options) {
    // Far beyond any useful value: these bounds only catch slips.
    constexpr std::size_t most_rounds = 100;
    constexpr double least_softness = 1e-3;
    constexpr double most_diversity = 20;
    detail::require(
        options.rounds <= most_rounds && options.states >= 1 && options.ridge > 0 &&
            options.softness >= least_softness && options.diversity >= 0 && options.diversity <= most_diversity,
        "correction takes at most 100 rounds, at least one state, a positive ridge, a softness of 0.001 or more "
        "and a diversity from 0 to 20");
    detail::require(options.least_trust >= 0 && options.least_trust <= 1, "the least trust must lie between 0 and 1");
}

/// Throws an InputError unless a factor has a level for each batch.
inline void check_levels(std::span<const std::uint32_t> levels, std::size_t n_batches) {
    detail::require(levels.size() == n_batches && detail::all_below(levels, n_batches),
                    "a factor or a condition needs a level for each batch, below the number of batches");
}

}  // namespace limpid::correct
