#pragma once

// Adding soup to a profile and taking it from alpha leaves the likelihood as it was, so the load must come from
// elsewhere: from the floors, as far as they can be trusted, and otherwise from the empty droplets.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/sweep/anchored/floors.hpp>

namespace limpid::sweep {

struct Anchor {
    double load = 0;            ///< ambient molecules in a typical cell's droplet
    std::vector<double> loads;  ///< the same for each type
    double beta = 0;
    double trust = 0;  ///< near 1 if the cells show the load themselves, 0 if only the empty droplets vouch for it
    std::vector<double> ambient;
};

namespace detail {

inline double ramp(double x, double low, double high) { return std::clamp((x - low) / (high - low), 0.0, 1.0); }

/// Counts s against depths t, fitted as a line with weights 1 / t.
struct DepthLine {
    double w = 0, t = 0, tt = 0, s = 0, ts = 0, ss = 0, n = 0;

    void add(double depth, double counts) {
        const double weight = 1 / (depth + 1);
        n += 1, w += weight, t += weight * depth, tt += weight * depth * depth;
        s += weight * counts, ts += weight * depth * counts, ss += weight * counts * counts;
    }
    double spread() const { return w * tt - t * t; }
    double slope() const { return spread() > 0 ? (w * ts - t * s) / spread() : 0; }
    /// The count at no depth, less three standard errors.
    double surely_at_zero() const {
        if (n < 20 || spread() <= 0) return 0;
        const double intercept = (s - slope() * t) / w,
                     residual = std::max(ss - intercept * s - slope() * ts, 0.0) / (n - 2);
        return std::max(intercept - 3 * std::sqrt(residual * tt / spread()), 0.0);
    }
};

/// What each type's floor holds in a cell however shallow. A gene's own expression grows with depth; soup does not.
template <SparseCounts Counts>
std::vector<double> loads_at_no_depth(const Counts& counts, std::span<const std::uint32_t> types,
                                      const std::vector<Floor>& floors) {
    const auto members = members_of(types, floors.size());
    std::vector<double> loads(floors.size());
    for_tasks(floors.size(), [&](std::size_t k) {
        if (floors[k].genes.empty()) return;
        std::vector<std::uint8_t> on_floor(counts.n_genes());
        for (const auto g : floors[k].genes) on_floor[g] = 1;
        DepthLine line;
        visit_chosen(counts, std::span(members[k]).first(std::min<std::size_t>(members[k].size(), 1000)),
                     [&](std::size_t, const auto& genes, const auto& values) {
                         float all = 0, foreign = 0;
                         for (std::size_t j = 0; j < genes.size(); ++j)
                             all += values[j], foreign += on_floor[genes[j]] * values[j];
                         line.add(all - foreign, foreign);
                     });
        loads[k] = line.surely_at_zero() / floors[k].mass;
    });
    return loads;
}

}  // namespace detail

/// `types` holds no_type for the cells that `totals` leaves out.
template <SparseCounts Counts>
Anchor find_anchor(const Counts& counts, std::span<const std::uint32_t> types, const TypeTotals& totals,
                   const Soup& soup, const std::vector<double>& bulk) {
    const std::size_t n_types = totals.n_types();
    Anchor anchor{.loads = std::vector<double>(n_types),
                  .ambient = soup.usable() ? as_profile(soup.totals) : soup_from_cells(totals, bulk)};
    if (soup.usable()) {  // a gene that few empty droplets had is still in the soup
        const double molecules = soup.load * static_cast<double>(soup.empties);
        for (std::size_t g = 0; g < bulk.size(); ++g)
            anchor.ambient[g] = shrunk_count(soup.totals[g], molecules * bulk[g]);
        anchor.ambient = as_profile(anchor.ambient);
    }
    const double in_empties = soup.usable() ? soup.load : 0;
    std::vector<Floor> floors(n_types);
    std::vector<double> trust(n_types), sharpness(n_types), vouched(n_types);
    for (int round = 0; round < 3; ++round) {
        detail::for_tasks(n_types, [&](std::size_t k) {
            const double swapped =
                round == 0 ? 0.3 : std::min(anchor.beta * totals.molecules[k] / (floors[k].height + 1), 1.0);
            std::vector<double> profile(bulk.size());
            for (std::size_t g = 0; g < bulk.size(); ++g)
                profile[g] = (1 - swapped) * anchor.ambient[g] + swapped * bulk[g];
            floors[k] = find_floor(view(totals.observed).row(k), totals.molecules[k], profile);
        });
        if (round == 0) vouched = detail::loads_at_no_depth(counts, types, floors);
        for (std::size_t k = 0; k < n_types; ++k) {
            const Floor& floor = floors[k];
            // Low expression thins out gradually, while genes that are off pile up at one level.
            const double sharp = sharpness[k] = detail::ramp(floor.mass / (floor.mass_above + 1e-9), 0.3, 0.8) *
                                                detail::ramp(floor.genes.size(), 3, 10);
            const double backed =
                detail::ramp(std::max(in_empties, vouched[k]) * totals.cells[k] / (floor.height + 1e-9), 0.4, 0.65);
            trust[k] = floor.genes.empty() ? 0 : std::max(sharp, backed);
        }
        // A cell's droplet holds no less soup than an empty one, which bounds beta where a and m are too alike to.
        std::vector<std::pair<double, double>> room;
        for (std::size_t k = 0; k < n_types; ++k)
            room.emplace_back((floors[k].height - 0.8 * in_empties * totals.cells[k]) / (totals.molecules[k] + 1),
                              trust[k] * totals.cells[k]);
        anchor.beta = std::max(
            std::min(beta_of_floors(totals, floors, trust, anchor.ambient, bulk), weighted_quantile(room, 0.5)), 0.0);
    }
    const auto ambient_part = [&](double height, std::size_t k) {
        return std::max(height - anchor.beta * totals.molecules[k], 0.0) / std::max(totals.cells[k], 1.0);
    };
    // Faint expression lifts a floor that is not sharp, so one a little above the empties' load is read as that load.
    const auto load_seen = [&](std::size_t k) {
        const double seen = ambient_part(floors[k].height, k);
        if (in_empties == 0 || seen <= in_empties) return seen;
        const double shallow = detail::ramp(seen / totals.depth(k), 0.05, 0.15);
        return in_empties +
               (seen - in_empties) * std::max(sharpness[k] * (1 - shallow), detail::ramp(seen / in_empties, 1.5, 2.2));
    };
    std::vector<std::pair<double, double>> accepted;
    double voters = 0;
    for (std::size_t k = 0; k < n_types; ++k) {
        const double seen = load_seen(k), sure = std::min(seen, std::max(in_empties, vouched[k])),
                     votes = std::min(totals.cells[k], 200.0);
        accepted.emplace_back(sure + trust[k] * (seen - sure), votes * (trust[k] + 0.1));
        anchor.trust += votes * trust[k], voters += votes;
    }
    anchor.trust /= std::max(voters, 1.0);
    anchor.load = weighted_quantile(accepted, 0.5);
    for (std::size_t k = 0; k < n_types; ++k) {
        // Droplets of one run hold like amounts of soup, whatever cell is in them.
        const double evidence = trust[k] * floors[k].counts / (floors[k].counts + 50);
        const double own = std::min(load_seen(k), 1.15 * anchor.load),
                     shared = std::min(anchor.load, ambient_part(1.4 * floors[k].ceiling, k));
        anchor.loads[k] = evidence * own + (1 - evidence) * shared;
    }
    return anchor;
}

}  // namespace limpid::sweep
