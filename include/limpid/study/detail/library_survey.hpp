#pragma once

// What the counts say of a matrix's libraries before any is fitted: which have no cells, and whether the empty droplets
// stand apart from them all, so that they are not libraries after all.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/study/libraries.hpp>
#include <limpid/sweep/call_cells.hpp>
#include <limpid/sweep/only_soup.hpp>

namespace limpid::study::detail {

/// It borrows the counts and the given calls, of which there may be none.
class LibrarySurvey {
public:
    LibrarySurvey(const AnyCounts& counts, const io::Flags& is_cell, const std::vector<Library>& libraries,
                  const sweep::CallOptions& calling)
        : counts_(counts), is_cell_(is_cell), calling_(calling), census_(sweep::take_census(counts)) {
        calling_.expect_cells = 0;
        for (const Library& library : libraries) greatest_depth_ = std::max(greatest_depth_, depth_of(library));
    }

    /// What the library's counts take in memory.
    double bytes_of(const Library& library) const {
        const auto entries = take(census_.entries, library.rows);
        return io::csr_bytes(std::accumulate(entries.begin(), entries.end(), std::uint64_t{0}), entries.size());
    }

    /// Whether it is a sliver of a raw matrix, with too few barcodes and cells for a knee to show between them.
    bool is_sliver(const Library& library) const {
        constexpr std::size_t most_barcodes = 1000;
        constexpr std::ptrdiff_t most_cells = 50;
        constexpr double range_of_cells = 10;  // in depth, as in Cell Ranger's rule of thumb
        if (has_few_barcodes(library) || library.rows.size() > most_barcodes) return false;
        const std::vector<double> totals = take(census_.totals, library.rows);
        const double least = std::ranges::max(totals) / range_of_cells;
        return std::ranges::count_if(totals, [least](double total) { return total >= least; }) < most_cells;
    }

    /// Without given calls, cells are lost if this errs, so a library must be both shallow and plainly empty.
    bool has_cells(const Library& library) const {
        constexpr double least_cell = 100;    // molecules; an unused probe barcode or index has only stray ones
        constexpr double far_shallower = 50;  // so that a panel of few genes is not taken for that
        const auto is_given = [&](std::uint32_t i) { return is_cell_[i] != 0 && census_.totals[i] > 0; };
        if (!is_cell_.empty()) return std::ranges::any_of(library.rows, is_given);
        const sweep::Cells deepest = deepest_of(library);
        if (deepest.empty()) return false;
        const double largest = std::ranges::max(take(census_.totals, deepest));
        if (largest < std::min(least_cell, greatest_depth_ / far_shallower)) return false;
        return !(is_shallow(library) && sweep::are_only_soup(counts_, census_, deepest));
    }

    /// Whether a library without cells, or the barcodes of none, hold empty droplets while no other library has its
    /// own. That is so where only cells were given a batch, as after demultiplexing.
    bool empties_stand_apart(const std::vector<Library>& with_cells, const std::vector<Library>& without) const {
        const auto holds_soup = [&](const Library& library) {
            return depth_of(library) > 0 && (is_shallow(library) || is_raw(library));
        };
        const auto unassigned_is_raw = [&](const Library& library) { return library.unassigned && is_raw(library); };
        const auto named_is_raw = [&](const Library& library) { return !library.unassigned && is_raw(library); };
        const bool apart =
            std::ranges::any_of(without, holds_soup) || std::ranges::any_of(with_cells, unassigned_is_raw);
        return apart && std::ranges::none_of(with_cells, named_is_raw);
    }

    /// Whether each could be cleaned alone: it has cells, and empty droplets of its own if any other has.
    bool all_stand_alone(const std::vector<Library>& libraries) const {
        const auto is_whole = [&](const Library& library) { return !is_sliver(library) && has_cells(library); };
        if (!std::ranges::all_of(libraries, is_whole)) return false;
        const auto raw = std::ranges::count_if(libraries, [&](const Library& library) { return is_raw(library); });
        return raw == 0 || raw == std::ssize(libraries);
    }

    /// The cells that are `expected` in all, shared out in proportion to those that are called without the hint.
    std::vector<std::size_t> shares_of(std::size_t expected, const std::vector<Library>& libraries) const {
        std::vector<std::size_t> shares(libraries.size());
        if (expected == 0 || !is_cell_.empty()) return shares;
        for (std::size_t k = 0; k < shares.size(); ++k) shares[k] = calls_in(libraries[k]).cells.size();
        const std::size_t called = std::max<std::size_t>(std::reduce(shares.begin(), shares.end()), 1);
        for (std::size_t& share : shares) share = std::max<std::size_t>(share * expected / called, 1);
        return shares;
    }

private:
    /// The barcodes that are cells if any are, ascending.
    sweep::Cells deepest_of(const Library& library) const {
        constexpr std::size_t most = 100;  // enough to show how they vary
        sweep::Cells rows = library.rows;
        std::erase_if(rows, [&](std::uint32_t i) { return census_.totals[i] == 0; });
        const auto depth = [&](std::uint32_t i) { return std::pair(census_.totals[i], census_.keys[i]); };
        const std::size_t count = std::min(most, rows.size());
        std::ranges::partial_sort(rows, rows.begin() + static_cast<std::ptrdiff_t>(count), std::greater(), depth);
        rows.resize(count);
        std::ranges::sort(rows);
        return rows;
    }

    double depth_of(const Library& library) const {
        const sweep::Cells deepest = deepest_of(library);
        return deepest.empty() ? 0 : median(take(census_.totals, deepest));
    }

    bool is_shallow(const Library& library) const { return 2 * depth_of(library) < greatest_depth_; }

    sweep::Calls calls_in(const Library& library) const {
        return sweep::call_cells(select_cells(counts_, library.rows), calling_);
    }

    /// Whether it has empty droplets of its own.
    bool is_raw(const Library& library) const {
        return library.rows.size() > sweep::Soup::fewest_empties && !calls_in(library).filtered;
    }

    const AnyCounts& counts_;
    const io::Flags& is_cell_;
    sweep::CallOptions calling_;
    sweep::Census census_;
    double greatest_depth_ = 0;
};

}  // namespace limpid::study::detail
