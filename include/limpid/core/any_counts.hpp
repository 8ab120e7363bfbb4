#pragma once

// Counts from any source behind one type, and the lazy selections and joins that are built on it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <limpid/core/csr.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/sort_genes.hpp>
#include <limpid/core/progress.hpp>

namespace limpid {

/// Counts in memory, in a file, or computed from other counts. It models SparseCounts, and code that takes it is
/// compiled once for them all. Copies share the source.
class AnyCounts {
public:
    /// Some consecutive cells, and a share in whatever holds them.
    struct Block {
        CsrView<> cells;
        std::shared_ptr<const void> storage;  ///< keeps the view's arrays alive

        Block(CsrView<> view, std::shared_ptr<const void> owner) : cells(view), storage(std::move(owner)) {}

        explicit Block(Csr<> owned) {
            const auto shared = std::make_shared<const Csr<>>(std::move(owned));
            cells = shared->view();
            storage = shared;
        }

        std::span<const std::uint32_t> genes(std::size_t i) const { return cells.genes(i); }
        std::span<const float> counts(std::size_t i) const { return cells.counts(i); }
    };

    /// Gives cells [first, last). It is called from several threads at once.
    using Lender = std::function<Block(std::size_t first, std::size_t last)>;

    AnyCounts() : AnyCounts(Csr<>{}) {}

    /// `resident` promises that lending a block reads and copies nothing.
    AnyCounts(std::size_t n_cells, std::size_t n_genes, Lender lend, bool resident = false)
        : n_cells_(n_cells),
          n_genes_(n_genes),
          resident_(resident),
          lend_(std::make_shared<const Lender>(std::move(lend))) {}

    explicit AnyCounts(Csr<> matrix) : AnyCounts(Block(std::move(matrix))) {}
    explicit AnyCounts(const Block& whole)
        : AnyCounts(whole.cells.n_cells(), whole.cells.n_genes(), lender_of(whole), /*resident=*/true) {}

    /// Whether the counts are in memory, so that many passes over them are cheap.
    bool resident() const { return resident_; }
    std::size_t n_cells() const { return n_cells_; }
    std::size_t n_genes() const { return n_genes_; }
    Block block(std::size_t first, std::size_t last) const { return (*lend_)(first, last); }

private:
    static Lender lender_of(const Block& whole) {
        return [whole](std::size_t first, std::size_t last) {
            return Block(whole.cells.block(first, last), whole.storage);
        };
    }

    std::size_t n_cells_;
    std::size_t n_genes_;
    bool resident_;
    std::shared_ptr<const Lender> lend_;
};

namespace detail {

/// Copies cells [first, last) to the end of `out`.
template <SparseCounts Counts>
void append_cells(const Counts& counts, std::size_t first, std::size_t last, Csr<>& out) {
    visit_cells(counts, first, last,
                [&](std::size_t, const auto& genes, const auto& values) { out.append_cell(genes, values); });
}

}  // namespace detail

/// Any matrix as AnyCounts, which must not outlive it. Other types than ours are converted a block at a time.
template <SparseCounts Counts>
AnyCounts borrow(const Counts& counts) {
    if constexpr (std::is_same_v<Counts, AnyCounts>) {
        return counts;
    } else if constexpr (std::is_same_v<decltype(counts.block(0, 0)), CsrView<>>) {
        const auto lend = [&counts](std::size_t first, std::size_t last) {
            return AnyCounts::Block(counts.block(first, last), nullptr);
        };
        return AnyCounts(counts.n_cells(), counts.n_genes(), lend, /*resident=*/true);
    } else {
        const auto convert = [&counts](std::size_t first, std::size_t last) {
            Csr<> out{.width = counts.n_genes()};
            detail::append_cells(counts, first, last, out);
            return AnyCounts::Block(std::move(out));
        };
        return AnyCounts(counts.n_cells(), counts.n_genes(), convert);
    }
}

/// Some of the cells, in the order given, read on demand. Ascending ones are read fastest.
inline AnyCounts select_cells(AnyCounts counts, std::vector<std::uint32_t> cells) {
    const std::size_t n = cells.size();
    const std::size_t width = counts.n_genes();
    detail::require(detail::all_below(cells, counts.n_cells()), "a selected cell lies outside the matrix");
    if (detail::is_every_index(cells, counts.n_cells())) return counts;
    auto lend = [counts = std::move(counts), cells = std::move(cells)](std::size_t first, std::size_t last) {
        const auto wanted = std::span(cells).subspan(first, last - first);
        Csr<> out{.width = counts.n_genes()};
        detail::visit_chosen(counts, wanted, [&](std::size_t i, const auto& genes, const auto& values) {
            if (i == 0) out.reserve_like(genes.size(), wanted.size());
            out.append_cell(genes, values);
        });
        return AnyCounts::Block(std::move(out));
    };
    return {n, width, std::move(lend)};
}

/// Gene g becomes `columns[g]` of `width`, or is dropped if that is no_column. Each cell's genes come out ascending.
inline AnyCounts map_genes(AnyCounts counts, std::vector<std::uint32_t> columns, std::size_t width) {
    const std::size_t n = counts.n_cells();
    const auto fits = [&](std::uint32_t column) { return column < width || column == no_column; };
    detail::require(columns.size() == counts.n_genes() && std::all_of(columns.begin(), columns.end(), fits),
                    "each gene must be mapped to one of the ", width, " columns, or to none");
    if (detail::is_every_index(columns, width)) return counts;
    auto lend = [width, counts = std::move(counts), columns = std::move(columns)](std::size_t first, std::size_t last) {
        Csr<> out{.width = width};
        visit_cells(counts, first, last, [&](std::size_t, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) {
                if (columns[genes[j]] != no_column) out.push(columns[genes[j]], values[j]);
            }
            out.end_cell();
        });
        detail::sort_genes(out);
        return AnyCounts::Block(std::move(out));
    };
    return {n, width, std::move(lend)};
}

