#pragma once

// The keys of Fitted::curves, one for each training. Results store them, so they cannot change.

#include <string_view>

namespace limpid::cardec::curves {

/// The HVG branch, before there are clusters.
inline constexpr std::string_view pretraining = "pretraining";
/// The autoencoder, with the clustering loss.
inline constexpr std::string_view refinement = "refining clusters";
/// The count model of the HVGs.
inline constexpr std::string_view hvg_counts = "modelling HVG counts";
/// The count model of the LVGs.
inline constexpr std::string_view lvg_counts = "modelling LVG counts";

}  // namespace limpid::cardec::curves
