#pragma once

// The oracle for every hand-written gradient.

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace support {

/// The largest gap between `gradients` and central differences of `loss()` over `values`, relative to the largest
/// difference. Infinite if the loss depends on none of them. `gradients` is copied, so `loss` may overwrite it.
template <class Values, class Gradients, class Loss>
double gradient_error(Values& values, const Gradients gradients, const Loss& loss) {  // NOLINT(*-value-param)
    constexpr double step = 1e-6;
    double gap = 0;
    double largest = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const double kept = values.data()[i];
        values.data()[i] = kept + step;
        const double above = loss();
        values.data()[i] = kept - step;
        const double slope = (above - loss()) / (2 * step);
        values.data()[i] = kept;
        const double miss = std::abs(slope - gradients.data()[i]);
        gap = std::isnan(miss) ? INFINITY : std::max(gap, miss);
        largest = std::max(largest, std::abs(slope));
    }
    return largest > 0 ? gap / largest : INFINITY;
}

}  // namespace support
