#pragma once

// A caller's cells without a copy: some of them in any order, and one of them as the arrays that kernels take.

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <limpid/core/buffer.hpp>
#include <limpid/core/counts.hpp>

namespace limpid {

/// Some cells of a matrix, in any order. It models SparseCounts, and borrows the matrix, which should be in memory.
template <SparseCounts Counts>
class ChosenCells {
public:
    /// A block of the matrix for each cell.
    struct Block {
        std::vector<decltype(std::declval<const Counts&>().block(0, 0))> cells;

        decltype(auto) genes(std::size_t i) const { return cells[i].genes(0); }
        decltype(auto) counts(std::size_t i) const { return cells[i].counts(0); }
    };

    ChosenCells(const Counts& counts, std::vector<std::uint32_t> cells) : counts_(counts), cells_(std::move(cells)) {}

    std::size_t n_cells() const { return cells_.size(); }
    std::size_t n_genes() const { return counts_.n_genes(); }

    Block block(std::size_t first, std::size_t last) const {
        Block lent;
        lent.cells.reserve(last - first);
        for (std::size_t i = first; i < last; ++i) {
            lent.cells.push_back(counts_.block(cells_[i], std::size_t{cells_[i]} + 1));
        }
        return lent;
    }

private:
    const Counts& counts_;
    std::vector<std::uint32_t> cells_;
};

/// One cell as the arrays that kernels take.
template <class T>
struct CellArrays {
    const std::uint32_t* genes;
    const T* counts;
    std::size_t size;  ///< of both
};

/// Makes CellArrays: it lends a cell's own arrays where their types allow, and otherwise converts them.
template <class T>
class CellReader {
public:
    /// The result holds until the next call.
    template <class Genes, class Values>
    CellArrays<T> operator()(const Genes& genes, const Values& values) {
        return {lend(genes, genes_), lend(values, values_), static_cast<std::size_t>(genes.size())};
    }

private:
    template <class Range, class To>
    static const To* lend(const Range& range, Buffer<To>& scratch) {
        using From = std::remove_cvref_t<decltype(range[0])>;
        constexpr bool only_sign_differs = std::is_same_v<From, std::int32_t> && std::is_same_v<To, std::uint32_t>;
        constexpr bool same_bits = std::is_same_v<From, To> || only_sign_differs;
        if constexpr (same_bits && std::is_convertible_v<const Range&, std::span<const From>>) {
            return reinterpret_cast<const To*>(std::span<const From>(range).data());
        } else {
            scratch.resize(range.size());
            for (std::size_t j = 0; j < scratch.size(); ++j) scratch[j] = static_cast<To>(range[j]);
            return scratch.data();
        }
    }

    Buffer<std::uint32_t> genes_;
    Buffer<T> values_;
};

}  // namespace limpid
