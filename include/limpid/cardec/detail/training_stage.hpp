#pragma once

// What the stages that train have in common. Each is complete on construction and has
//   name(), trainer()    what it is called, and its progress so far
//   finished()           whether it wants no more epochs
//   run_epoch()
//   result() &&          what it hands to the next stage
// None holds a reference or a view, so a Fit can be moved.
//
// All their trainers take the fit's seed, and so hold out the same cells, as the authors' package does. On cells that
// an earlier stage had learnt by heart, the watched loss would go on falling while a later one overfits.

#include <string_view>

namespace limpid::cardec::detail {

struct TrainingName {
    std::string_view caption;    ///< in reports of progress, for people
    std::string_view curve_key;  ///< in Fitted::curves, and so in stored results
};

}  // namespace limpid::cardec::detail
