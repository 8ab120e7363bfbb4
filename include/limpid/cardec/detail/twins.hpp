#pragma once

// A cell's twins: its molecules dealt at random into two halves, each of which is then thinned by a random factor. They
// share the cell's biology, and neither its sampling noise nor its depth.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/random.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec::detail {

/// A twin keeps a half, a quarter or an eighth of the molecules. The range trades how far depth drops out against
/// noise.
inline constexpr std::size_t most_halvings = 3;

/// Something of each twin.
template <class Value>
struct OfTwins {
    Value first;
    Value second;
};

/// The share of the molecules that is left after so many halvings.
inline double share_after(std::size_t halvings) { return 1 / static_cast<double>(std::uint64_t{1} << halvings); }

/// So many molecules that each twin's are nearly normal.
inline OfTwins<double> deal_many(double count, OfTwins<std::size_t> halvings, Random& random) {
    const auto binomial = [&](double n, double p) {
        return std::clamp(n * p + std::sqrt(n * p * (1 - p)) * random.normal(), 0.0, n);
    };
    const double first_share = share_after(halvings.first);
    const double first = binomial(count, first_share);
    return {first, binomial(count - first, share_after(halvings.second) / (1 - first_share))};
}

/// The molecules of one gene that each twin gets. A fraction of a molecule is the chance of one more.
inline OfTwins<double> deal(double count, OfTwins<std::size_t> halvings, Random& random) {
    constexpr double most_bits = 62;  // each molecule is a bit of one word
    if (count > most_bits) return deal_many(count, halvings, random);
    const auto whole = static_cast<unsigned>(count + random.uniform());
    const std::uint64_t molecules = (std::uint64_t{1} << whole) - 1;
    std::uint64_t first = molecules & random.bits();
    std::uint64_t second = molecules & ~first;
    for (std::size_t done = 1; done < std::max(halvings.first, halvings.second); ++done) {
        const std::uint64_t kept = random.bits();  // serves both, whose molecules differ
        if (done < halvings.first) first &= kept;
        if (done < halvings.second) second &= kept;
    }
    return {static_cast<double>(std::popcount(first)), static_cast<double>(std::popcount(second))};
}

/// What one branch's twins are drawn from. It borrows all.
template <class T>
struct TwinSource {
    CsrView<T> values;  ///< the cells, scaled; their counts are recovered from these
    const GeneScaling<T>* scaling = nullptr;
    std::span<const std::uint32_t> batch;
    std::span<const double> size_factors;

    /// Sets `twins` to scaled values: a row for each of the `cells`, and then another for each. A cell's twins have
    /// the same depths in every branch, and molecules that depend on the `seed` and on that `branch`.
    void draw(std::span<const std::uint32_t> cells, std::uint64_t seed, std::size_t branch, Csr<T>& twins) const {
        constexpr std::size_t cells_per_task = 16;  // each has hundreds of draws
        const std::size_t n = cells.size();
        twins.width = values.n_genes();
        twins.offsets.assign(2 * n + 1, 0);
        for (std::size_t row = 0; row < 2 * n; ++row) twins.offsets[row + 1] = values.genes(cells[row % n]).size();
        twins.allocate_from_lengths();
        for_blocks(n, cells_per_task, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                Random depths(seed, cells[i]);
                const OfTwins<std::size_t> halvings{1 + depths.below(most_halvings), 1 + depths.below(most_halvings)};
                draw_cell(cells[i], halvings, Random(seed, cells[i], branch), {twins.offsets[i], twins.offsets[n + i]},
                          twins);
            }
        });
    }

private:
    /// `starts` are where the two rows begin in `twins`.
    void draw_cell(std::size_t cell, OfTwins<std::size_t> halvings, Random random, OfTwins<std::uint64_t> starts,
                   Csr<T>& twins) const {
        const auto genes = values.genes(cell);
        T* first = twins.values.data() + starts.first;
        T* second = twins.values.data() + starts.second;
        std::ranges::copy(values.counts(cell), first);
        scaling->to_counts(batch[cell], genes, first);

        const double size = size_factors[cell];
        const double first_scale = 1 / (size * share_after(halvings.first));
        const double second_scale = 1 / (size * share_after(halvings.second));
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const OfTwins<double> counts = deal(size * first[j], halvings, random);
            first[j] = static_cast<T>(first_scale * counts.first);
            second[j] = static_cast<T>(second_scale * counts.second);
        }
        for (const std::uint64_t start : {starts.first, starts.second}) {
            std::ranges::copy(genes, twins.indices.data() + start);
            scaling->from_counts(batch[cell], genes, twins.values.data() + start);
        }
    }
};

}  // namespace limpid::cardec::detail
