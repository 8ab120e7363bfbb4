#pragma once

// Raw samples drawn molecule by molecule from the profiles of an ExactSample.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/random.hpp>

#include "exact_sample.hpp"

namespace support {

/// Barcodes of one kind. A droplet's own and ambient molecules both vary by about a third.
struct Droplets {
    std::size_t count;
    std::uint32_t type = 0;
    double depth = 0;  ///< 0 in empty droplets
    double load = 20;
};

/// The kinds in turn. The soup is that of the first two types, so that the third's markers are its alone.
inline limpid::Csr<> drawn_sample(const std::vector<Droplets>& kinds, std::uint64_t seed = 1) {
    const ExactSample exact;
    limpid::Random random(seed);
    limpid::Csr<> counts{.width = ExactSample::n_genes};
    for (const Droplets& kind : kinds) {
        for (std::size_t i = 0; i < kind.count; ++i) {
            const double depth = kind.depth * std::exp(0.3 * random.normal());
            const double load = kind.load * std::exp(0.3 * random.normal());
            for (std::size_t g = 0; g < counts.width; ++g) {
                const double own = depth > 0 ? depth * exact.profiles[kind.type][g] * random.gamma(4) / 4 : 0;
                const auto count = random.poisson(own + load * (exact.profiles[0][g] + exact.profiles[1][g]) / 2);
                if (count > 0) counts.push(g, static_cast<float>(count));
            }
            counts.end_cell();
        }
    }
    return counts;
}

}  // namespace support
