#include <limpid/io/read.hpp>

#include "fixtures.hpp"

using namespace limpid;

TEST_CASE("loom gives its layer of counts, and the attributes that have a value for each row") {
    const support::Folder folder;
    const io::Path path = folder / "a.loom";
    {
        const fixtures::Hdf5File file(path);
        file.numbers("matrix", {0, 0, 0, 0, 0, 9}, H5T_NATIVE_FLOAT, {2, 3});
        file.numbers("layers/counts", {3, 1, 0, 0, 12, 0}, H5T_NATIVE_INT32, {2, 3});
        file.strings("col_attrs/CellID", fixtures::barcodes);
        file.numbers("col_attrs/Age", {4, 5, 6});
        file.numbers("col_attrs/short", {4});
        file.numbers("col_attrs/tSNE", {1, 2, 3, 4, 5, 6}, H5T_NATIVE_FLOAT, {3, 2});
        file.strings("row_attrs/Gene", fixtures::symbols);
        file.strings("row_attrs/Accession", {"ENSG1", "ENSG2"});
    }
    const io::Dataset data = io::read(path);
    CHECK(support::spelt(data) == fixtures::three_cells);
    CHECK(data.gene_ids() == io::Strings{"ENSG1", "ENSG2"});
    CHECK(data.obs.names() == io::Strings{"Age"});
    CHECK(io::matrix_of(data.obsm.at("tSNE"))(2, 1) == 6);
    CHECK(support::spelt(io::read(path, {.layer = "X"})) == "AAACCTGAGA-1; AAACCTGAGC-1; AAACCTGAGT-1 CD74=9;");
    CHECK_REFUSED(io::read(path, {.layer = "spliced"}), "its layers are 'counts'");
}
