#pragma once

// The losses that compare the twins (twins.hpp) of a minibatch, by the cosines of their HVG embeddings:
// - The twin loss. Each twin must pick out the other, chiefly among the cells of its own family of batches. Neither
//   noise, depth nor the batch is much help with that, so the encoder learns to ignore them.
// - The mixing loss. A twin's neighbours must come from the other families, and from the other levels of each factor,
//   in at least the shares that the cells of its states do. So the encoder drops what offsets cannot remove, and is
//   never asked to mix what the states keep apart.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/correct/results.hpp>
#include <limpid/nn/cosines.hpp>
#include <limpid/nn/pair_losses.hpp>

namespace limpid::cardec::detail {

/// Each is a mean over the cells.
struct TwinLossValues {
    double twin = 0;
    double mixing = 0;
};

struct TwinWeights {
    double twin = 0;
    double mixing = 0;
};

/// What the correction found of the training cells. It borrows all.
template <class T>
struct CellStates {
    CsrView<T> members;  ///< cells x pairs
    std::span<const std::uint32_t> batch;
    std::span<const std::uint32_t> families;              ///< of each batch
    std::span<const std::vector<std::uint32_t>> factors;  ///< the caller's, with a level for each batch
    std::span<const double> trust;                        ///< of each batch
    std::vector<double> state_sizes;                      ///< in cells

    static CellStates of(const correct::Correction<T>& correction, std::span<const std::uint32_t> batch) {
        return {.members = correction.offsets.members().view(),
                .batch = batch,
                .families = correction.families,
                .factors = correction.factors,
                .trust = correction.trust,
                .state_sizes = vector_of(xt::sum(correction.offsets.mass(), {0}))};
    }

    /// Which of the batches' `levels` each of the `cells` has, numbered among those that they have.
    std::vector<std::uint32_t> groups_of(std::span<const std::uint32_t> cells,
                                         std::span<const std::uint32_t> levels) const {
        std::vector<std::uint32_t> numbers(levels.size(), no_label);
        std::vector<std::uint32_t> own;
        std::uint32_t count = 0;
        for (const auto cell : cells) {
            std::uint32_t& number = numbers[levels[batch[cell]]];
            if (number == no_label) {
                number = count;
                ++count;
            }
            own.push_back(number);
        }
        return own;
    }

    /// Cells x cells: the chance that a cell drawn from one's states is the other. One of another family counts as far
    /// as both batches are trusted.
    Matrix<T> affinities(std::span<const std::uint32_t> cells) const {
        auto r = zeros<T>(cells.size(), state_sizes.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const auto pairs = members.genes(cells[i]);
            for (std::size_t j = 0; j < pairs.size(); ++j) {
                const std::size_t state = pairs[j] % state_sizes.size();
                r(i, state) = members.counts(cells[i])[j] / static_cast<T>(std::sqrt(state_sizes[state]));
            }
        }
        Matrix<T> affinity = multiply<T>(Product::abt, r, r);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const std::uint32_t own = batch[cells[i]];
            for (std::size_t j = 0; j < cells.size(); ++j) {
                const std::uint32_t other = batch[cells[j]];
                if (families[own] != families[other]) affinity(i, j) *= static_cast<T>(trust[own] * trust[other]);
            }
            affinity(i, i) = 0;
        }
        return affinity;
    }
};

/// Cells x groups: each group's share of a cell's `affinities`. A cell that is alone in its states wants nothing.
template <class T>
Matrix<T> wanted_shares(const Matrix<T>& affinities, const std::vector<std::uint32_t>& group) {
    constexpr T least_total = 1e-6;
    auto shares = zeros<T>(group.size(), count_labels(group));
    for (std::size_t i = 0; i < group.size(); ++i) {
        const T scale = 1 / (static_cast<T>(sum_of(view(affinities)[i], group.size())) + least_total);
        for (std::size_t j = 0; j < group.size(); ++j) shares(i, group[j]) += scale * affinities(i, j);
    }
    return shares;
}

template <class T>
class TwinLosses {
public:
    TwinLosses(CellStates<T> states, TwinWeights weights) : states_(std::move(states)), weights_(weights) {}

    /// `embedding` has a row for each of the `cells`, and then one for each of their twins. The gradient of the
    /// weighted losses is added to `d_embedding`.
    TwinLossValues backward(std::span<const std::uint32_t> cells, In<T> embedding, View<T> d_embedding) const {
        const std::size_t n = cells.size();
        const std::vector<std::uint32_t> family = states_.groups_of(cells, states_.families);
        const nn::Cosines<T> cosines(embedding.row_range(0, n), embedding.row_range(n, 2 * n));
        auto d_cosines = zeros<T>(n, n);
        // The twins are drawn alike, so it is enough that the first ones look among the second.
        const TwinLossValues values{twin_loss(cosines.values(), family, d_cosines),
                                    mixing_loss(cosines.values(), cells, family, d_cosines)};
        cosines.backward(d_cosines, d_embedding.row_range(0, n), d_embedding.row_range(n, 2 * n));
        return values;
    }

private:
    double twin_loss(In<T> cosines, const std::vector<std::uint32_t>& family, View<T> d_cosines) const {
        constexpr double twin_temperature = 0.25;  // a lower one spreads tight clusters
        constexpr double outsider_weight = 0.2;    // not 0, since among many families a cell may be alone in its own
        const double per_cell = 1 / static_cast<double>(cosines.rows);
        const nn::Pairs<T> pairs{cosines, family, twin_temperature};
        return per_cell * nn::twin_loss<T>(pairs, outsider_weight, per_cell * weights_.twin, d_cosines);
    }

    /// The mean over the families and the factors, of those that part these cells.
    double mixing_loss(In<T> cosines, std::span<const std::uint32_t> cells, const std::vector<std::uint32_t>& family,
                       View<T> d_cosines) const {
        constexpr double mixing_temperature = 0.09;  // so that a twin's neighbours are few, and of its own type
        std::vector<std::vector<std::uint32_t>> groupings{family};
        for (const auto& levels : states_.factors) groupings.push_back(states_.groups_of(cells, levels));
        std::erase_if(groupings, [](const auto& group) { return count_labels(group) == 1; });
        if (weights_.mixing == 0 || groupings.empty()) return 0;

        const Matrix<T> affinities = states_.affinities(cells);
        const double share = 1 / static_cast<double>(cells.size() * groupings.size());
        double loss = 0;
        for (const auto& group : groupings) {
            const nn::Pairs<T> pairs{cosines, group, mixing_temperature};
            loss += nn::mixing_loss<T>(pairs, wanted_shares(affinities, group), share * weights_.mixing, d_cosines);
        }
        return share * loss;
    }

    CellStates<T> states_;
    TwinWeights weights_;
};

}  // namespace limpid::cardec::detail
