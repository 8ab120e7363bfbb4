#pragma once

// The verdict on one cell. A cluster may have taken it in for its very damage, so where the types' standards disagree
// its like is found anew, from the genes that are not mitochondrial.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/quality/detail/types.hpp>

namespace limpid::quality::detail {

/// Judges cells by the intact types of a sample, of which there is at least one. It borrows the genes' flags.
class Judge {
public:
    Judge(std::vector<Group> types, std::span<const std::uint8_t> mitochondrial)
        : types_(std::move(types)),
          mitochondrial_(mitochondrial),
          log_shares_(uninitialised<float>(mitochondrial.size(), types_.size())),
          highest_shares_(mitochondrial.size()) {
        for_blocks(mitochondrial.size(), genes_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t g = first; g < last; ++g) tabulate(g);
        });
    }

    /// Whether the cell would pass in any type, so that its counts need not be read again.
    bool passes_anywhere(const Measures& cell) const {
        return std::ranges::all_of(types_, [&](const Group& k) { return k.standard.judge(cell) == Verdict::pass; });
    }

    /// `label` is that of the cell's group.
    Verdict operator()(const CellArrays<float>& counts, const Measures& cell, std::uint32_t label) const {
        const Standard& standard = most_like(counts, cell, label).standard;
        const Verdict verdict = standard.judge(cell);
        if (verdict == Verdict::pass || has_own_genes(counts, cell, standard)) return Verdict::pass;
        return verdict;
    }

private:
    static constexpr std::size_t genes_per_task = 1024;

    void tabulate(std::size_t gene) {
        for (std::size_t k = 0; k < types_.size(); ++k) {
            log_shares_(gene, k) = mitochondrial_[gene] != 0 ? 0 : std::log(types_[k].profile[gene]);
            highest_shares_[gene] = std::max(highest_shares_[gene], types_[k].profile[gene]);
        }
    }

    /// The type under which the counts are likeliest. The cell's own has a head start.
    const Group& most_like(const CellArrays<float>& counts, const Measures& cell, std::uint32_t label) const {
        constexpr double against_noise = 10;        // in log likelihood
        constexpr double against_relatives = 0.03;  // for each molecule; distinct types differ by ten times as much
        const auto head_start = static_cast<float>(against_noise + against_relatives * cell.other);
        std::vector<float> scores(types_.size());
        for (std::size_t k = 0; k < types_.size(); ++k) scores[k] = types_[k].label == label ? head_start : 0;
        for (std::size_t j = 0; j < counts.size; ++j) {
            add_scaled(scores.data(), counts.counts[j], view(log_shares_)[counts.genes[j]], scores.size());
        }
        return types_[std::ranges::max_element(scores) - scores.begin()];
    }

    /// Whether the cell is of a type too rare to have a group, as a few platelets may be. One cell is noisy, the more
    /// so the fewer genes share its counts, so far more is asked of it than of a group.
    bool has_own_genes(const CellArrays<float>& counts, const Measures& cell, const Standard& standard) const {
        constexpr double leeway = 10;
        constexpr double least_own_share = 0.03;
        const double factor = leeway * std::exp(std::max(standard.genes.centre - cell.genes_level(), 0.0));
        double own = 0;
        for (std::size_t j = 0; j < counts.size; ++j) {
            const std::uint32_t gene = counts.genes[j];
            if (mitochondrial_[gene] != 0) continue;
            own += clear_excess(counts.counts[j], factor * cell.other * highest_shares_[gene]);
        }
        return own > least_own_share * cell.total();
    }

    std::vector<Group> types_;
    std::span<const std::uint8_t> mitochondrial_;
    Matrix<float> log_shares_;           // genes x types
    std::vector<float> highest_shares_;  // of each gene, in any type
};

}  // namespace limpid::quality::detail
