// An Eigen sparse matrix through the EM, with no copy. Genes x cells in column-major order is what R and Seurat hold.

#include <cstdio>
#include <vector>

#include <Eigen/SparseCore>

#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/sweep.hpp>

int main() {
    const auto made = limpid::simulate::Assay({.cells = 1000, .empties = 5000}).counts;
    std::vector<Eigen::Triplet<double>> entries;
    for (std::size_t i = 0; i < made.n_cells(); ++i) {
        for (std::size_t j = 0; j < made.genes(i).size(); ++j) {
            entries.emplace_back(made.genes(i)[j], i, made.counts(i)[j]);
        }
    }
    Eigen::SparseMatrix<double> matrix(made.n_genes(), made.n_cells());
    matrix.setFromTriplets(entries.begin(), entries.end());  // this leaves it compressed, as the view needs

    const limpid::CsrView counts(matrix.cols(), matrix.rows(), matrix.outerIndexPtr(), matrix.innerIndexPtr(),
                                 matrix.valuePtr());
    const auto results = limpid::sweep::fit(counts);
    std::printf("%zu cells, each with about %.0f ambient molecules\n", results.calls.cells.size(), results.load);
}
