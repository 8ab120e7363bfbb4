#pragma once

// Settles labels and doublets before any load is estimated: either kind of stray would put foreign genes into a type.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/sweep/labels/classifier.hpp>

namespace limpid::sweep {

template <class T>
struct Labelling {
    std::vector<CellFit> fits;
    std::vector<std::uint32_t> singlets;  ///< each cell's type, or no_type if it has a guest
    TypeTotals totals;                    ///< of the singlets
    Classifier<T> classifier;             ///< the one that gave `fits`
};

/// A cluster of doublets is small, about as deep as two others together, and lies on the line between them. On square
/// roots of profiles, that line is the arc along which the Hellinger distances add up.
template <class T>
bool is_doublet_cluster(const TypeTotals& totals, const Classifier<T>& classifier, std::size_t c) {
    const auto profiles = classifier.profiles();
    std::size_t first = 0, second = 0;
    double least = 1.25;
    for (std::size_t k = 0; k < totals.n_types(); ++k) {
        for (std::size_t l = 0; l < k; ++l) {
            if (k == c || l == c || totals.cells[c] > 0.5 * std::min(totals.cells[k], totals.cells[l]) + 20 ||
                !classifier.distinct(k, l) || totals.depth(c) < 0.65 * (totals.depth(k) + totals.depth(l)))
                continue;
            const double detour = (classifier.distance(c, k) + classifier.distance(c, l)) / classifier.distance(k, l);
            if (detour < least) least = detour, first = k, second = l;
        }
    }
    if (first == second) return false;
    const std::vector<T> counts(view(totals.observed)[c], view(totals.observed)[c] + profiles.cols);
    const Blend blend = fit_blend<T>(counts.data(), counts.size(), totals.molecules[c],
                                     {profiles[first], profiles[second], profiles[second]}, {0.5, 0.5, 0});
    double unexplained = 0;
    for (std::size_t g = 0; g < counts.size(); ++g) {
        const double expected =
            totals.molecules[c] * (blend.weights[0] * profiles[first][g] + blend.weights[1] * profiles[second][g]);
        if (counts[g] > 3 * expected + 10) unexplained += counts[g] - expected;
    }
    return std::min(blend.weights[0], blend.weights[1]) > 0.2 && unexplained < 0.015 * totals.molecules[c];
}

/// `labels` may hold no_type. With `dissolve`, clusters of doublets or of a few cells lose their cells.
template <class T, SparseCounts Counts>
Labelling<T> refine_labels(const Counts& counts, std::span<const std::uint32_t> labels, std::size_t n_types,
                           bool dissolve, const std::vector<double>& ambient, const std::vector<double>& pooled) {
    constexpr int most_rounds = 4;
    const std::size_t n = counts.n_cells();
    Labelling<T> result{std::vector<CellFit>(n), {labels.begin(), labels.end()}, type_totals(counts, labels, n_types)};
    for (int round = 0; round < most_rounds; ++round) {
        result.classifier = {result.totals, ambient, pooled};
        std::vector<char> dissolved(n_types);
        const double fewest = std::min(5.0, *std::max_element(result.totals.cells.begin(), result.totals.cells.end()));
        detail::for_tasks(dissolve ? n_types : 0, [&](std::size_t c) {
            dissolved[c] = result.totals.cells[c] > 0 &&
                           (result.totals.cells[c] < fewest || is_doublet_cluster(result.totals, result.classifier, c));
        });
        if (std::count(dissolved.begin(), dissolved.end(), 1) > 0) {
            for (std::size_t c = 0; c < n_types; ++c) result.totals.cells[c] *= 1 - dissolved[c];
            result.classifier = {result.totals, ambient, pooled};
        }
        const double moved = detail::sum_blocks(n, 64, [&](std::size_t first, std::size_t last) {
            typename Classifier<T>::Scratch scratch;
            double count = 0;
            visit_cells(counts, first, last, [&](std::size_t i, const auto& genes, const auto& values) {
                const CellFit& fit = result.fits[i] =
                    result.classifier.classify(scratch.read(genes, values), labels[i], scratch);
                const std::uint32_t now = fit.guest == no_type ? fit.type : no_type,
                                    before = std::exchange(result.singlets[i], now);
                count +=
                    before != now && (before == no_type || now == no_type || result.classifier.distinct(before, now));
            });
            return count;
        });
        if (moved > 0 || round == 0) result.totals = type_totals(counts, result.singlets, n_types);
        if (moved <= 0.002 * static_cast<double>(n)) break;
    }
    return result;
}

}  // namespace limpid::sweep
