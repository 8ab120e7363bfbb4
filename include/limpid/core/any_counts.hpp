#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include <limpid/core/csr.hpp>

namespace limpid {

/// Counts from any source behind one type: memory, a file, or a computation on other counts. Code that takes this is
/// compiled once for them all. Copies share the source.
class AnyCounts {
public:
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
        : AnyCounts(
              whole.cells.n_cells(), whole.cells.n_genes(),
              [whole](std::size_t first, std::size_t last) {
                  return Block(whole.cells.block(first, last), whole.storage);
              },
              true) {}

    bool resident() const { return resident_; }
    std::size_t n_cells() const { return n_cells_; }
    std::size_t n_genes() const { return n_genes_; }
    Block block(std::size_t first, std::size_t last) const { return (*lend_)(first, last); }

private:
    std::size_t n_cells_, n_genes_;
    bool resident_;
    std::shared_ptr<const Lender> lend_;
};

/// Any matrix as AnyCounts, which must not outlive it. Other types than ours are converted a block at a time.
template <SparseCounts Counts>
AnyCounts borrow(const Counts& counts) {
    if constexpr (std::is_same_v<Counts, AnyCounts>) {
        return counts;
    } else {
        return {counts.n_cells(), counts.n_genes(),
                [&counts](std::size_t first, std::size_t last) {
                    if constexpr (std::is_same_v<decltype(counts.block(first, last)), CsrView<>>) {
                        return AnyCounts::Block(counts.block(first, last), nullptr);
                    } else {
                        Csr<> copy{.width = counts.n_genes()};
                        visit_cells(counts, first, last, [&](std::size_t, const auto& genes, const auto& values) {
                            copy.append_cell(genes, values);
                        });
                        return AnyCounts::Block(std::move(copy));
                    }
                },
                std::is_same_v<decltype(counts.block(0, 0)), CsrView<>>};
    }
}

/// Some of the cells, which must ascend, read on demand.
inline AnyCounts select_cells(AnyCounts counts, std::vector<std::uint32_t> cells) {
    const std::size_t n = cells.size(), width = counts.n_genes();
    if (n == counts.n_cells()) return counts;
    return {n, width,
            [width, counts = std::move(counts), cells = std::move(cells)](std::size_t first, std::size_t last) {
                Csr<> out{.width = width};
                visit_chosen(counts, std::span(cells).subspan(first, last - first),
                             [&](std::size_t i, const auto& genes, const auto& values) {
                                 if (i == 0) out.reserve_like(genes.size(), last - first);
                                 out.append_cell(genes, values);
                             });
                return AnyCounts::Block(std::move(out));
            }};
}

/// Gene g becomes `columns[g]` of `width`, or is dropped if that is no_column. Each cell's genes come out ascending.
inline AnyCounts map_genes(AnyCounts counts, std::vector<std::uint32_t> columns, std::size_t width) {
    const std::size_t n = counts.n_cells();
    bool same = width == counts.n_genes();
    for (std::size_t g = 0; g < columns.size(); ++g) same &= columns[g] == g;
    if (same) return counts;
    return {n, width,
            [width, counts = std::move(counts), columns = std::move(columns)](std::size_t first, std::size_t last) {
                Csr<> out{.width = width};
                visit_cells(counts, first, last, [&](std::size_t, const auto& genes, const auto& values) {
                    for (std::size_t j = 0; j < genes.size(); ++j) {
                        if (columns[genes[j]] != no_column) out.push(columns[genes[j]], values[j]);
                    }
                    out.end_cell();
                });
                sort_genes(out);
                return AnyCounts::Block(std::move(out));
            }};
}

/// Matrices of the same genes, one below another.
inline AnyCounts stack_cells(std::vector<AnyCounts> parts) {
    std::vector<std::size_t> starts{0};
    for (const auto& part : parts) starts.push_back(starts.back() + part.n_cells());
    const std::size_t width = parts.at(0).n_genes();
    return {starts.back(), width, [width, starts, parts = std::move(parts)](std::size_t first, std::size_t last) {
                Csr<> out{.width = width};
                for (std::size_t p = 0; p < parts.size(); ++p) {
                    const std::size_t from = std::max(first, starts[p]), to = std::min(last, starts[p + 1]);
                    if (from >= to) continue;
                    if (to - from == last - first) return parts[p].block(from - starts[p], to - starts[p]);
                    visit_cells(
                        parts[p], from - starts[p], to - starts[p],
                        [&](std::size_t, const auto& genes, const auto& values) { out.append_cell(genes, values); });
                }
                return AnyCounts::Block(std::move(out));
            }};
}

/// A copy in memory.
inline Csr<> load_cells(const AnyCounts& counts) {
    return transform_cells(
        counts, counts.n_genes(),
        [](Csr<>& out, std::size_t, const auto& genes, const auto& values) { out.append_cell(genes, values); });
}

inline AnyCounts held_in_memory(const AnyCounts& counts) {
    return counts.resident() ? counts : AnyCounts(load_cells(counts));
}

}  // namespace limpid
