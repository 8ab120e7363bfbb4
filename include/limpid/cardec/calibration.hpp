#pragma once

// What holds denoised counts to the data, beyond the count models' means. For a cell and a gene,
//   level    = the count model's mean * the factor of the cell's states in its condition * what is kept of its batch,
//   expected = level * the technical factor of its batch.
// The cell's true rate varies about the level, with a variance of  level * (burst + spread * level),  and its denoised
// count is the mean of that Gamma distribution given its own count. docs/integration.md has the reasons.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

/// Soft groups of like cells in the HVG embedding, each of which has a row of factors in each condition.
template <class T>
struct CountStates {
    Matrix<T> centres;           ///< states x dimensions
    double softness = 1;         ///< the squared distance over which a state's weight falls by a factor of e
    std::size_t conditions = 1;  ///< those that the model was fitted on

    /// A cell's rows, and its shares in them.
    struct Blend {
        std::vector<std::uint32_t> rows;
        std::vector<T> shares;
    };

    std::size_t size() const { return n_rows(centres); }

    /// Several conditions are followed by their average, which stands for any other.
    std::size_t rows() const { return size() * (conditions > 1 ? conditions + 1 : 1); }

    /// That of a condition's first state.
    std::size_t first_row(std::uint32_t condition) const {
        return conditions > 1 ? size() * std::min<std::size_t>(condition, conditions) : 0;
    }

    /// Sets `blend`, whose memory is reused from cell to cell.
    void place(const T* embedding, std::uint32_t condition, Blend& blend) const {
        constexpr T least_share = 0.02;  // of the largest; trades a smooth blend against the rows that a cell reads
        blend.shares.resize(size());
        for (std::size_t k = 0; k < size(); ++k) {
            blend.shares[k] = -detail::squared_distance(embedding, view(centres)[k], n_cols(centres)) / T(softness);
        }
        detail::trimmed_softmax(blend.shares.data(), size(), least_share);
        blend.rows.clear();
        for (std::size_t k = 0; k < size(); ++k) {
            if (!(blend.shares[k] > 0)) continue;
            blend.shares[blend.rows.size()] = blend.shares[k];
            blend.rows.push_back(static_cast<std::uint32_t>(first_row(condition) + k));
        }
        blend.shares.resize(blend.rows.size());
    }
};

/// Its genes are the model's HVGs and then its LVGs. An empty one changes nothing.
template <class T>
struct Calibration {
    CountStates<T> states;
    Matrix<T> state_factors;  ///< the states' rows x genes
    /// Batches x genes: what decoding takes out. It is 0 where some of the batch's cells did not measure the gene.
    Matrix<T> technical;
    Matrix<T> kept;         ///< batches x genes: 1, but for the few genes that are off, or on, in that batch alone
    std::vector<T> burst;   ///< of each gene; empty if the cells' own counts take no part
    std::vector<T> spread;  ///< likewise

    bool empty() const { return states.size() == 0; }
};

}  // namespace limpid::cardec
