#pragma once

// How far the cells' true rates lie from their means, by the method of moments. With a technical factor t, a count x of
// mean e has
//   E[(x - e)^2 - x] = burst t e + spread e^2.
// Faint cells tell of the first term and bright ones of the second, so the equation is summed under two weights.

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include <limpid/core/matrix.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/tiles.hpp>

namespace limpid::cardec::detail {

/// The sums of some genes. Tiles may be added from several threads at once.
template <class T>
class RateMoments {
public:
    explicit RateMoments(std::size_t genes) : faint_(genes), bright_(genes) {}

    /// One cell's counts of a tile of genes, their means and their technical factors.
    void add(nn::Tile tile, const T* counts, const T* means, const T* technical) {
        // The means at which the two weights turn. They trade the noise of one term against that of the other.
        constexpr T faint_mean = 0.3;
        constexpr T bright_mean = 3;
        const auto faint = [](T mean) {
            const T fading = faint_mean / (faint_mean + mean);
            return fading * fading;
        };
        const auto bright = [](T mean) {
            const T fading = bright_mean / (bright_mean + mean);
            return mean * fading * fading * fading;
        };
        faint_.add(tile, counts, means, technical, faint);
        bright_.add(tile, counts, means, technical, bright);
    }

    /// Sets each gene's two terms, relative to the noise of its counts. They are drawn towards those of all the genes
    /// together.
    void solve(std::span<T> burst, std::span<T> spread) const {
        // In the units of each sum. They trade a faint gene's noise against what sets it apart.
        constexpr double burst_prior = 200;
        constexpr double spread_prior = 10;
        // In reads, a molecule is counted many times over, and such bursts are noise that tells nothing of the cell.
        // Those of molecules stay below this, over all the genes.
        constexpr double most_burst = 0.1;
        const Terms pooled = solved(faint_.of_all(), bright_.of_all());
        const double noise = std::max(pooled.burst - most_burst, 0.0);
        for (std::size_t j = 0; j < burst.size(); ++j) {
            Equation faint = faint_.of_gene(j);
            faint.excess += burst_prior * pooled.burst;
            faint.bursts += burst_prior;
            Equation bright = bright_.of_gene(j);
            bright.excess += spread_prior * pooled.spread;
            bright.squares += spread_prior;
            const Terms own = solved(faint, bright);
            burst[j] = static_cast<T>(std::max(own.burst - noise, 0.0) / (1 + noise));
            spread[j] = static_cast<T>(own.spread / (1 + noise));
        }
    }

private:
    /// excess = burst * bursts + spread * squares
    struct Equation {
        double excess;
        double bursts;
        double squares;
    };

    struct Terms {
        double burst = 0;
        double spread = 0;
    };

    /// Those of each gene under one weight.
    struct Sums {
        std::vector<T> excess;
        std::vector<T> bursts;
        std::vector<T> squares;

        explicit Sums(std::size_t genes) : excess(genes), bursts(genes), squares(genes) {}

        template <class Weight>
        void add(nn::Tile tile, const T* __restrict counts, const T* __restrict means, const T* __restrict technical,
                 const Weight& weight_of) {
            for (std::size_t j = 0; j < tile.width(); ++j) {
                const T weight = weight_of(means[j]);
                const T gap = counts[j] - means[j];
                excess[tile.first + j] += weight * (gap * gap - counts[j]);
                bursts[tile.first + j] += weight * means[j] * technical[j];
                squares[tile.first + j] += weight * means[j] * means[j];
            }
        }

        Equation of_gene(std::size_t j) const { return {excess[j], bursts[j], squares[j]}; }

        Equation of_all() const {
            const std::size_t n = excess.size();
            return {sum_of(excess.data(), n), sum_of(bursts.data(), n), sum_of(squares.data(), n)};
        }
    };

    /// Each term from its own equation in turn, since neither may be negative.
    static Terms solved(const Equation& faint, const Equation& bright) {
        constexpr int rounds = 10;     // each leaves a fraction of the last one's error
        constexpr double tiny = 1e-9;  // the sums of no counts are 0
        Terms terms;
        for (int round = 0; round < rounds; ++round) {
            terms.burst = std::max(faint.excess - terms.spread * faint.squares, 0.0) / (faint.bursts + tiny);
            terms.spread = std::max(bright.excess - terms.burst * bright.bursts, 0.0) / (bright.squares + tiny);
        }
        return terms;
    }

    Sums faint_;
    Sums bright_;
};

}  // namespace limpid::cardec::detail
