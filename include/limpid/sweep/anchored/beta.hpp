#pragma once

// Beta, the share of molecules swapped in from the whole library. A gene on the floor of a type with A ambient
// molecules and T in all has the mean  A a_g + beta T m_g, so beta shows in whether the floors follow a or m.

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/sweep/anchored/floors.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// What is known of the contamination before any floor is found. It borrows the profiles.
struct Contaminants {
    std::span<const double> ambient;  ///< a
    std::span<const double> bulk;     ///< m
    double load_of_empties;           ///< 0 if there are too few
};

/// Of the log-likelihood of a floor's counts, by its ambient and its swapped molecules.
struct FloorSlopes {
    double by_ambient = 0;
    double by_swapped = 0;
    double ambient_curvature = tiny_double;  ///< the expected second derivative, negated
};

inline FloorSlopes floor_slopes(const Floor& floor, std::span<const double> observed, const Contaminants& contaminants,
                                double ambient_molecules, double swapped_molecules) {
    FloorSlopes slopes;
    for (const auto g : floor.genes) {
        const double a = contaminants.ambient[g];
        const double m = contaminants.bulk[g];
        const double e = ambient_molecules * a + swapped_molecules * m;
        const double variance = e * (1 + e / profile_precision);
        const double by_mean = (observed[g] - e) / variance;
        slopes.by_ambient += a * by_mean;
        slopes.by_swapped += m * by_mean;
        slopes.ambient_curvature += a * a / variance;
    }
    return slopes;
}

/// The slope by the swapped molecules, once Newton's method has fitted the ambient ones to go with them.
inline double slope_by_swapped(const Floor& floor, std::span<const double> observed, const Contaminants& contaminants,
                               double swapped) {
    constexpr int steps = 3;             // the start is close, since the two parts add up to the height
    constexpr double least_kept = 0.01;  // at the start and in each step, so that the ambient part stays above 0
    double ambient = std::max(floor.height - swapped, least_kept * floor.height) + tiny_amount;
    for (int step = 0; step < steps; ++step) {
        const FloorSlopes slopes = floor_slopes(floor, observed, contaminants, ambient, swapped);
        ambient = std::max(ambient + slopes.by_ambient / slopes.ambient_curvature, least_kept * ambient);
    }
    return floor_slopes(floor, observed, contaminants, ambient, swapped).by_swapped;
}

/// The beta of greatest posterior density, each floor weighted by the trust in it. Bisection finds where the slope
/// turns.
inline double likeliest_beta(const TypeTotals& totals, std::span<const Floor> floors, std::span<const double> trust,
                             const Contaminants& contaminants) {
    constexpr double usual_beta = 0.02;  // the mean of an exponential prior, which decides only where counts are few
    constexpr double most_beta = 0.1;    // swapping is a few percent; what looks like more is faint expression
    constexpr int halvings = 12;         // to within 0.0001
    const auto slope_at = [&](double beta) {
        double slope = -1 / usual_beta;
        for (std::size_t k = 0; k < floors.size(); ++k) {
            if (trust[k] == 0) continue;
            const double molecules = totals.molecules[k];
            const auto observed = view(totals.observed).row(k);
            slope += trust[k] * molecules * slope_by_swapped(floors[k], observed, contaminants, beta * molecules);
        }
        return slope;
    };
    double low = 0;
    double high = most_beta;
    for (int halving = 0; halving < halvings; ++halving) {
        const double middle = (low + high) / 2;
        if (slope_at(middle) > 0) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/// A cell's droplet holds no less soup than an empty one, so only the rest of a floor can have been swapped in. That
/// bounds beta where a and m are too alike for the likelihood to.
inline double highest_beta(const TypeTotals& totals, std::span<const Floor> floors, std::span<const double> trust,
                           double load_of_empties) {
    constexpr double least_load = 0.8;  // over the empties': a margin for the errors of both
    std::vector<Weighted> bounds;
    for (std::size_t k = 0; k < floors.size(); ++k) {
        const double most_swapped = floors[k].height - least_load * load_of_empties * totals.cells[k];
        bounds.push_back({.value = most_swapped / (totals.molecules[k] + 1), .weight = trust[k] * totals.cells[k]});
    }
    return weighted_median(std::move(bounds));
}

/// The likeliest beta, up to the highest that the empties allow. `floors` and `trust` have an entry for each type.
inline double beta_of_floors(const TypeTotals& totals, std::span<const Floor> floors, std::span<const double> trust,
                             const Contaminants& contaminants) {
    const double likeliest = likeliest_beta(totals, floors, trust, contaminants);
    const double highest = highest_beta(totals, floors, trust, contaminants.load_of_empties);
    return std::max(std::min(likeliest, highest), 0.0);
}

}  // namespace limpid::sweep::detail
