#pragma once

// One library that `sweep` has fitted, with names for its types and the quality of its cells.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/quality/quality.hpp>
#include <limpid/study/detail/known.hpp>
#include <limpid/sweep/sweep.hpp>

namespace limpid::study::detail {

using SweepResults = sweep::Results<float>;

struct Swept {
    SweepResults results;
    io::Strings type_names;             ///< of the mixture's types
    bool types_given = false;           ///< whether those names are the user's
    std::vector<std::uint32_t> labels;  ///< of each cell: the type that it was given, else the one found
    quality::Results quality;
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

/// The type under which each cell is shown: the parts of a given label count as its first.
inline std::vector<std::uint32_t> shown_types(const SweepResults& results) {
    const std::vector<std::uint32_t>& labels = results.type_labels;
    if (labels.empty()) return fitted_types(results);
    std::vector<std::uint32_t> first_part(labels.size());
    for (std::size_t k = 0; k < labels.size(); ++k) {
        first_part[k] = std::ranges::find(labels, labels[k]) - labels.begin();
    }
    return take(first_part, fitted_types(results));
}

/// The given name of each type.
inline io::Strings names_by_label(const SweepResults& results, const io::Strings& label_names) {
    io::Strings names;
    for (const auto label : results.type_labels) {
        names.push_back(label == sweep::no_type ? std::string_view("unlabelled") : label_names[label]);
    }
    return names;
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

/// Fits one library and judges its cells. The given labels name the types unless no cell has one.
inline Swept fit_library(const AnyCounts& counts, const Given& given, const sweep::Options& options) {
    Swept swept{.results = sweep::fit(counts, given.known(), options)};
    const sweep::Cells& cells = swept.results.calls.cells;
    swept.labels = fitted_types(swept.results);
    notify(options.progress, {"judging quality"});
    swept.quality =
        quality::assess(select_cells(counts, cells), {.groups = swept.labels, .mitochondrial = given.mitochondrial});
    for (std::size_t i = 0; i < cells.size() && !given.labels.labels.empty(); ++i) {
        const std::uint32_t label = given.labels.labels[cells[i]];
        if (label == no_label) continue;
        swept.labels[i] = label;
        swept.types_given = true;
    }
    swept.type_names =
        swept.types_given ? names_by_label(swept.results, given.labels.names) : names_by_size(swept.results);
    return swept;
}

}  // namespace limpid::study::detail
