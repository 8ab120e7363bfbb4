#pragma once

// Which groups are types of intact cells, and which are the remains of others.
//
// Damage only takes molecules away. So a group of dying cells or debris has no gene that healthier groups lack, while a
// type with little RNA or many mitochondria has its markers.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/quality/detail/measures.hpp>
#include <limpid/quality/detail/standard.hpp>

namespace limpid::quality::detail {

/// A group of cells.
struct Group {
    std::uint32_t label = 0;
    std::size_t cells = 0;
    Standard standard;
    std::vector<float> profile = {};  ///< without the mitochondrial genes

    /// Damage lowers it.
    double health() const { return standard.depth.centre - standard.mito.centre; }
};

/// What of a `count` is beyond the `expected` one; 0 if chance could explain it.
inline double clear_excess(double count, double expected) {
    constexpr double least_log_ratio = 10;  // of Poisson likelihoods; chance gives it to about one gene in 100,000
    if (count <= expected) return 0;
    const double excess = count - expected;
    return count * std::log(count / expected) - excess > least_log_ratio ? excess : 0;
}

/// How a group compares with another that it may be the remains of, in logarithms.
struct Loss {
    double of_depth;
    double by_mito;  ///< mitochondrial RNA stays behind, so its odds rise by the factor by which the rest falls

    Loss(const Group& group, const Group& other)
        : of_depth(other.standard.depth.centre - group.standard.depth.centre),
          by_mito(group.standard.mito.centre - other.standard.mito.centre) {}

    /// Smaller differences leave most cells within the other's margins anyway.
    bool shows_in_mito() const {
        constexpr double least_ratio = 1.7;
        constexpr double most_gain = 1.5;  // a group with far more RNA than the other is not what is left of it
        return by_mito > std::log(least_ratio) && of_depth > -std::log(most_gain);
    }

    bool shows_in_depth() const {
        constexpr double least_ratio = 3;  // above that of doublets to single cells
        return of_depth > std::log(least_ratio);
    }

    /// The most by which a gene's share may exceed the other's. Leaking raises that of a gene which stays in the
    /// nucleus, and the less RNA a group has lost, the less it takes to show that it is a type of its own.
    double leeway() const {
        constexpr double without_loss = 1.2;
        constexpr double between_clusters = 2;  // of one type
        const double leaked = std::exp(std::max(std::min(of_depth, by_mito), 0.0));
        return leaked * std::min(without_loss * leaked, between_clusters);
    }
};

/// Those of the `types` that the group may be the remains of. Depth alone does not show that most cells are debris:
/// the few deep ones may as well be clumps.
inline std::vector<const Group*> healthier_than(const Group& group, const std::vector<Group>& types) {
    std::vector<const Group*> healthier;
    std::size_t cells = 0;
    bool any_by_mito = false;
    for (const Group& type : types) {
        const Loss loss(group, type);
        if (type.cells < few_cells || !(loss.shows_in_mito() || loss.shows_in_depth())) continue;
        healthier.push_back(&type);
        cells += type.cells;
        any_by_mito = any_by_mito || loss.shows_in_mito();
    }
    if (!any_by_mito && cells < group.cells) healthier.clear();
    return healthier;
}

/// The share of their molecules that remains may have beyond the `healthier` types'. It is next to none for a group
/// that has lost no RNA, so that a close relative of theirs with more mitochondria is kept.
inline double most_own_share(const Group& group, const std::vector<const Group*>& healthier) {
    constexpr double if_all_is_lost = 0.01;  // the markers of a distinct type hold several percent
    constexpr double least_lost = 0.02;      // leaves room for a gene or two that stand out by chance
    double lost = 1;
    for (const Group* type : healthier) lost = std::min(lost, 1 - std::exp(-Loss(group, *type).of_depth));
    return if_all_is_lost * std::max(lost, least_lost);
}

/// Whether the group, whose counts add up to `sums`, has next to nothing that healthier types do not have.
inline bool is_remains(const Group& group, std::span<const double> sums, const std::vector<Group>& types) {
    const std::vector<const Group*> healthier = healthier_than(group, types);
    if (healthier.empty()) return false;
    std::vector<float> highest(sums.size());
    for (const Group* type : healthier) {
        const auto factor = static_cast<float>(caution(group.cells) * Loss(group, *type).leeway());
        for (std::size_t g = 0; g < sums.size(); ++g) highest[g] = std::max(highest[g], factor * type->profile[g]);
    }
    const double molecules = std::accumulate(sums.begin(), sums.end(), 0.0);
    double own = 0;
    for (std::size_t g = 0; g < sums.size(); ++g) own += clear_excess(sums[g], molecules * highest[g]);
    return own <= most_own_share(group, healthier) * molecules;
}

/// The shares of the `sums`, drawn a little towards the `prior` ones.
inline std::vector<float> profile_of(std::span<const double> sums, std::span<const float> prior) {
    constexpr double prior_molecules = 1000;  // about one small cell, so that no share is 0
    const double molecules = std::accumulate(sums.begin(), sums.end(), prior_molecules);
    std::vector<float> profile(sums.size());
    for (std::size_t g = 0; g < sums.size(); ++g) {
        profile[g] = static_cast<float>((sums[g] + prior_molecules * prior[g]) / molecules);
    }
    return profile;
}

inline std::vector<float> profile_of_all(const std::vector<Group>& groups, const Measured& measured) {
    std::vector<double> sums(measured.n_genes);
    for (const Group& group : groups) add_elements(sums, measured.sums_of(group.label));
    return profile_of(sums, std::vector<float>(sums.size(), 1 / static_cast<float>(sums.size())));
}

/// The groups that have cells with counts, the healthiest first. They have no profiles yet.
inline std::vector<Group> groups_by_health(const Measured& measured, std::span<const std::uint32_t> labels) {
    const auto members = members_by_label(labels, count_labels(labels));
    std::vector<Group> groups;
    for (std::uint32_t k = 0; k < members.size(); ++k) {
        std::vector<Measures> cells = take(measured.cells, members[k]);
        std::erase_if(cells, [](const Measures& cell) { return cell.total() == 0; });
        if (!cells.empty()) groups.push_back({.label = k, .cells = cells.size(), .standard = standard_of(cells)});
    }
    std::ranges::stable_sort(groups, std::greater(), &Group::health);
    return groups;
}

/// The cells that lie as far above their group's depth as a failing one lies below. A few such strays in a group of
/// small cells would hold most of its molecules, and drown its markers. Only groups that may be remains need those.
inline std::vector<std::uint32_t> outsized_cells(const std::vector<Group>& groups, const Measured& measured,
                                                 std::span<const std::uint32_t> labels) {
    std::vector<double> limits(count_labels(labels), INFINITY);
    for (const Group& group : groups) {
        const Range& depth = group.standard.depth;
        if (!healthier_than(group, groups).empty()) limits[group.label] = depth.centre + depth.margin;
    }
    return indices_where(labels.size(),
                         [&](std::size_t i) { return measured.cells[i].depth_level() > limits[labels[i]]; });
}

/// Those of the `groups`, which are in order of health, that are not the remains of others.
inline std::vector<Group> intact_types(std::vector<Group> groups, const Measured& measured) {
    const std::vector<float> of_all = profile_of_all(groups, measured);
    std::vector<Group> types;
    for (Group& group : groups) {
        const auto sums = measured.sums_of(group.label);
        if (is_remains(group, sums, types)) continue;
        group.profile = profile_of(sums, of_all);
        types.push_back(std::move(group));
    }
    return types;
}

}  // namespace limpid::quality::detail
