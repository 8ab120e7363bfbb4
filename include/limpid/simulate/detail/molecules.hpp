#pragma once

// Drawing a barcode molecule by molecule, at a cost that does not depend on the number of genes.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/random.hpp>

namespace limpid::simulate::detail {

/// Picks genes, or types, in proportion to their weights and in constant time (Walker's alias method). Each item has
/// a slot, all equally likely. A light item keeps only part of its slot, and leaves the rest to a heavy one.
class Picker {
public:
    /// `pick` spends this many low bits of a draw, and leaves the others to its caller.
    static constexpr int spent_bits = 40;

    Picker() = default;

    explicit Picker(std::vector<double> weights)
        : total_weight_(std::accumulate(weights.begin(), weights.end(), 0.0)), slots_(weights.size()) {
        std::vector<std::uint32_t> light;
        std::vector<std::uint32_t> heavy;
        for (std::uint32_t item = 0; item < weights.size(); ++item) {
            weights[item] *= static_cast<double>(weights.size()) / total_weight_;  // now in slots
            slots_[item] = {.own_part = 0, .alias = item};
            auto& kind = weights[item] < 1 ? light : heavy;
            kind.push_back(item);
        }
        while (!light.empty() && !heavy.empty()) {
            const std::uint32_t item = light.back();
            const std::uint32_t alias = heavy.back();
            light.pop_back();
            slots_[item] = {.own_part = static_cast<std::uint32_t>(weights[item] * whole_slot), .alias = alias};
            weights[alias] = (weights[alias] + weights[item]) - 1;
            if (weights[alias] < 1) {
                heavy.pop_back();
                light.push_back(alias);
            }
        }
    }

    double total_weight() const { return total_weight_; }

    /// The item that these random bits fall on.
    std::uint32_t pick(std::uint64_t bits) const {
        constexpr std::uint64_t spent_mask = (std::uint64_t{1} << spent_bits) - 1;
        const std::uint64_t position = (bits & spent_mask) * slots_.size();  // in slots, as a fixed-point number
        const auto item = static_cast<std::uint32_t>(position >> spent_bits);
        const auto within_slot = static_cast<std::uint32_t>(position >> (spent_bits - slot_bits));
        const Slot slot = slots_[item];
        // A mask, since a branch here is mispredicted half of the time.
        const std::uint32_t is_own = -static_cast<std::uint32_t>(within_slot < slot.own_part);
        return (item & is_own) | (slot.alias & ~is_own);
    }

private:
    static constexpr int slot_bits = 32;
    static constexpr double whole_slot = std::uint64_t{1} << slot_bits;

    struct Slot {
        std::uint32_t own_part;  // out of whole_slot
        std::uint32_t alias;     // the item that has the rest
    };

    double total_weight_ = 0;
    std::vector<Slot> slots_;
};

/// Counts one barcode's molecules and hands them over sorted by gene.
class MoleculeTally {
public:
    explicit MoleculeTally(std::size_t n_genes) : counts_(n_genes), seen_(ceil_div(n_genes, genes_per_word)) {}

    void add(std::uint32_t gene) { add_if(true, gene); }

    /// Takes no branch, since whether a molecule is kept cannot be predicted.
    void add_if(bool kept, std::uint32_t gene) {
        counts_[gene] += static_cast<std::uint32_t>(kept);
        seen_[gene / genes_per_word] |= static_cast<std::uint64_t>(kept) << (gene % genes_per_word);
    }

    /// Adds a Poisson number of molecules, with that mean, from a pool such as the soup.
    void add_from_pool(const Picker& pool, double mean, Random& random) {
        const std::uint64_t molecules = random.poisson(mean);
        for (std::uint64_t i = 0; i < molecules; ++i) add(pool.pick(random.bits()));
    }

    /// Appends the barcode to `out` and starts the next.
    void flush(Csr<>& out) {
        for (std::size_t word = 0; word < seen_.size(); ++word) {
            std::uint64_t left = seen_[word];
            while (left != 0) {
                const std::size_t gene = word * genes_per_word + std::countr_zero(left);
                out.push(gene, static_cast<float>(counts_[gene]));
                counts_[gene] = 0;
                left &= left - 1;  // clears the lowest bit
            }
            seen_[word] = 0;
        }
        out.end_cell();
    }

private:
    static constexpr std::uint32_t genes_per_word = 64;

    std::vector<std::uint32_t> counts_;
    std::vector<std::uint64_t> seen_;  // a bit for each gene with a count, so that `flush` skips the others quickly
};

/// A cell's counts spread more than Poisson's because each of its genes has a noise factor, uniform on [0, 2], which
/// spreads them as a negative binomial of dispersion 3 does. So that no factor need be stored, molecules are drawn at
/// this many times their mean rate and then thinned.
inline constexpr double highest_noise = 2;

/// A molecule before thinning. `lot` and `noise` are uniform on one range, and it is kept if `lot` is the lower.
struct Candidate {
    std::uint32_t gene;
    std::uint32_t lot;    ///< drawn for this molecule
    std::uint32_t noise;  ///< the same for all of this gene's molecules in the cell
};

/// `cell_key` is a random number that stays the same throughout a cell.
inline Candidate draw_candidate(const Picker& genes, std::uint64_t cell_key, Random& random) {
    const std::uint64_t bits = random.bits();
    const std::uint32_t gene = genes.pick(bits);
    return {.gene = gene,
            .lot = static_cast<std::uint32_t>(bits >> Picker::spent_bits),
            .noise = static_cast<std::uint32_t>(scramble(cell_key + gene) >> Picker::spent_bits)};
}

}  // namespace limpid::simulate::detail
