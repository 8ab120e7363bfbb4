#pragma once

// Small inputs that several tests of this folder share. HDF5 files are made with the C library alone, so that what is
// read owes nothing to our own writers.

#include <string>
#include <string_view>
#include <vector>

#include <hdf5.h>
#include <zlib.h>

#include <limpid/io/read.hpp>

#include "support/files.hpp"

namespace fixtures {

/// What every input here holds, as `support::spelt` gives it.
inline const std::string three_cells = "AAACCTGAGA-1 ACTB=3; AAACCTGAGC-1 ACTB=1 CD74=12; AAACCTGAGT-1;";
inline const std::vector<const char*> barcodes{"AAACCTGAGA-1", "AAACCTGAGC-1", "AAACCTGAGT-1"};
inline const std::vector<const char*> symbols{"ACTB", "CD74"};
inline const std::string barcode_lines = fmt::format("{}\n", fmt::join(barcodes, "\n"));

/// A MatrixMarket file with the usual banner.
inline std::string matrix_market(std::string_view body = "%\n2 3 3\n2 2 12\n1 1 3\n1 2 1\n") {
    return fmt::format("%%MatrixMarket matrix coordinate integer general\n{}", body);
}

inline limpid::io::Path write_gzipped(const support::Folder& folder, const std::string& name, std::string_view text) {
    limpid::io::Path path = folder.write(name, "");
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return path;
}

/// Cell Ranger's three files, with `prefix` before each name. Returns the matrix's path.
inline limpid::io::Path cell_ranger(const support::Folder& folder, std::string_view prefix,
                                    const std::string& matrix = matrix_market()) {
    write_gzipped(folder, fmt::format("{}features.tsv.gz", prefix),
                  "ENSG1\tACTB\tGene Expression\nENSG2\tCD74\tGene Expression\n");
    folder.write(fmt::format("{}barcodes.tsv", prefix), barcode_lines);
    return folder.write(fmt::format("{}matrix.mtx", prefix), matrix);
}

/// A new HDF5 file. The groups in a dataset's path are made as needed.
class Hdf5File {
public:
    explicit Hdf5File(const limpid::io::Path& path)
        : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)) {}

    /// Of one dimension unless a shape is given. `layout` may set chunks and filters.
    void numbers(const std::string& path, const std::vector<double>& values, hid_t type = H5T_NATIVE_INT32,
                 const std::vector<hsize_t>& shape = {}, hid_t layout = H5P_DEFAULT) const {
        const Id dataset = create(path, type, shape.empty() ? std::vector<hsize_t>{values.size()} : shape, layout);
        H5Dwrite(*dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    }

    void strings(const std::string& path, const std::vector<const char*>& values) const {
        const Id type(H5Tcopy(H5T_C_S1));
        H5Tset_size(*type, H5T_VARIABLE);
        const Id dataset = create(path, *type, {values.size()}, H5P_DEFAULT);
        H5Dwrite(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    }

    /// The attributes by which anndata knows a sparse matrix of three cells and two genes.
    void mark_sparse(const std::string& group, std::string_view layout) const {
        const Id text(H5Tcopy(H5T_C_S1));
        H5Tset_size(*text, layout.size());
        attribute(group, "encoding-type", *text, 1, layout.data());
        const int shape[] = {3, 2};
        attribute(group, "shape", H5T_NATIVE_INT, 2, shape);
    }

private:
    using Id = limpid::io::h5::Id;

    Id create(const std::string& path, hid_t type, const std::vector<hsize_t>& shape, hid_t layout) const {
        const Id links(H5Pcreate(H5P_LINK_CREATE));
        H5Pset_create_intermediate_group(*links, 1);
        const Id space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
        return Id(H5Dcreate2(*file_, path.c_str(), type, *space, *links, layout, H5P_DEFAULT));
    }

    void attribute(const std::string& owner, const char* name, hid_t type, hsize_t length, const void* data) const {
        const Id object(H5Oopen(*file_, owner.c_str(), H5P_DEFAULT));
        const Id space(H5Screate_simple(1, &length, nullptr));
        const Id made(H5Acreate2(*object, name, type, *space, H5P_DEFAULT, H5P_DEFAULT));
        H5Awrite(*made, type, data);
    }

    Id file_;
};

}  // namespace fixtures
