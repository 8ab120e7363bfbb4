#pragma once

// Every type's floor together with beta. Each needs the other: a floor is found against a blend of the ambient and the
// bulk profile, beta sets that blend, and the floors give beta. So they are found in turn.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/sweep/anchored/beta.hpp>
#include <limpid/sweep/anchored/floors.hpp>
#include <limpid/sweep/anchored/trust.hpp>
#include <limpid/sweep/type_totals.hpp>

namespace limpid::sweep::detail {

/// The floors and what they say of beta. Each list has an entry for each type.
struct FloorSurvey {
    std::vector<Floor> floors;
    std::vector<double> assured_loads;  ///< what its cells hold even if the floor is faint expression
    std::vector<double> trust;          ///< that it is not, from 0 to 1
    double beta;
};

/// Flags the genes on floors that are sharp before any is confirmed, and so deep too.
inline std::vector<std::uint8_t> genes_on_deep_floors(const std::vector<Floor>& floors, std::size_t n_genes) {
    std::vector<std::uint8_t> flags(n_genes);
    for (const Floor& floor : floors) {
        if (sharpness_of(floor) <= 0.5) continue;
        for (const auto g : floor.genes) flags[g] = 1;
    }
    return flags;
}

/// With its `mass_confirmed`.
inline Floor confirmed(Floor floor, std::span<const std::uint8_t> known_foreign, std::span<const double> profile) {
    for (const auto g : floor.genes) floor.mass_confirmed += known_foreign[g] * profile[g];
    return floor;
}

/// Each type's floor, given the share of its contamination that follows the bulk profile. A cluster that is mostly soup
/// has no gene far below it, so a type without a plain floor is also tried on the genes of the deep ones.
inline std::vector<Floor> find_floors(const TypeTotals& totals, const Contaminants& contaminants,
                                      const std::vector<double>& swapped_shares) {
    const auto profile_of = [&](std::size_t k) {
        const double swapped = swapped_shares[k];
        return vector_of((1 - swapped) * as_array(contaminants.ambient) + swapped * as_array(contaminants.bulk));
    };
    std::vector<Floor> floors(totals.n_types());
    for_tasks(floors.size(), [&](std::size_t k) {
        floors[k] = find_floor(view(totals.observed).row(k), totals.molecules[k], profile_of(k));
    });

    const std::vector<std::uint8_t> known_foreign = genes_on_deep_floors(floors, contaminants.bulk.size());
    for_tasks(floors.size(), [&](std::size_t k) {
        if (deepness_of(floors[k]) == 1) return;
        const std::vector<double> profile = profile_of(k);
        floors[k] = confirmed(std::move(floors[k]), known_foreign, profile);
        if (is_plain(floors[k])) return;
        Floor second = find_floor(view(totals.observed).row(k), totals.molecules[k], profile, known_foreign);
        second = confirmed(std::move(second), known_foreign, profile);
        if (is_plain(second) && second.height <= floors[k].most_height) floors[k] = std::move(second);
    });
    return floors;
}

/// The share of each floor's height that beta accounts for.
inline std::vector<double> swapped_shares(const TypeTotals& totals, const FloorSurvey& survey) {
    std::vector<double> shares(totals.n_types());
    for (std::size_t k = 0; k < shares.size(); ++k) {
        shares[k] = std::min(survey.beta * totals.molecules[k] / (survey.floors[k].height + 1), 1.0);
    }
    return shares;
}

/// The floors with the trust in each, and the beta that follows.
inline FloorSurvey judge_floors(std::vector<Floor> floors, const std::vector<double>& assured, const TypeTotals& totals,
                                const Contaminants& contaminants) {
    std::vector<double> trust(floors.size());
    for (std::size_t k = 0; k < floors.size(); ++k) trust[k] = trust_in(floors[k], assured[k] * totals.cells[k]);
    const double beta = beta_of_floors(totals, floors, trust, contaminants);
    return {.floors = std::move(floors), .assured_loads = assured, .trust = std::move(trust), .beta = beta};
}

/// Floors, then beta, and again. Only the first round reads the cells themselves, for the assured loads.
template <SparseCounts Counts>
FloorSurvey survey_floors(const Counts& counts, std::span<const std::uint32_t> types, const TypeTotals& totals,
                          const Contaminants& contaminants) {
    constexpr double first_swapped_share = 0.3;  // only a start, between the two profiles
    constexpr int further_rounds = 2;            // a and m are alike, so the blend moves the floors little
    auto floors = find_floors(totals, contaminants, std::vector(totals.n_types(), first_swapped_share));
    const std::vector<double> assured = assured_loads(counts, types, floors, contaminants.load_of_empties);
    FloorSurvey survey = judge_floors(std::move(floors), assured, totals, contaminants);
    for (int round = 0; round < further_rounds; ++round) {
        floors = find_floors(totals, contaminants, swapped_shares(totals, survey));
        survey = judge_floors(std::move(floors), assured, totals, contaminants);
    }
    return survey;
}

}  // namespace limpid::sweep::detail
