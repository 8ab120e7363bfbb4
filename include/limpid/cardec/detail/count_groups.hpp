#pragma once

// The groups of cells that share a row of the batch term.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::cardec::detail {

/// Each batch in each panel, or without `Options::batch_term` each panel. A factor of 0 is also how a panel's missing
/// genes are left out.
struct CountGroups {
    std::vector<std::uint32_t> of_cell;  ///< numbered as they first appear
    std::vector<std::uint32_t> batches;  ///< of each group
    std::vector<std::uint32_t> panels;   ///< likewise

    CountGroups(const TrainingCells& cells, const Options& options) {
        std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const std::uint32_t batch = options.batch_term ? cells.batch[i] : 0;
            const auto [group, is_new] = numbers.try_emplace({batch, cells.panel[i]}, panels.size());
            of_cell.push_back(group->second);
            if (!is_new) continue;
            batches.push_back(batch);
            panels.push_back(cells.panel[i]);
        }
    }

    /// Groups x `genes`: 1 where the group's panel has the gene, and otherwise 0.
    template <class T>
    Matrix<T> measured(std::span<const std::uint32_t> genes, const Design& design) const {
        auto flags = uninitialised<T>(panels.size(), genes.size());
        for (std::size_t group = 0; group < panels.size(); ++group) {
            for (std::size_t j = 0; j < genes.size(); ++j) flags(group, j) = design.measures(panels[group], genes[j]);
        }
        return flags;
    }
};

}  // namespace limpid::cardec::detail
