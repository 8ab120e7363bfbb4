#pragma once

// A result as h5ad.

#include <limpid/core/progress.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/extras.hpp>
#include <limpid/io/anndata/write.hpp>
#include <limpid/io/formats/h5ad_store.hpp>
#include <limpid/io/hdf5/write.hpp>

namespace limpid::io::detail {

inline Remarks write_h5ad(const Path& file, const Dataset& data, const Extras& extras, const RecordMaker& record,
                          const ProgressCallback& progress) {
    Remarks remarks;
    h5::write_file(file, [&](const h5::Node& root) {
        mark(root, encoding::anndata);
        remarks = write_anndata(H5adStore(), root, data, extras, record, progress);
    });
    return remarks;
}

}  // namespace limpid::io::detail
