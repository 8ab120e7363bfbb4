#pragma once

// The figures by which a cleaned sample is judged, small enough to store with it at any size.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/preprocess/sample.hpp>
#include <limpid/preprocess/scaling.hpp>
#include <limpid/sweep/results.hpp>

namespace limpid::pipeline::detail {

/// The `count` places of highest `score`, best first.
template <class Score>
std::vector<std::uint32_t> best_of(std::size_t n, std::size_t count, const Score& score) {
    std::vector<std::pair<double, std::uint32_t>> scored(n);
    for (std::uint32_t i = 0; i < n; ++i) scored[i] = {-score(i), i};
    std::partial_sort(scored.begin(), scored.begin() + static_cast<std::ptrdiff_t>(count = std::min(count, n)),
                      scored.end());
    std::vector<std::uint32_t> best;
    for (std::size_t i = 0; i < count && scored[i].first < 0; ++i) best.push_back(scored[i].second);
    return best;
}

inline Json rank_curve_of(const sweep::Results<float>& results) {
    const std::vector<double> of_cells(results.raw_totals.begin(), results.raw_totals.end());
    const sweep::RankCurve &all = results.rank_curve, cells(of_cells);
    Json points = Json::array();  // rank, total, share of the barcodes there that are cells
    for (std::size_t step = all.steps(); step-- > 0;) {
        const double here = all.rank_at(step) - all.rank_at(step + 1);
        if (here > 0)
            points.push_back({all.rank_at(step), rounded(all.total_at(step)),
                              rounded((cells.rank_at(step) - cells.rank_at(step + 1)) / here)});
    }
    return points;
}

/// For the two best markers of each of the largest types: the share of each type's cells that have the gene, and its
/// mean count, before and after.
inline Json marker_dots(const AnyCounts& counts, const sweep::Results<float>& results,
                        const std::vector<std::uint32_t>& shown, const io::Strings& genes) {
    const auto profiles = view(results.mixture.profiles);
    std::vector<std::uint32_t> markers;
    for (const auto k : shown) {
        const auto score = [&](std::uint32_t g) {
            double elsewhere = 0;
            for (const auto l : shown) elsewhere += l == k ? 0 : profiles[l][g] / static_cast<double>(shown.size() - 1);
            return std::sqrt(std::min<double>(profiles[k][g], 2e-3)) *
                   std::min(std::log((profiles[k][g] + 2e-5) / (1.3 * elsewhere + 2e-5)), 3.0);
        };
        for (const auto g : best_of(profiles.cols, 2, score)) {
            if (std::count(markers.begin(), markers.end(), g) == 0) markers.push_back(g);
        }
    }
    const auto columns = columns_of(markers, profiles.cols);
    Json dots{{"genes", Json::array()}, {"types", shown}};
    for (const auto g : markers) dots["genes"].push_back(genes[g]);
    std::vector<Json> rows(shown.size());
    for_tasks(shown.size(), [&](std::size_t row) {
        auto members = indices_where(results.fits.size(), [&](std::uint32_t i) {
            return results.fits[i].type == shown[row] && results.fits[i].guest == sweep::no_type;
        });
        const auto sample = Random(default_seed).sample(members.size(), 150);
        const auto chosen = take(members, sample), barcodes = take(results.calls.cells, chosen);
        sweep::Cleaner<float> clean(results.mixture, results.cleaning);
        std::vector<std::array<double, 4>> sums(markers.size());
        visit_chosen(counts, barcodes, [&](std::size_t i, const auto& indices, const auto& values) {
            const auto kept = clean({indices.data(), values.data(), indices.size()}, results.fits[chosen[i]],
                                    results.keys[chosen[i]]);
            for (std::size_t j = 0; j < indices.size(); ++j) {
                if (columns[indices[j]] == no_column) continue;
                auto& sum = sums[columns[indices[j]]];
                sum[0] += std::min(values[j], 1.F), sum[1] += values[j], sum[2] += std::min(kept[j], 1.F),
                    sum[3] += kept[j];
            }
        });
        for (auto& sum : sums)
            std::transform(sum.begin(), sum.end(), sum.begin(),
                           [&](double x) { return rounded(x / std::max<double>(chosen.size(), 1)); });
        rows[row] = sums;
    });
    dots["values"] = rows;
    return dots;
}

/// `counts` and `genes` are those that were fitted; `places` is null or has a row for each cell.
inline void summarise_sweep(Json& summary, const AnyCounts& counts, const sweep::Results<float>& results,
                            const io::Strings& genes, const io::Strings& types, const io::Column* places) {
    const std::size_t n = results.fits.size();
    std::vector<std::vector<double>> by_type(results.mixture.n_types());
    std::vector<double> removed(n), histogram(50);
    for (std::size_t i = 0; i < n; ++i) {
        removed[i] = results.raw_totals[i] > 0 ? 1 - results.totals[i] / results.raw_totals[i] : 0;
        by_type[results.fits[i].type].push_back(removed[i]);
        ++histogram[std::clamp(static_cast<int>(50 * removed[i]), 0, 49)];
    }
    const double all_removed = sum_of(results.removed.data(), genes.size());
    summary.update({{"barcodes", counts.n_cells()},
                    {"cells", n},
                    {"cells_below_knee", results.calls.rescued},
                    {"knee", rounded(results.calls.knee)},
                    {"doublets",
                     std::count_if(results.fits.begin(), results.fits.end(), std::mem_fn(&sweep::CellFit::is_doublet))},
                    {"median_counts", median(results.totals)},
                    {"load", rounded(results.load)},
                    {"load_of_empties", rounded(results.load_of_empties)},
                    {"beta", rounded(results.mixture.beta)},
                    {"removed", rounded(all_removed / sum_of(results.raw_gene_totals.data(), genes.size()))},
                    {"iterations", results.convergence.iterations},
                    {"converged", results.convergence.converged},
                    {"types", Json::array()},
                    {"most_removed", Json::array()}});
    const auto largest =
        best_of(by_type.size(), by_type.size(), [&](std::size_t k) { return static_cast<double>(by_type[k].size()); });
    for (const auto k : largest) {
        auto& shares = by_type[k];
        std::sort(shares.begin(), shares.end());
        const auto quantile = [&](double q) {
            return rounded(shares[static_cast<std::size_t>(q * static_cast<double>(shares.size() - 1))]);
        };
        summary["types"].push_back({{"name", types[k]},
                                    {"cells", shares.size()},
                                    {"removed", quantile(0.5)},
                                    {"low", quantile(0.1)},
                                    {"high", quantile(0.9)}});
    }
    for (const auto g : best_of(genes.size(), 15, [&](std::size_t gene) {
             return results.removed[gene] * std::pow(results.removed[gene] / (results.raw_gene_totals[gene] + 50), 3);
         })) {
        summary["most_removed"].push_back({{"gene", genes[g]},
                                           {"molecules", std::round(results.removed[g])},
                                           {"share", rounded(results.removed[g] / results.raw_gene_totals[g])}});
    }
    Json& plots = summary["plots"] = {{"rank_curve", rank_curve_of(results)}, {"removed_histogram", histogram}};
    plots["markers"] = marker_dots(
        counts, results, {largest.begin(), largest.begin() + std::min<std::ptrdiff_t>(largest.size(), 16)}, genes);
    if (places == nullptr) return;
    for (const std::size_t i : Random(default_seed).sample(n, 3000)) {
        const double x = places->number(i * places->width()), y = places->number(i * places->width() + 1);
        if (std::isfinite(x + y))
            plots["space"].push_back({static_cast<float>(x), static_cast<float>(y), rounded(removed[i])});
    }
}

}  // namespace limpid::pipeline::detail
