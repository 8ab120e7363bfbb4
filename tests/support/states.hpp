#pragma once

// Memberships of states, for the tests of offsets and of what is trained on corrected values.

#include <cstddef>

#include <limpid/core/csr.hpp>
#include <limpid/core/random.hpp>

namespace support {

/// Cells x (batch * states + state). Cell i is in batch i % batches, and in two of its states.
inline limpid::Csr<double> two_states_each(std::size_t cells, std::size_t batches, std::size_t states) {
    limpid::Csr<double> members{.width = batches * states};
    limpid::Random random(5);
    for (std::size_t i = 0; i < cells; ++i) {
        const std::size_t first = i % batches * states + random.below(states - 1);
        const double share = random.uniform();
        members.push(first, share);
        members.push(first + 1, 1 - share);
        members.end_cell();
    }
    return members;
}

}  // namespace support
