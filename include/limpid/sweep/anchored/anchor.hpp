#pragma once

// The anchor: how many ambient molecules a cell's droplet holds, which is its load. The likelihood cannot say, since
// adding soup to a type's profile and taking it from alpha leaves every probability as it was. So the load is fixed
// before the EM, from other evidence:
//
// 1. The genes that a type does not express lie at one level against the soup, its floor, and the floor's height is
//    the type's contamination (floors.hpp). What is left after the swapped molecules (beta.hpp) is the load it shows.
// 2. Faint expression does two kinds of harm. It lifts a true floor a little, so a load just above the empties' is read
//    as theirs (`without_faint_expression`). And it can pass for a floor where there is none. Some load is assured all
//    the same, by the empty droplets or by counts that do not grow with depth, and each floor earns a trust between 0
//    and 1 (trust.hpp).
// 3. Each type votes for the load that it shows, of which any part above the assured load counts only as far as it is
//    trusted. The weighted median of the votes is the sample's load, since droplets of one run hold like amounts of
//    soup whatever cell is in them.
// 4. A type leaves the sample's load for its own as far as its floor is trusted: freely downwards, and upwards
//    only if the floor is plain. Even without trust, it gets no more than its most depleted genes allow.
//
// Without empty droplets, `load_of_empties` is 0 throughout: the soup's profile is a blend of the types
// (soup_from_cells.hpp), and only depth can assure a load. In a sample of one type, no gene lies far enough below the
// soup to make a floor, so the trust is 0 and the load is the empties', or 0 if there are none.
//
// Doubts are settled towards the lower load, since soup that is left harms less than expression that is removed.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/sweep/anchored/soup_from_cells.hpp>
#include <limpid/sweep/anchored/survey_floors.hpp>
#include <limpid/sweep/anchored/trust.hpp>
#include <limpid/sweep/detail/numbers.hpp>
#include <limpid/sweep/droplets/soup.hpp>
#include <limpid/sweep/profiles.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep {

/// The amount and the profile of the contamination, which the default EM holds fixed.
struct Anchor {
    double load = 0;              ///< ambient molecules in a typical cell's droplet
    std::vector<double> loads;    ///< the same for each type
    double beta = 0;              ///< the share of molecules that were swapped in from the whole library
    double trust = 0;             ///< from 0 to 1, that the types' floors are contamination and not expression
    std::vector<double> ambient;  ///< the soup's profile
};

