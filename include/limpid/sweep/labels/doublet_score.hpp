#pragma once

// The doublet score that is reported for each cell. Cleaning does not depend on it: that goes by the guest alone.

#include <algorithm>
#include <cmath>

#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/labels/guests.hpp>

namespace limpid::sweep::detail {

/// The mean molecules of a cell of each of a droplet's two types.
struct PairDepths {
    double host;
    double guest;
};

/// The chance that the guest is there, times the chance that both are whole cells. A whole cell brings about its
/// type's depth to the droplet's `total`, and a fragment far less.
inline float doublet_score(const Guest& guest, double total, const PairDepths& depths) {
    constexpr double depth_sd = 0.6;       // assumed, of the log depth within a type
    constexpr double even_deviations = 2;  // so far below its type's depth, a part is as likely a fragment as a cell
    constexpr double steepness = 3;        // tuned: the log odds of a whole cell for each further deviation
    const double guest_size = guest.share * total / depths.guest;
    const double host_size = (1 - guest.share) * total / depths.host;
    const double deviations = std::log(std::min(guest_size, host_size) + tiny_amount) / depth_sd;
    const double both_whole = 1 / (1 + std::exp(-steepness * (deviations + even_deviations)));
    return static_cast<float>(both_whole / (1 + std::exp(-guest.log_odds)));
}

}  // namespace limpid::sweep::detail
