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
    AnyCounts(std::size_t n_cells, std::size_t n_genes, Lender lend)
        : n_cells_(n_cells), n_genes_(n_genes), lend_(std::make_shared<const Lender>(std::move(lend))) {}
    explicit AnyCounts(Csr<> matrix) : n_cells_(matrix.n_cells()), n_genes_(matrix.n_genes()) {
        lend_ = std::make_shared<const Lender>([whole = Block(std::move(matrix))](std::size_t first, std::size_t last) {
            return Block(whole.cells.block(first, last), whole.storage);
        });
    }

    std::size_t n_cells() const { return n_cells_; }
    std::size_t n_genes() const { return n_genes_; }
    Block block(std::size_t first, std::size_t last) const { return (*lend_)(first, last); }

private:
    std::size_t n_cells_, n_genes_;
    std::shared_ptr<const Lender> lend_;
};

}  // namespace limpid