namespace detail {

/// What one type's floor says of the load. All three loads are in molecules a cell.
struct LoadReading {
    double shown;           ///< the load if the floor is contamination
    double assured;         ///< what the cells hold even if it is not
    double most;            ///< what the type's most depleted genes allow
    double trust;           ///< that the floor is contamination, from 0 to 1
    double sharpness;       ///< of the floor, from 0 to 1
    double breadth;         ///< likewise
    double counts;          ///< in the floor's genes
    double cells;           ///< of the type
    double relative_depth;  ///< of its cells, over that of all
};

/// Of one load over another: faint expression hardly lifts a floor so far. Tuned, between leaving soup and removing
/// expression.
inline constexpr Ramp far_above{.none = 1.5, .full = 2.2};

/// The load of a `floor`, less what is probably faint expression. That lifts even a true floor somewhat, so a load a
/// little above the empties' is read as theirs, unless the floor is sharp, and either broad or a small part of
/// the cell's `depth`.
inline double without_faint_expression(double load, const Floor& floor, double depth, double load_of_empties) {
    // The ends are tuned, between leaving soup and removing expression.
    constexpr Ramp large_part_of_cell{.none = 0.05, .full = 0.15};
    if (load_of_empties == 0 || load <= load_of_empties) return load;
    const double by_sharpness = sharpness_of(floor) * std::max(breadth_of(floor), 1 - large_part_of_cell(load / depth));
    const double believed = std::max(by_sharpness, far_above(load / load_of_empties));
    return load_of_empties + (load - load_of_empties) * believed;
}

/// A reading for each type.
inline std::vector<LoadReading> read_loads(const FloorSurvey& survey, const TypeTotals& totals,
                                           double load_of_empties) {
    const double mean_depth = totals.mean_depth();
    std::vector<LoadReading> readings;
    for (std::size_t k = 0; k < totals.n_types(); ++k) {
        const Floor& floor = survey.floors[k];
        const double swapped = survey.beta * totals.molecules[k];
        const auto load_at = [&](double height) {
            return std::max(height - swapped, 0.0) / std::max(totals.cells[k], 1.0);
        };
        const double shown = without_faint_expression(load_at(floor.height), floor, totals.depth(k), load_of_empties);
        readings.push_back({.shown = shown,
                            .assured = survey.assured_loads[k],
                            .most = load_at(floor.most_height),
                            .trust = survey.trust[k],
                            .sharpness = sharpness_of(floor),
                            .breadth = breadth_of(floor),
                            .counts = floor.counts,
                            .cells = totals.cells[k],
                            .relative_depth = totals.depth(k) / mean_depth});
    }
    return readings;
}

/// A type has a vote for each cell, up to a limit: the most plentiful type makes the soup, and so shows it worst.
inline double votes_of(const LoadReading& type) {
    constexpr double most_votes = 200;
    return std::min(type.cells, most_votes);
}

/// The load of the whole sample.
inline double shared_load(const std::vector<LoadReading>& types) {
    constexpr double weight_without_trust = 0.1;  // so that the assured loads decide where no floor is trusted
    std::vector<Weighted> votes;
    for (const LoadReading& type : types) {
        const double certain = std::min(type.shown, type.assured);
        votes.push_back({.value = certain + type.trust * (type.shown - certain),
                         .weight = votes_of(type) * (type.trust + weight_without_trust)});
    }
    return weighted_median(std::move(votes));
}

/// The trust in the floors, as a mean over the votes.
inline double mean_trust(const std::vector<LoadReading>& types) {
    double trusted = 0;
    double votes = 0;
    for (const LoadReading& type : types) {
        trusted += votes_of(type) * type.trust;
        votes += votes_of(type);
    }
    return trusted / std::max(votes, 1.0);
}

/// The load that a type's floor shows, as far as it is believed above the `shared` one. A little more is likelier to be
/// faint expression than soup. But where loads are very unequal, the dirtiest cells cluster together, and their floor
/// is as plain as any other.
inline double load_by_own_floor(const LoadReading& type, double shared) {
    constexpr double free_ratio = 1.15;                   // to the shared load
    constexpr Ramp beyond_soup{.none = 5, .full = 8};     // likewise: so much is a second cell in every droplet
    constexpr Ramp by_cells{.none = 10, .full = 30};      // in fewer, weak genes are not told from those that are off
    constexpr Ramp at_envelope{.none = 0.85, .full = 1};  // a search that ends at its limit has found no pile
    const double granted = free_ratio * shared;
    if (type.shown <= granted) return type.shown;
    const double ratio = type.shown / (shared + tiny_amount);
    const double beyond_depth = ratio / std::max(type.relative_depth, 1.0);  // faint expression grows with depth
    const double plainness = type.sharpness * std::max(type.breadth, far_above(beyond_depth)) * by_cells(type.cells);
    const double believed = plainness * (1 - beyond_soup(ratio)) * (1 - at_envelope(type.shown / type.most));
    return granted + believed * (type.shown - granted);
}

/// One type's load, between what its floor shows and the `shared` load.
inline double load_of_type(const LoadReading& type, double shared) {
    constexpr double counts_for_half_say = 50;  // a floor of fewer counts is mostly noise
    const double by_own_floor = load_by_own_floor(type, shared);
    const double by_sample = std::min(shared, type.most);
    const double own_say = type.trust * type.counts / (type.counts + counts_for_half_say);
    return own_say * by_own_floor + (1 - own_say) * by_sample;
}

}  // namespace detail

/// Anchors the load of the cells in `counts`. `types` holds no_type for those that `totals` leaves out, and `bulk` is
/// the profile of the whole library.
template <SparseCounts Counts>
Anchor find_anchor(const Counts& counts, std::span<const std::uint32_t> types, const TypeTotals& totals,
                   const Soup& soup, const std::vector<double>& bulk) {
    const double load_of_empties = detail::load_of_empties(soup);
    // A gene that none of the empty droplets happened to have is still in the soup.
    auto ambient = soup.usable() ? detail::shrunk_profile(soup.totals, bulk) : detail::soup_from_cells(totals, bulk);
    const detail::Contaminants contaminants{.ambient = ambient, .bulk = bulk, .load_of_empties = load_of_empties};

    const detail::FloorSurvey survey = detail::survey_floors(counts, types, totals, contaminants);
    const std::vector<detail::LoadReading> readings = detail::read_loads(survey, totals, load_of_empties);
    const double load = detail::shared_load(readings);
    std::vector<double> loads(readings.size());
    for (std::size_t k = 0; k < loads.size(); ++k) loads[k] = detail::load_of_type(readings[k], load);
    return {.load = load,
            .loads = std::move(loads),
            .beta = survey.beta,
            .trust = detail::mean_trust(readings),
            .ambient = std::move(ambient)};
}

}  // namespace limpid::sweep
