#pragma once

// Drawing a barcode molecule by molecule, at a cost that does not depend on the number of genes.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>

namespace limpid::simulate {

/// Picks genes in proportion to their weights in constant time (Walker's alias method).
class GenePicker {
public:
    GenePicker() = default;
    explicit GenePicker(std::vector<double> weights)
        : total_(std::accumulate(weights.begin(), weights.end(), 0.0)), slots_(weights.size()) {
        std::vector<std::uint32_t> light, heavy;
        for (std::uint32_t gene = 0; gene < weights.size(); ++gene) {
            weights[gene] *= static_cast<double>(weights.size()) / total_;
            (weights[gene] < 1 ? light : heavy).push_back(gene);
            slots_[gene] = {0, gene};
        }
        while (!light.empty() && !heavy.empty()) {
            const std::uint32_t gene = light.back(), donor = heavy.back();
            light.pop_back();
            slots_[gene] = {static_cast<std::uint32_t>(weights[gene] * 0x1p32), donor};
            weights[donor] = (weights[donor] + weights[gene]) - 1;
            if (weights[donor] < 1) {
                heavy.pop_back();
                light.push_back(donor);
            }
        }
    }

    double total_weight() const { return total_; }

    /// Spends the low 40 of these random bits.
    std::uint32_t pick(std::uint64_t bits) const {
        const std::uint64_t scaled = (bits & ((1ULL << 40) - 1)) * slots_.size();
        const auto gene = static_cast<std::uint32_t>(scaled >> 40);
        const Slot slot = slots_[gene];
        // A mask, since a branch here is mispredicted half of the time.
        const std::uint32_t stay = -static_cast<std::uint32_t>(static_cast<std::uint32_t>(scaled >> 8) < slot.cut);
        return (gene & stay) | (slot.alias & ~stay);
    }

private:
    struct Slot {
        std::uint32_t cut, alias;
    };
    double total_ = 0;
    std::vector<Slot> slots_;
};

/// Counts one barcode's molecules and hands them over sorted by gene.
class MoleculeTally {
public:
    explicit MoleculeTally(std::size_t n_genes) : counts_(n_genes), seen_(detail::ceil_div(n_genes, 64)) {}

    void add(std::uint32_t gene, bool kept = true) {
        counts_[gene] += static_cast<std::uint32_t>(kept);
        seen_[gene / 64] |= static_cast<std::uint64_t>(kept) << (gene % 64);
    }

    /// Appends the barcode to `out` and starts the next.
    void flush(Csr<>& out) {
        for (std::size_t word = 0; word < seen_.size(); ++word) {
            for (std::uint64_t left = std::exchange(seen_[word], 0); left != 0; left &= left - 1) {
                const std::size_t gene = 64 * word + std::countr_zero(left);
                out.push(gene, static_cast<float>(std::exchange(counts_[gene], 0)));
            }
        }
        out.end_cell();
    }

private:
    std::vector<std::uint32_t> counts_;
    std::vector<std::uint64_t> seen_;
};

}  // namespace limpid::simulate
