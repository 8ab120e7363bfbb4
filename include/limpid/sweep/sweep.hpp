#pragma once

// From a raw matrix to cleaned cells. The profiles are fitted on a sketch; given them, every cell is a small problem of
// its own, solved in one pass.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/options.hpp>
#include <limpid/sweep/results.hpp>

namespace limpid::sweep {

namespace detail {

template <class T, SparseCounts Counts>
class Sweep {
public:
    Sweep(const Counts& counts, const Known& known, const Options& options)
        : counts_(counts), known_(known), options_(options), published_(options.estimator == Estimator::published) {
        for (const std::size_t size : {known.is_cell.size(), known.labels.size(), known.load_groups.size()}) {
            require(size == 0 || size == counts.n_cells(),
                    "cell calls, labels and groups must have one entry for each barcode");
        }
        require(known.mitochondrial.empty() || known.mitochondrial.size() == counts.n_genes(),
                "there must be one mitochondrial flag for each gene");
        require(options.sketch > 0, "the sketch must hold at least one cell");
        for (const auto label : known.labels)
            require(label < most_types || label == no_type, "there may be at most ", most_types, " labels");
        for (const auto group : known.load_groups)
            require(group <= counts.n_cells() || group == no_type, "load groups must be numbered from 0");
    }

    Results<T> run() {
        notify(options_.progress, {"counting"});
        census_ = take_census(counts_);
        require(*std::max_element(census_.totals.begin(), census_.totals.end()) > 0, "the matrix holds no counts");
        notify(options_.progress, {"calling cells"});
        find_cells();
        choose_sketch();
        if constexpr (std::is_same_v<Counts, AnyCounts>) {
            fit_from_memory();
        } else {
            fit(ChosenCells(counts_, sketch_));
        }
        fit_every_cell();
        results_.warnings = diagnose(results_);
        return std::move(results_);
    }

private:
    void find_cells() {
        const std::size_t n = counts_.n_cells();
        CallOptions calling = options_.calling;
        calling.seed = options_.seed;
        results_.calls = known_.is_cell.empty()
                             ? call_cells(counts_, census_, calling)
                             : Calls{indices_where(n, [&](std::uint32_t i) { return known_.is_cell[i] != 0; })};
        const Cells& cells = results_.calls.cells;
        require(std::any_of(cells.begin(), cells.end(), [&](std::uint32_t i) { return census_.totals[i] > 0; }),
                "no barcode with counts is a cell; check the cell calls");
        std::vector<char> is_cell(n);
        for (const auto i : cells) is_cell[i] = 1;
        soup_ = measure_soup(
            counts_, census_,
            indices_where(n, [&](std::uint32_t i) { return is_cell[i] == 0 && census_.totals[i] > 0; }), !published_);
        results_.rank_curve = RankCurve(census_.totals);
        results_.load_of_empties = soup_.usable() ? soup_.load : 0;
        results_.cleaning = {census_.whole && !options_.fractional, !published_, options_.seed};
    }

    /// Each given label keeps some cells, however rare it is. Very deep cells make for a smaller sketch.
    void choose_sketch() {
        const Cells& cells = results_.calls.cells;
        const double entries = census_.stored / static_cast<double>(cells.size());
        const auto most =
            std::min(options_.sketch, std::max<std::size_t>(std::min(1e8, options_.memory / 64) / entries, 5000));
        const Cells order = sample_by_content(cells, census_, cells.size(), options_.seed);
        std::vector<std::size_t> taken(most_types + 1);
        for (const auto cell : order) {
            const bool scarce = label_of(cell) != no_type && taken[label_of(cell)]++ < 50;
            if (published_ || scarce || sketch_.size() < most) sketch_.push_back(cell);
        }
        const auto types = static_cast<double>(
            known_.labels.empty() ? 40
                                  : std::count_if(taken.begin(), taken.end(), [](std::size_t n) { return n > 0; }));
        require_memory(16 * entries * static_cast<double>(sketch_.size()) +
                           48 * types * static_cast<double>(counts_.n_genes()) +
                           40.0 * static_cast<double>(counts_.n_cells()),
                       options_.memory, "cleaning this sample");
    }

    std::uint32_t label_of(std::size_t barcode) const {
        return known_.labels.empty() ? no_type : known_.labels[barcode];
    }
    std::uint32_t group_of(std::size_t barcode) const {
        return known_.load_groups.empty() ? no_type : known_.load_groups[barcode];
    }

    /// The sketch is read many times, so one that is on disk is copied first.
    void fit_from_memory() {
        if (counts_.resident()) return fit(ChosenCells(counts_, sketch_));
        Cells ascending = sketch_, order;
        std::sort(ascending.begin(), ascending.end());
        for (const auto cell : sketch_)
            order.push_back(std::lower_bound(ascending.begin(), ascending.end(), cell) - ascending.begin());
        fit(ChosenCells(held_in_memory(select_cells(counts_, std::move(ascending))), std::move(order)));
    }

