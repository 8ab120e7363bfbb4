#pragma once

// A sample that `sweep` has fitted, with names for its genes and types.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/study/detail/annotations.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::study::detail {

using SweepResults = sweep::Results<float>;

struct Swept {
    Features genes;                               ///< those that were fitted, with the counts of every barcode
    std::shared_ptr<const SweepResults> results;  ///< shared with the cleaned counts, which are lazy
    io::Strings type_names;                       ///< of the mixture's types
    std::vector<std::uint32_t> labels;            ///< of each cell: the type that it was given, else the one found
};

/// Of the indices below n, the `count` whose `score` is highest, best first. Only scores above 0 count.
template <class Score>
std::vector<std::uint32_t> best_of(std::size_t n, std::size_t count, const Score& score) {
    std::vector<std::pair<double, std::uint32_t>> ranked(n);  // negated, so that a tie goes to the lower index
    for (std::uint32_t i = 0; i < n; ++i) ranked[i] = {-score(i), i};
    const auto end = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(count, n));
    std::partial_sort(ranked.begin(), end, ranked.end());
    std::vector<std::uint32_t> best;
    for (auto item = ranked.begin(); item != end && item->first < 0; ++item) best.push_back(item->second);
    return best;
}

/// The type that the fit used for each cell.
inline std::vector<std::uint32_t> fitted_types(const SweepResults& results) {
    std::vector<std::uint32_t> types;
    types.reserve(results.fits.size());
    for (const sweep::CellFit& fit : results.fits) types.push_back(fit.type);
    return types;
}

/// "type 1" is the largest.
inline io::Strings names_by_size(const SweepResults& results) {
    const std::size_t n_types = results.mixture.n_types();
    const auto sizes = label_sizes(fitted_types(results), n_types);
    const auto size_above_zero = [&](std::size_t k) { return static_cast<double>(sizes[k] + 1); };
    io::Strings names;
    for (const auto rank : columns_of(best_of(n_types, n_types, size_above_zero), n_types)) {
        names.push_back(fmt::format("type {}", rank + 1));
    }
    return names;
}

/// Fits a sample. `label_names` are those of `known.labels`, and name the types unless no cell has a label.
inline Swept fit_sample(Features genes, const sweep::Known& known, const io::Strings& label_names,
                        const sweep::Options& options) {
    const auto results = std::make_shared<const SweepResults>(sweep::fit(genes.counts, known, options));
    std::vector<std::uint32_t> labels = fitted_types(*results);
    bool any_given = false;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        const std::uint32_t given = known.labels.empty() ? sweep::no_type : known.labels[results->calls.cells[i]];
        if (given == sweep::no_type) continue;
        labels[i] = given;
        any_given = true;
    }
    return {.genes = std::move(genes),
            .results = results,
            .type_names = any_given ? label_names : names_by_size(*results),
            .labels = std::move(labels)};
}

}  // namespace limpid::study::detail
