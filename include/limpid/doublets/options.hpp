#pragma once

// What a caller tells the search for doublets.

#include <cstddef>
#include <cstdint>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/core/error.hpp>
#include <limpid/core/random.hpp>

namespace limpid::doublets {

/// The settings of `find`, and of a Scorer.
struct Options {
    std::size_t sketch = 8000;    ///< the most cells to learn from; each cell's time grows with it
    std::size_t genes = 1000;     ///< variable ones, by which droplets are compared
    std::size_t components = 24;  ///< of their PCA
    std::uint64_t seed = default_seed;
};

/// Throws an InputError for options that cannot be run.
inline void check(const Options& options) {
    detail::require(options.sketch > 0 && options.genes > 0 && options.components > 0,
                    "finding doublets needs a sketch, genes and components above zero");
}

/// Whether a score calls a doublet: when that is likelier than not.
inline bool is_doublet(float score) { return score > 0.5F; }

}  // namespace limpid::doublets
