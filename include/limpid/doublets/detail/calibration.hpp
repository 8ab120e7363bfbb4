#pragma once

// From the network's log odds to a chance. The log odds of the cells are a mixture: those of doublets are spread as
// the made pairs' are, and those of single cells are about normal. The weight of the first part, which is
// the doublet rate, is found by EM. It is near 0 in a sample without doublets.
//
// Each droplet counts by its visible unlikeness, since only pairs of unlike cells that both show stand clear of the
// single ones.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>

#include <limpid/doublets/detail/histogram.hpp>
#include <limpid/doublets/detail/reference.hpp>
#include <limpid/nn/logistic.hpp>

namespace limpid::doublets::detail {

/// What is known of one droplet.
struct Evidence {
    double log_odds;    ///< of being a made pair and not a cell, by the network
    double unlikeness;  ///< of the parents of the pairs around it, from 0 to 1
    double visible;     ///< the part of that from pairs that are not lopsided
};

/// The mixture of one sample. It borrows the reference and the evidence of each of its droplets.
class DoubletMixture {
public:
    DoubletMixture(const Reference& reference, std::span<const Evidence> evidence)
        : reference_(reference), evidence_(evidence) {
        constexpr double base_weight = 0.25;    // tuned: with more, single cells near pairs pass for doublets
        constexpr double first_share = 0.1;     // a usual run's
        constexpr std::size_t iterations = 40;  // by which a share that falls towards 0 calls no cell
        for (const Evidence& cell : evidence.first(reference.n_cells)) {
            cells_.bins[Histogram::bin_of(cell.log_odds)] += weight_of(cell);
            more_evenly_.bins[Histogram::bin_of(cell.log_odds)] += weight_of(cell) + base_weight;
        }
        chances_.bins.fill(first_share);
        for (std::size_t i = 0; i < iterations; ++i) update_chances();
    }

    /// The cells, each counted by its visible unlikeness.
    const Histogram& cells() const { return cells_; }

    /// The share of those that are doublets.
    double share() const {
        return cells_.mean_of([&](std::size_t bin) { return chances_.bins[bin]; });
    }

private:
    static constexpr double trace = 1e-9;  // keeps every total above 0

    static double weight_of(const Evidence& droplet) { return droplet.visible + trace; }

    double chance_single(std::size_t cell) const {
        return 1 - chances_.bins[Histogram::bin_of(evidence_[cell].log_odds)] + trace;
    }

    /// A pair counts as far as its parents are single cells, which in an overloaded run only half are.
    Histogram pairs() const {
        Histogram made;
        for (std::size_t item = reference_.n_cells; item < reference_.size(); ++item) {
            const auto [first, second] = reference_.parents[item];
            const double of_two = chance_single(first) * chance_single(second);
            made.bins[Histogram::bin_of(evidence_[item].log_odds)] += of_two * weight_of(evidence_[item]);
        }
        return made;
    }

    Histogram expected_doublets() const {
        constexpr double misfit = 0.6;  // tuned: how far a real doublet's log odds stray from a made pair's
        const Histogram made = pairs();
        const double scale = share() / made.total();
        Histogram doublets;
        for (std::size_t b = 0; b < Histogram::size; ++b) {
            if (made.bins[b] > 0) doublets.add_normal(scale * made.bins[b], Histogram::middle_of(b), misfit);
        }
        return doublets;
    }

    /// Where types are sharp, nearly all the weight of `cells_` is in doublets, and a normal would settle on those.
    Histogram expected_singlets() const {
        Histogram seen;
        for (std::size_t b = 0; b < Histogram::size; ++b) seen.bins[b] = more_evenly_.bins[b] * (1 - chances_.bins[b]);
        const double mean = seen.mean_of(Histogram::middle_of);
        const double variance =
            seen.mean_of([&](std::size_t b) { return std::pow(Histogram::middle_of(b) - mean, 2); });
        Histogram singlets;
        singlets.add_normal(1 - share(), mean, std::max(std::sqrt(variance), Histogram::width));
        return singlets;
    }

    void update_chances() {
        const Histogram doublets = expected_doublets();
        const Histogram singlets = expected_singlets();
        for (std::size_t b = 0; b < Histogram::size; ++b) {
            chances_.bins[b] = doublets.bins[b] / (doublets.bins[b] + singlets.bins[b] + trace);
        }
    }

    const Reference& reference_;
    std::span<const Evidence> evidence_;
    Histogram cells_;
    Histogram more_evenly_;  // the cells again, each with some weight whatever its unlikeness
    Histogram chances_;      // that a cell with those log odds is a doublet
};

/// Turns evidence into scores. Unlike the mixture's own chances, they rise with the log odds all the way.
class Calibration {
public:
    Calibration() = default;

    /// Finds the offset at which the cells' chances add up to the mixture's doublets.
    Calibration(const Reference& reference, const DoubletMixture& mixture)
        : most_of_single_(std::log(static_cast<double>(pairs_per_cell(reference.n_cells)))) {
        constexpr double least_share = 1e-4;  // so that the cells of a clean sample are still ranked
        constexpr double first_step = 32;     // half the range of offsets
        constexpr double last_step = 1e-3;
        const double wanted = std::max(mixture.share(), least_share);
        const auto chance_in = [&](std::size_t bin) { return chance(Histogram::middle_of(bin)); };
        for (double step = first_step; step > last_step; step /= 2) {
            offset_ += mixture.cells().mean_of(chance_in) < wanted ? step : -step;
        }
    }

    /// Two cells of one kind show only in their size, and so does one large cell, such as a dividing one. So the chance
    /// is cut to under a half where the pairs around a droplet are of like cells.
    float score(const Evidence& droplet) const {
        constexpr double trust_in_size = 0.25;  // under a half, and enough to rank such cells above the plain ones
        const double trust = trust_in_size + (1 - trust_in_size) * believed_unlikeness(droplet);
        return static_cast<float>(trust * chance(droplet.log_odds));
    }

private:
    /// Lopsided pairs gather round large single cells. They count only where there are too many for that.
    double believed_unlikeness(const Evidence& droplet) const {
        constexpr double steepness = 3;  // tuned: the network's log odds are uncertain by about a third
        const double too_many = nn::logistic(steepness * (droplet.log_odds - most_of_single_));
        return std::lerp(droplet.visible, droplet.unlikeness, too_many);
    }

    double chance(double log_odds) const {
        constexpr double slope = 2;  // tuned: the network's log odds are shrunk by its penalty, and level off
        return nn::logistic(slope * log_odds + offset_);
    }

    double most_of_single_ = 0;  // the log odds of a kind of cell that all its own pairs look like
    double offset_ = 0;
};

}  // namespace limpid::doublets::detail
