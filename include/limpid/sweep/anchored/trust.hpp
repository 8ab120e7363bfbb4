#pragma once

// Whether a floor is contamination. A type may express every gene of the soup, if only faintly, and its lowest genes
// then look like a floor too. So a floor is trusted only as far as it is sharp, or as other evidence assures us of
// that much soup: the load of the empty droplets, or counts that do not grow with a cell's depth.
//
// The ends of the ramps are tuned. Lower ones remove more soup, and harm more types that resemble it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/sweep/anchored/floors.hpp>
#include <limpid/sweep/detail/numbers.hpp>

namespace limpid::sweep::detail {

/// From 0 to 1: whether the floor lies far below the soup. Genes that are regulated together, as the ribosome's are,
/// also lie at one level, but that is seldom under a third of the soup's.
inline double deepness_of(const Floor& floor) {
    constexpr Ramp by_share{.none = 0.2, .full = 0.35};
    return 1 - by_share(floor.share);
}

/// From 0 to 1. Genes that are off pile up at one level, while faint expression thins out gradually above it.
/// A pile that is not deep counts only if its genes are known to be off from one that is.
inline double sharpness_of(const Floor& floor) {
    constexpr Ramp by_pile_up{.none = 0.3, .full = 0.8};    // of the mass on the floor over the mass just above
    constexpr Ramp by_gene_count{.none = 3, .full = 10};    // a few genes may share a level by chance
    constexpr Ramp by_confirmed{.none = 0.5, .full = 0.8};  // of the floor's mass
    const double of_off_genes =
        std::max(deepness_of(floor), by_confirmed(floor.mass_confirmed / (floor.mass + tiny_amount)));
    const double pile_up = floor.mass / (floor.mass_above + tiny_amount);
    return of_off_genes * by_pile_up(pile_up) * by_gene_count(static_cast<double>(floor.genes.size()));
}

/// From 0 to 1. Faint expression puts no large part of the whole soup on a sharp floor.
inline double breadth_of(const Floor& floor) {
    constexpr Ramp by_mass{.none = 0.06, .full = 0.15};  // the floors of real blood cells hold 2% to 6% of it
    return by_mass(floor.mass);
}

/// Whether the floor is so sharp and broad that it can only be contamination.
inline bool is_plain(const Floor& floor) { return sharpness_of(floor) * breadth_of(floor) > 0.5; }

/// From 0 to 1, for a type whose cells are known to hold `assured_molecules` of soup between them.
inline double trust_in(const Floor& floor, double assured_molecules) {
    constexpr Ramp by_assured_share{.none = 0.4, .full = 0.65};  // of the floor's height
    if (floor.genes.empty()) return 0;
    return std::max(sharpness_of(floor), by_assured_share(assured_molecules / (floor.height + tiny_amount)));
}

/// A straight line through points (x, y) by least squares, with weights w = 1 / (x + 1), as suits counts.
class DepthLine {
public:
    void add(double x, double y) {
        const double weight = 1 / (x + 1);
        points_ += 1;
        w_ += weight;
        wx_ += weight * x;
        wy_ += weight * y;
        wxx_ += weight * x * x;
        wxy_ += weight * x * y;
        wyy_ += weight * y * y;
    }

    /// A lower confidence bound on y at x = 0; never negative.
    double least_intercept() const {
        constexpr double fewest_points = 20;   // the residuals of fewer give no reliable error
        constexpr double standard_errors = 3;  // many, since what is assured is removed without further proof
        const double determinant = w_ * wxx_ - wx_ * wx_;
        if (points_ < fewest_points || determinant <= 0) return 0;
        const double slope = (w_ * wxy_ - wx_ * wy_) / determinant;
        const double intercept = (wy_ - slope * wx_) / w_;
        const double residual_variance = std::max(wyy_ - intercept * wy_ - slope * wxy_, 0.0) / (points_ - 2);
        const double error = std::sqrt(residual_variance * wxx_ / determinant);
        return std::max(intercept - standard_errors * error, 0.0);
    }

private:
    double points_ = 0;
    // Sums over the points: wxy_ is that of w x y.
    double w_ = 0;
    double wx_ = 0;
    double wy_ = 0;
    double wxx_ = 0;
    double wxy_ = 0;
    double wyy_ = 0;
};

/// The load that the floor's genes would show in one of these `cells` if it had no RNA of its own. Expression grows
/// with a cell's depth and soup does not, so this much is soup.
template <SparseCounts Counts>
double load_at_no_depth(const Counts& counts, std::span<const std::uint32_t> cells, const Floor& floor) {
    constexpr std::size_t most_cells = 1000;  // plenty for a line
    if (floor.genes.empty()) return 0;
    std::vector<std::uint8_t> is_on_floor(counts.n_genes());
    for (const auto g : floor.genes) is_on_floor[g] = 1;
    DepthLine line;
    const auto add_cell = [&](std::size_t, const auto& genes, const auto& values) {
        float all = 0;
        float on_floor = 0;
        for (std::size_t j = 0; j < genes.size(); ++j) {
            all += values[j];
            on_floor += is_on_floor[genes[j]] * values[j];  // a product in place of a branch
        }
        line.add(all - on_floor, on_floor);
    };
    visit_chosen(counts, cells.first(std::min(cells.size(), most_cells)), add_cell);
    return line.least_intercept() / floor.mass;
}

/// For each type, the load that its cells hold whatever its floor's height may mean.
template <SparseCounts Counts>
std::vector<double> assured_loads(const Counts& counts, std::span<const std::uint32_t> types,
                                  const std::vector<Floor>& floors, double load_of_empties) {
    const auto members = members_by_label(types, floors.size());
    std::vector<double> loads(floors.size());
    for_tasks(floors.size(), [&](std::size_t k) {
        loads[k] = std::max(load_of_empties, load_at_no_depth(counts, members[k], floors[k]));
    });
    return loads;
}

}  // namespace limpid::sweep::detail
