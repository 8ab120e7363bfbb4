#include <limpid/core/blas.hpp>
#include <limpid/io/read.hpp>
#include <limpid/io/write.hpp>

limpid::AnyCounts called_cells();

int main() {
    using namespace limpid;
    const AnyCounts cells = called_cells();
    io::ResultFile("cells.h5ad")
        .write({cells, {io::numbered("cell", cells.n_cells())}, {io::numbered("gene", cells.n_genes())}});
    auto two = zeros<float>(1, 1);
    two(0, 0) = 2;
    return io::read("cells.h5ad").obs.size() == 100 && multiply<float>(Product::ab, two, two)(0, 0) == 4 ? 0 : 1;
}
