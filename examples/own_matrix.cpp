// The EM on a matrix type of the caller's own, with no copy.

#include <cstdio>
#include <span>
#include <vector>

#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/sweep.hpp>

struct Barcode {
    std::vector<unsigned short> genes;
    std::vector<int> counts;
};

/// It models limpid::SparseCounts.
struct Sample {
    struct Block {
        const Barcode* first;
        const auto& genes(std::size_t i) const { return first[i].genes; }
        const auto& counts(std::size_t i) const { return first[i].counts; }
    };
    std::vector<Barcode> barcodes;
    std::size_t width;

    std::size_t n_cells() const { return barcodes.size(); }
    std::size_t n_genes() const { return width; }
    Block block(std::size_t first, std::size_t /*last*/) const { return {barcodes.data() + first}; }
};

int main() {
    const auto made = limpid::simulate::Assay({.cells = 1000, .empties = 5000}).counts;
    Sample sample{.width = made.n_genes()};
    for (std::size_t i = 0; i < made.n_cells(); ++i) {
        const auto genes = made.genes(i);
        const auto counts = made.counts(i);
        sample.barcodes.push_back({.genes = {genes.begin(), genes.end()}, .counts = {counts.begin(), counts.end()}});
    }

    const auto results = limpid::sweep::fit(sample);
    const limpid::Csr<> clean = load_cells(cleaned(sample, results));
    std::printf("%zu cells, each with about %.0f ambient molecules\n", clean.n_cells(), results.load);
}
