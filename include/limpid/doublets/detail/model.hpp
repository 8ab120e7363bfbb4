#pragma once

// All that is learnt from a sketch, and the order in which it is.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/doublets/detail/calibration.hpp>
#include <limpid/doublets/detail/network.hpp>
#include <limpid/doublets/detail/reference.hpp>
#include <limpid/doublets/detail/surroundings.hpp>

namespace limpid::doublets::detail {

/// Scores droplets from their rows.
class Model {
public:
    Model(Reference reference, std::uint64_t seed)
        : reference_(std::move(reference)), network_(points_of(reference_.rows).cols, seed) {
        const auto near = unrelated_neighbours(reference_, reference_.rows, reference_.parents);
        const Matrix<float> features = features_of(reference_, reference_.rows, near);
        unlikeness_ = unlikeness_of_parents(reference_, near);
        visible_ = visible_unlikeness(reference_, unlikeness_);
        network_.train(features, reference_.n_cells, seed);
        const std::vector<Evidence> evidence = evidence_of(features, near);
        calibration_ = Calibration(reference_, DoubletMixture(reference_, evidence));
        own_scores_ = scores_of(std::span(evidence).first(reference_.n_cells));
    }

    /// Of the reference's cells.
    const std::vector<float>& own_scores() const { return own_scores_; }

    /// Of other cells. Each one's depends on no other.
    std::vector<float> scores(In<float> rows) const {
        const auto near = unrelated_neighbours(reference_, rows, {});
        return scores_of(evidence_of(features_of(reference_, rows, near), near));
    }

private:
    std::vector<Evidence> evidence_of(In<float> features, const Neighbours<float>& near) const {
        std::vector<Evidence> evidence(features.rows);
        for (std::size_t i = 0; i < features.rows; ++i) {
            const std::uint32_t* neighbours = view(near.indices)[i];
            evidence[i] = {.log_odds = network_.log_odds(features.row(i)),
                           .unlikeness = unlikeness_around(reference_, unlikeness_, neighbours),
                           .visible = unlikeness_around(reference_, visible_, neighbours)};
        }
        return evidence;
    }

    std::vector<float> scores_of(std::span<const Evidence> evidence) const {
        std::vector<float> all;
        all.reserve(evidence.size());
        for (const Evidence& droplet : evidence) all.push_back(calibration_.score(droplet));
        return all;
    }

    Reference reference_;
    PairNetwork network_;
    std::vector<float> unlikeness_;  // of each of the reference
    std::vector<float> visible_;     // the part of that which shows
    Calibration calibration_;
    std::vector<float> own_scores_;
};

}  // namespace limpid::doublets::detail
