#pragma once

#include <vector>

#include <limpid/io/formats/write_10x.hpp>
#include <limpid/io/formats/write_h5ad.hpp>

namespace limpid::io {

enum class Format { h5ad, hdf5_10x, folder_10x };

inline Format format_of(const Path& output) {
    const std::string extension = lower(output.extension().string());
    for (const char* unwritten :
         {".loom", ".csv", ".tsv", ".txt", ".mtx", ".gz", ".rds", ".hdf5", ".h5a", ".zarr", ".html"}) {
        if (extension == unwritten)
            throw FileError(output,
                            "limpid writes .h5ad, .h5 (10x) or a folder (10x MatrixMarket); change the extension");
    }
    return extension == ".h5ad" ? Format::h5ad : extension == ".h5" ? Format::hdf5_10x : Format::folder_10x;
}

/// A result in the format that its name asks for. It is claimed when this is made, and appears when `write` returns.
class ResultFile {
public:
    explicit ResultFile(const Path& target, const std::vector<Path>& inputs = {})
        : format_(format_of(target)),
          output_(target, inputs, format_ == Format::folder_10x ? Output::Kind::folder : Output::Kind::file) {}

    Format format() const { return format_; }

    void write(const Dataset& data, const Extras& extras = {}, const ProgressCallback& progress = {}) const {
        detail::require(data.obs.size() == data.counts.n_cells() && data.var.size() == data.counts.n_genes(),
                        "obs and var must name every cell and gene");
        for (const Table* table : {&data.obs, &data.var, &data.obsm}) {
            for (const Column& column : table->columns) {
                detail::require(column.size() == (table == &data.var ? data.var : data.obs).size(), "column ",
                                shown(column.name), " has the wrong length");
            }
        }
        if (format_ == Format::h5ad) write_h5ad(output_.partial(), data, extras, progress);
        if (format_ == Format::hdf5_10x) write_10x_h5(output_.partial(), data, progress);
        if (format_ == Format::folder_10x) write_10x_folder(output_.partial(), data, progress);
        output_.commit();
    }

private:
    Format format_;
    Output output_;
};

}  // namespace limpid::io