/// Matrices of the same genes, one below another.
inline AnyCounts stack_cells(std::vector<AnyCounts> parts) {
    detail::require(!parts.empty(), "there is no matrix to stack");
    const std::size_t width = parts.front().n_genes();
    std::vector<std::size_t> starts{0};
    for (const auto& part : parts) {
        detail::require(part.n_genes() == width, "stacked matrices must have the same number of genes");
        starts.push_back(starts.back() + part.n_cells());
    }
    auto lend = [width, starts, parts = std::move(parts)](std::size_t first, std::size_t last) {
        Csr<> out{.width = width};
        for (std::size_t p = 0; p < parts.size(); ++p) {
            const std::size_t from = std::max(first, starts[p]);
            const std::size_t to = std::min(last, starts[p + 1]);
            if (from >= to) continue;
            const bool all_in_this_part = to - from == last - first;
            if (all_in_this_part) return parts[p].block(from - starts[p], to - starts[p]);
            detail::append_cells(parts[p], from - starts[p], to - starts[p], out);
        }
        return AnyCounts::Block(std::move(out));
    };
    return {starts.back(), width, std::move(lend)};
}

/// A guess at the stored entries from evenly spaced cells, since the counts may be costly to get.
inline double expected_entries(const AnyCounts& counts) {
    constexpr std::size_t most_probes = 64;  // within about a tenth, where depths vary as usual
    const std::size_t n = counts.n_cells();
    const std::size_t probes = std::min(n, most_probes);
    return sum_blocks(probes, 1, [&](std::size_t probe, std::size_t) {
        const std::size_t cell = probe * n / probes;
        const std::size_t length = counts.block(cell, cell + 1).genes(0).size();
        return static_cast<double>(length * n) / static_cast<double>(probes);
    });
}

/// Cells of lazy counts to compute at once, where there are about so many `entries` in all.
inline std::size_t cells_per_piece(std::size_t n_cells, double entries) {
    constexpr double wanted_entries = 5e5;  // several chunks of a file, and 4 MB
    const double affordable = wanted_entries * static_cast<double>(n_cells) / (entries + 1);
    return static_cast<std::size_t>(std::clamp<double>(affordable, 1, detail::cells_per_block(n_cells)));
}

namespace detail {

/// Copies the blocks to the end of `out`, in parallel.
template <class Value, class Index>
void append_blocks(const Wave<AnyCounts::Block>& blocks, Csr<Value, Index>& out) {
    std::vector<std::uint64_t> starts{out.offsets.back()};
    for (const auto& block : blocks) {
        for (std::size_t i = 0; i < block->cells.n_cells(); ++i) {
            out.offsets.push_back(out.offsets.back() + block->genes(i).size());
        }
        starts.push_back(out.offsets.back());
    }
    out.indices.resize(starts.back());
    out.values.resize(starts.back());
    for_tasks(blocks.size(), [&](std::size_t b) {
        std::copy_n(blocks[b]->genes(0).data(), starts[b + 1] - starts[b], out.indices.data() + starts[b]);
        std::copy_n(blocks[b]->counts(0).data(), starts[b + 1] - starts[b], out.values.data() + starts[b]);
    });
}

/// Copies counts of about so many `entries` into `out`, which has room reserved, with only a few blocks held besides.
template <class Value, class Index>
void copy_cells(const AnyCounts& counts, double entries, Csr<Value, Index>& out, const ProgressCallback& progress) {
    const std::size_t n = counts.n_cells();
    const auto lend = [&](std::size_t first, std::size_t last) { return counts.block(first, last); };
    const auto append = [&](const auto& blocks) { append_blocks(blocks, out); };
    const auto report = [&](std::size_t done) { notify(progress, {"gathering counts", done, n}); };
    stream_waves(n, cells_per_piece(n, entries), lend, append, report);
}

}  // namespace detail

/// A copy in memory.
inline Csr<> load_cells(const AnyCounts& counts, const ProgressCallback& progress = {}) {
    constexpr double margin = 1.5;  // so that the arrays seldom move; what is never written takes no memory
    const double entries = expected_entries(counts);
    Csr<> out{.width = counts.n_genes()};
    out.reserve(static_cast<std::size_t>(margin * entries) + 1);
    detail::copy_cells(counts, entries, out, progress);
    return out;
}

/// The counts themselves if they are resident, and otherwise a copy that is.
inline AnyCounts held_in_memory(const AnyCounts& counts) {
    return counts.resident() ? counts : AnyCounts(load_cells(counts));
}

}  // namespace limpid
