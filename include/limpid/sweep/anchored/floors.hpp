#pragma once

// A type's floor. If its cells hold H foreign molecules of profile c, a gene that it does not express has about H c_g
// counts, and one that it does has more. So among the genes' levels, count / c_g, the silent ones pile up at H, and
// none lies lower. That pile is the floor, and H its height.
//
//   level   |  .     .    .   .      expressed genes
//           |     .     .        .
//         H | . .. ... . .. ... ..   the floor

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/namespaces.hpp>

namespace limpid::sweep::detail {

/// One type's floor.
struct Floor {
    double height = 0;                      ///< foreign molecules in all of the type's cells
    double most_height = 0;                 ///< the most that its most depleted genes allow
    std::vector<std::uint32_t> genes = {};  ///< those that lie on it; none if the type resembles the contamination
    double counts = 0;                      ///< in those genes
    double mass = 0;                        ///< their share of the contamination's profile
    double mass_above = 0;                  ///< that of the genes just above the floor
    double share = 0;                       ///< the height over all the type's molecules
    double mass_confirmed = 0;  ///< the mass of those of its genes that lie on a deep floor too (survey_floors.hpp)
};

/// The contamination's profile in cells is taken to be known to a tenth: a count of mean e has variance e + e^2 / 100.
inline constexpr double profile_precision = 100;

/// The highest count that contamination of mean e explains.
inline double explained_up_to(double e) {
    constexpr double profile_margin = 1.2;  // twice the profile's error
    constexpr double deviations = 2.5;      // of Poisson noise
    return profile_margin * e + deviations * std::sqrt(e) + 0.5;
}

/// A gene that might lie on a type's floor.
struct Candidate {
    std::uint32_t gene;
    double observed;    ///< in the type's cells
    double share;       ///< of the contamination's profile
    double typical;     ///< the count if the type expressed it as the contamination does
    double most_ratio;  ///< of off to on; a smaller gap may be a mere difference in expression

    /// Whether being off would look clearly unlike being expressed, were the floor at that height.
    bool can_show(double height) const {
        constexpr double deviations = 5;  // between the two, since many genes are tried
        const double foreign = height * share;
        return foreign < most_ratio * typical && typical - foreign > deviations * std::sqrt(typical);
    }
};

/// The genes that are common in the contamination, and not plainly expressed by the type. `known_foreign` is empty, or
/// flags those on the deep floors of other types: only they are then taken, and a smaller gap will do.
inline std::vector<Candidate> candidates_for_floor(std::span<const double> observed, double molecules,
                                                   std::span<const double> profile,
                                                   std::span<const std::uint8_t> known_foreign) {
    constexpr double usual_gap = 0.6;
    constexpr double gap_if_known = 0.85;
    constexpr double least_typical = 20;  // a rarer gene can be missing by chance
    constexpr double most_ratio = 1.5;    // to the typical count; a gene with more is plainly the type's own
    const double gap = known_foreign.empty() ? usual_gap : gap_if_known;
    std::vector<Candidate> candidates;
    for (std::uint32_t g = 0; g < observed.size(); ++g) {
        const double typical = molecules * profile[g];
        if (typical < least_typical || observed[g] > most_ratio * typical) continue;
        if (!known_foreign.empty() && known_foreign[g] == 0) continue;
        candidates.push_back(
            {.gene = g, .observed = observed[g], .share = profile[g], .typical = typical, .most_ratio = gap});
    }
    return candidates;
}

/// What the most depleted genes say of the height.
struct Envelope {
    double most;   ///< that they allow
    double level;  ///< at which they lie
};

/// No gene holds less than contamination gives it, so each bounds the height from above. The three lowest bounds are
/// read, so that one or two odd genes do not decide.
inline Envelope lower_envelope(std::vector<Candidate> candidates, double molecules) {
    constexpr std::size_t rank = 3;
    constexpr double deviations = 3;  // by which a count may fall short of its mean
    constexpr double skew = 3;        // further molecules, for the long upper tail of a small count's mean
    if (candidates.size() < rank) return {molecules, molecules};
    const auto bound = [&](const Candidate& gene) {
        return (gene.observed + deviations * std::sqrt(gene.observed + 1) + skew) / gene.share;
    };
    std::ranges::nth_element(candidates, candidates.begin() + rank - 1, {}, bound);
    const Candidate& last = candidates[rank - 1];
    return {.most = std::min(bound(last), molecules), .level = (last.observed + 1) / last.share};
}

/// How much a gene says about a floor at that height: a Gaussian kernel as wide as the gene's noise, times the share
/// of its variance that is Poisson, so that a few abundant genes do not decide.
inline double weight_near(const Candidate& gene, double height) {
    constexpr double relative_variance = 1 / profile_precision;
    constexpr double least_variance = 0.3;  // so that a stray count still lies near a floor of almost 0
    constexpr double kernel_variance = 2;   // over the noise's: wider finds a floor from further, and faint genes too
    constexpr double most_deviations = 4;   // further genes are left out altogether
    const double e = height * gene.share;
    const double variance = e + relative_variance * e * e + least_variance;
    const double excess = gene.observed - e;
    if (excess * excess > most_deviations * most_deviations * variance || !gene.can_show(height)) return 0;
    return std::exp(-excess * excess / (2 * kernel_variance * variance)) / (1 + relative_variance * e);
}

/// Mean shift: from `height`, moves to the weighted mean level of the genes nearby until that is where it stands.
inline double nearest_pile(std::span<const Candidate> candidates, double height, double most_height) {
    constexpr int most_rounds = 40;
    constexpr double tolerance = 2e-3;  // relative, and far below the profile's error
    for (int round = 0; round < most_rounds; ++round) {
        double counts = 0;
        double mass = 0;
        for (const Candidate& gene : candidates) {
            const double weight = weight_near(gene, height);
            counts += weight * gene.observed;
            mass += weight * gene.share;
        }
        if (mass == 0) break;
        const double before = height;
        height = std::min(counts / mass, most_height);
        if (std::abs(height - before) <= tolerance * before) break;
    }
    return height;
}

/// The floor of a type with those counts and `molecules` in all, against the contamination's `profile`.
inline Floor find_floor(std::span<const double> observed, double molecules, const std::vector<double>& profile,
                        std::span<const std::uint8_t> known_foreign = {}) {
    // Multiples of the lower envelope. The search starts under it, so as to meet the lowest pile first: among few
    // counts the bound is loose, and the genes' own level is the lower. It may end above the envelope, since the lowest
    // genes are those whose share the profile overstates.
    constexpr double start = 0.8;
    constexpr double headroom = 1.4;
    const std::vector<Candidate> candidates = candidates_for_floor(observed, molecules, profile, known_foreign);
    const Envelope envelope = lower_envelope(candidates, molecules);
    const double most_height = headroom * envelope.most;
    const double first_height = std::min(start * envelope.most, envelope.level);
    constexpr double just_above = 2;  // times the floor's top: the band where faint expression would show
    Floor floor{.height = nearest_pile(candidates, first_height, most_height), .most_height = most_height};
    floor.share = floor.height / (molecules + 1);
    for (const Candidate& gene : candidates) {
        if (!gene.can_show(floor.height)) continue;
        const double top = explained_up_to(floor.height * gene.share);
        if (gene.observed <= top) {
            floor.genes.push_back(gene.gene);
            floor.counts += gene.observed;
            floor.mass += gene.share;
        } else if (gene.observed <= just_above * top) {
            floor.mass_above += gene.share;
        }
    }
    return floor;
}

}  // namespace limpid::sweep::detail