    template <SparseCounts Sketch>
    void fit(const Sketch& sketch) {
        notify(options_.progress, {"labelling"});
        Partition first;
        std::vector<double> totals;
        Cells groups;
        for (const auto cell : sketch_) {
            first.count = std::max<std::size_t>(first.count,
                                                first.labels.emplace_back(label_of(cell)) + 1U);  // no_type wraps to 0
            totals.push_back(census_.totals[cell]), groups.push_back(group_of(cell));
        }
        const bool labelled = first.count > 0;
        ClusterOptions clustering = options_.clustering;
        clustering.seed = options_.seed;
        if (!labelled) first = cluster_cells(sketch, totals, clustering);
        const auto bulk = as_profile(census_.gene_totals, 10);
        labelling_ = refine_labels<T>(sketch, first.labels, first.count, !labelled,
                                      soup_.usable() ? as_profile(soup_.totals, 50) : bulk, bulk);
        if (!published_) {
            auto anchored = fit_anchored(sketch, labelling_, soup_, bulk, groups, options_.anchored, options_.progress);
            results_.mixture = std::move(anchored.mixture), results_.convergence = anchored.convergence;
            results_.load = anchored.anchor.load, results_.trust = anchored.anchor.trust;
            loads_ = std::move(anchored.loads);
            return;
        }
        for (std::size_t i = 0; i < sketch_.size(); ++i) {
            if (!labelled || first.labels[i] == no_type) first.labels[i] = labelling_.fits[i].type;
        }
        PublishedEm<T, Sketch> em(sketch, std::move(first.labels), first.count, soup_, census_.gene_totals,
                                  options_.published);
        em.run(options_.progress);
        for (std::size_t i = 0; i < sketch_.size(); ++i) {
            labelling_.fits[i] = {.type = em.types[i],
                                  .alpha = static_cast<float>(em.alpha[i]),
                                  .doublet_score = labelling_.fits[i].doublet_score};
            totals[i] *= (1 - em.mixture.beta) * em.alpha[i];
        }
        results_.mixture = std::move(em.mixture), results_.convergence = em.convergence, results_.load = median(totals);
    }

    void fit_every_cell() {
        Results<T>& r = results_;
        const Cells& cells = r.calls.cells;
        const std::size_t n = cells.size(), width = counts_.n_genes();
        r.fits.assign(n, {no_type});
        for (std::size_t i = 0; i < sketch_.size(); ++i)
            r.fits[std::lower_bound(cells.begin(), cells.end(), sketch_[i]) - cells.begin()] = labelling_.fits[i];
        for (const auto cell : cells)
            r.keys.push_back(census_.keys[cell]), r.raw_totals.push_back(static_cast<float>(census_.totals[cell]));
        r.totals.resize(n), r.mitochondrial_totals.resize(n);
        std::vector<double> all(2 * width);
        constexpr std::size_t between_reports = 1 << 16;
        for (std::size_t start = 0; start < n; start += between_reports) {
            notify(options_.progress, {"cleaning", start, n});
            const auto add = [&](std::vector<double>& sums, std::size_t first, std::size_t last) {
                fit_cells(start + first, start + last, sums.data());
            };
            add_elements(all, reduce_blocks(std::min(between_reports, n - start), 128, std::vector<double>(2 * width),
                                            add, add_elements, n < 20'000 ? 32 : 128));
        }
        for (std::size_t g = 0; g < width; ++g)
            r.raw_gene_totals.push_back(all[2 * g]), r.removed.push_back(all[2 * g + 1]);
    }

    void fit_cells(std::size_t first, std::size_t last, double* gene_sums) {
        Results<T>& r = results_;
        typename Classifier<T>::Scratch scratch;
        Cleaner<T> clean(r.mixture, r.cleaning);
        visit_chosen(counts_, std::span(r.calls.cells).subspan(first, last - first),
                     [&](std::size_t at, const auto& genes, const auto& values) {
                         const std::size_t i = first + at, barcode = r.calls.cells[i];
                         const CellArrays<T> cell = scratch.read(genes, values);
                         CellFit& fit = r.fits[i];
                         if (fit.type == no_type) {
                             fit = labelling_.classifier.classify(cell, label_of(barcode), scratch);
                             fit.alpha = loads_.alpha(fit, loads_.evidence(r.mixture, cell, fit), group_of(barcode));
                         }
                         const auto kept = clean(cell, fit, r.keys[i]);
                         r.totals[i] = static_cast<float>(sum_of(kept.data(), kept.size()));
                         const std::uint8_t* mitochondrial =
                             known_.mitochondrial.empty() ? nullptr : known_.mitochondrial.data();
                         for (std::size_t j = 0; j < cell.size; ++j) {
                             const std::size_t g = cell.genes[j];
                             gene_sums[2 * g] += cell.counts[j], gene_sums[2 * g + 1] += cell.counts[j] - kept[j];
                             if (mitochondrial != nullptr && mitochondrial[g] != 0)
                                 r.mitochondrial_totals[i] += kept[j];
                         }
                     });
    }

    const Counts& counts_;
    const Known& known_;
    const Options& options_;
    bool published_;
    Census census_;
    Soup soup_;
    Cells sketch_;
    Labelling<T> labelling_;
    LoadModel<T> loads_;
    Results<T> results_;
};

}  // namespace detail

/// Calls cells, labels them and fits their contamination, leaving out whatever is `known`. `cleaned` gives the counts.
template <class T = float, SparseCounts Counts>
Results<T> fit(const Counts& counts, const Known& known = {}, const Options& options = {}) {
    const detail::SerialBlas serial;
    return detail::Sweep<T, Counts>(counts, known, options).run();
}

}  // namespace limpid::sweep
