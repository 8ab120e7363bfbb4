#pragma once

// What the stages that train have in common. Each is complete on construction and has
//   name(), trainer()    what it is called, and its progress so far
//   finished()           whether it wants no more epochs
//   run_epoch()
//   result() &&          what it hands to the next stage
// None holds a reference or a view, so a Fit can be moved.

#include <cstdint>
#include <string_view>

#include <limpid/core/random.hpp>

namespace limpid::cardec::detail {

struct TrainingName {
    std::string_view caption;    ///< in reports of progress, for people
    std::string_view curve_key;  ///< in Fitted::curves, and so in stored results
    std::uint64_t stream = 0;    ///< keys the order of its minibatches

    std::uint64_t seed(std::uint64_t fit_seed) const { return Random(fit_seed, stream).bits(); }
};

}  // namespace limpid::cardec::detail
