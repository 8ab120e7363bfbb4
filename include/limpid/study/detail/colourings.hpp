#pragma once

// The groups by which the report colours the maps of an integration.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/study/integration_view.hpp>

namespace limpid::study::detail {

inline Colouring colouring_of(const std::string& title, const io::Groups& groups) {
    return {.title = title, .names = as_vector(groups.names), .labels = groups.labels};
}

/// Each label as the first cell that has it, so that two colourings which differ only in their names come out equal.
inline std::vector<std::size_t> partition_of(const Colouring& colouring) {
    std::map<std::uint32_t, std::size_t> first_cells;
    std::vector<std::size_t> partition;
    partition.reserve(colouring.labels.size());
    for (const auto label : colouring.labels) {
        partition.push_back(first_cells.try_emplace(label, partition.size()).first->second);
    }
    return partition;
}

/// Keeps out the colourings that would give a map of one colour, or the same map again.
class NewColourings {
public:
    bool admits(const Colouring& colouring) {
        std::vector<std::size_t> partition = partition_of(colouring);
        if (colouring.names.size() < 2 || std::ranges::count(seen_, partition) > 0) return false;
        seen_.push_back(std::move(partition));
        return true;
    }

private:
    std::vector<std::vector<std::size_t>> seen_;
};

/// Of a column of obs; without groups if it is not there.
inline Colouring colouring_by(const io::Table& obs, const std::string& name) {
    const io::Column* column = obs.find(obs.find(name) != nullptr ? name : io::storable(name));
    return column == nullptr ? Colouring() : colouring_of(name, io::groups_of(*column));
}

/// Adds those that tell more than the view's batches and clusters: its conditions, subclusters and those `columns`.
inline void add_colourings(IntegrationView& shown, const io::Table& obs, const io::Groups& conditions,
                           const std::vector<std::string>& columns) {
    constexpr std::size_t most_others = 10;  // each adds a map to the page
    NewColourings fresh;
    fresh.admits(shown.batches);
    const Colouring by_condition = colouring_of("condition", conditions);
    if (fresh.admits(by_condition)) {
        shown.conditions = by_condition;
    } else if (by_condition.names.size() > 1) {
        shown.batches.title = "batch and condition";
    }
    fresh.admits(shown.clusters);
    if (const Colouring finer = colouring_by(obs, "subcluster"); fresh.admits(finer)) shown.subclusters = finer;
    for (const std::string& name : columns) {
        const Colouring other = colouring_by(obs, name);
        if (shown.others.size() < most_others && fresh.admits(other)) shown.others.push_back(other);
    }
}

/// Why cells are left out of training. The groups are always the same, so that each keeps its colour.
inline Colouring flaws_of(const io::Table& obs) {
    const std::vector<std::string> reasons{"high_mito", "few_counts", "few_genes"};  // and then any other
    Colouring flaws{.title = "quality",
                    .names = {"doublet", "high mitochondrial share", "few molecules", "few genes", "poor quality"},
                    .labels = std::vector<std::uint32_t>(obs.size(), no_label)};
    io::Flags failed(obs.size());
    io::Flags doublets(obs.size());
    mark_where(obs, "qc_pass", false, failed);
    mark_where(obs, "is_doublet", true, doublets);
    const io::Column* why = obs.find("qc_reason");
    for (std::size_t i = 0; i < obs.size(); ++i) {
        if (doublets[i] != 0) flaws.labels[i] = 0;
        if (failed[i] == 0) continue;
        const auto reason = std::ranges::find(reasons, why != nullptr ? why->text(i) : "");
        flaws.labels[i] = 1 + (reason - reasons.begin());
    }
    return flaws;
}

}  // namespace limpid::study::detail
