#pragma once

// What is asked of a study's correction, and what it gives.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/core/random.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/correct/state_finder.hpp>

namespace limpid::correct {

/// What a batch's offsets are.
enum class Method {
    like_cells,   ///< its differences from other batches, state by state
    batch_means,  ///< its mean, which assumes that all batches hold the same mix of types
};

/// What is asked of `find_correction`, beside its Options.
struct Request {
    Method method = Method::like_cells;
    std::size_t components = 32;  ///< of the PCA
    double shrink = 0.3;          ///< each component is weighted by its share of signal, to this power
    bool needs_pca = true;        ///< if not, and no states are sought, the axes are left 0 and the scores empty
    std::uint64_t seed = default_seed;
    ProgressCallback progress = {};  ///< told of each round
};

/// Called once, halfway through the rounds, with the cells' memberships (cells x pairs) and the trust in each batch. It
/// may then change the values that are being corrected, but not their shape.
template <class T>
using Rescale = std::function<void(const Csr<T>& members, const std::vector<double>& trust)>;

/// A study's correction, and the principal components of its corrected values.
template <class T>
struct Correction {
    Offsets<T> offsets;     ///< corrects any values of these cells
    StateFinder<T> finder;  ///< gives any cell its states, from its values times `axes`
    Matrix<T> axes;         ///< genes x components
    Matrix<T> scores;       ///< cells x components, corrected and centred
    /// Of each batch, from 0 to 1: how sure it is to have cells like the others', and so how far it is corrected.
    std::vector<double> trust;
    std::vector<std::uint32_t> families;  ///< of each batch; those of one family are alike, as replicates are
    std::vector<std::vector<std::uint32_t>> factors = {};  ///< those that were given
    double effect = 0;  ///< from 0 to 1: how clearly the batches differ by more than their mix of types
};

}  // namespace limpid::correct
