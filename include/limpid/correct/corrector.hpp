#pragma once

// A correction that outlives its study. It works on projected cells: their values times any matrix whose first columns
// are the correction's principal axes. Offsets are linear, so correcting a projection is the same as projecting
// corrected values, and only that narrow space need be stored.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/correct/offsets.hpp>
#include <limpid/correct/state_finder.hpp>
#include <limpid/correct/values.hpp>

namespace limpid::correct {

/// Corrects and centres any cell of a batch that it knows. new_batch.hpp teaches it others.
template <class T>
struct Corrector {
    StateFinder<T> finder;
    Matrix<T> offsets;      ///< pairs x projected width, the centre included
    Matrix<T> state_means;  ///< states x projected width, about the centre
    std::vector<T> centre;  ///< the mean of the study's corrected cells
    double ridge = 2;       ///< cells that a new batch needs in a state before half of its own offset there is believed

    std::size_t n_batches() const { return n_rows(finder.shifts); }
    std::size_t n_states() const { return finder.states.size(); }

    /// r, cells x states.
    Matrix<T> memberships(In<T> projected, std::span<const std::uint32_t> batch) const {
        return finder.memberships(projected.col_range(0, finder.components()), batch);
    }

    /// In place, on the calling thread.
    void apply(View<T> projected, std::span<const std::uint32_t> batch) const {
        detail::subtract_blend<T>(offsets, memberships(projected, batch), batch, projected);
    }
};

/// From a study's `offsets` and `finder`, and the projection of its cells.
template <class T>
Corrector<T> make_corrector(const Offsets<T>& offsets, StateFinder<T> finder, Matrix<T> projected) {
    auto centring = detail::correct_and_centre(offsets, view(projected));
    return {.finder = std::move(finder),
            .offsets = std::move(centring.offsets),
            .state_means = offsets.state_means(projected),
            .centre = std::move(centring.centre)};
}

}  // namespace limpid::correct
