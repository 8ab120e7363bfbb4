#include <map>

#include <limpid/io/read.hpp>

#include "fixtures.hpp"

namespace {

using namespace limpid;
using fixtures::Hdf5File;
using support::Folder, support::spelt;

void add_names(const Hdf5File& file) {
    file.strings("obs/_index", fixtures::barcodes);
    file.strings("var/_index", fixtures::symbols);
}

/// A file of dense matrices that differ in their first value.
io::Path with_matrices(const Folder& folder, const std::map<std::string, double>& first_values) {
    const Hdf5File file(folder / "a.h5ad");
    add_names(file);
    file.strings("raw/var/_index", {"raw1", "raw2"});
    for (const auto& [path, first] : first_values) {
        file.numbers(path, {first, 0, 1, 12, 0, 0}, H5T_NATIVE_FLOAT, {3, 2});
    }
    return folder / "a.h5ad";
}

}  // namespace

TEST_CASE("the counts of an h5ad file are its first matrix of whole numbers, else of fractions") {
    const Folder folder;
    const auto chosen = [&](const std::map<std::string, double>& first_values) {
        return io::read(with_matrices(folder, first_values)).matrix;
    };
    CHECK(chosen({{"X", 3}, {"layers/counts", 3}}) == "X");
    CHECK(chosen({{"X", 0.5}, {"layers/Counts", 3}, {"raw/X", 3}}) == "layers/Counts");
    CHECK(chosen({{"X", -1}, {"layers/counts", 0.5}, {"raw/X", 0.5}}) == "layers/counts");
    CHECK(chosen({{"X", 0.5}, {"layers/counts", 3}, {"uns/limpid/a", 0}, {"uns/beta_hat", 0}}) == "X");
    CHECK_REFUSED(chosen({{"X", -1}, {"layers/spliced", 3}}), "the values in X are not counts");
}

TEST_CASE("a matrix can be asked for, and raw has genes of its own") {
    const Folder folder;
    const io::Path file = with_matrices(folder, {{"X", 1}, {"layers/spliced", 3}, {"raw/X", 2}});
    CHECK(spelt(io::read(file, {.layer = "spliced"})) == fixtures::three_cells);
    CHECK(io::read(file, {.layer = "raw"}).var.index == io::Strings{"raw1", "raw2"});
    CHECK_REFUSED(io::read(file, {.layer = "unspliced"}), "no matrix 'unspliced'; its layers are 'spliced'");
}

TEST_CASE("a dense matrix that does not fit the budget stays on disk") {
    const Folder folder;
    const io::Path file = with_matrices(folder, {{"X", 3}});
    CHECK(io::read(file).counts.resident());
    const io::Dataset on_disk = io::read(file, {.memory = 10});
    CHECK_FALSE(on_disk.counts.resident());
    CHECK(spelt(on_disk) == fixtures::three_cells);
}

TEST_CASE("a matrix that is compressed by gene is transposed, if it fits the budget") {
    const Folder folder;
    {
        const Hdf5File file(folder / "a.h5ad");
        add_names(file);
        file.numbers("X/data", {3, 1, 12});
        file.numbers("X/indices", {0, 1, 1});
        file.numbers("X/indptr", {0, 2, 3});
        file.mark_sparse("X", "csc_matrix");
    }
    CHECK(spelt(io::read(folder / "a.h5ad")) == fixtures::three_cells);
    CHECK_REFUSED(io::read(folder / "a.h5ad", {.memory = 10}), "stored by gene");
}
