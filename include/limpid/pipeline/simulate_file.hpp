#pragma once

// `limpid simulate`: a study with known truth, streamed to disk.

#include <cstddef>
#include <string>

#include <limpid/pipeline/common.hpp>
#include <limpid/simulate/study.hpp>

namespace limpid::pipeline {

/// Markers are named for their type, and the first genes for mitochondrial ones.
inline io::Dataset simulated_dataset(const simulate::Study& study) {
    const simulate::StudyOptions& options = study.model().options();
    io::Strings types = io::numbered("type", options.types);
    for (std::size_t k = 0; k < options.rare_types; ++k) types.push_back(concat("rare", k));
    for (std::size_t k = 0; k < options.private_types; ++k) types.push_back(concat("private", k));
    types.push_back("doublet"), types.push_back("empty");
    io::Dataset data{study.counts(), {io::numbered("barcode", study.types().size())}};
    data.obs.columns = {io::categorical("batch", io::numbered("batch", options.batches), study.batches()),
                        io::categorical("cell_type", types, study.types())};
    for (std::size_t g = 0; g < options.genes; ++g) {
        const std::size_t owner = study.model().marker_of(g);
        data.var.index.push_back(g < simulate::StudyModel::mitochondrial_genes ? concat("MT-", g)
                                 : owner < options.all_types()                 ? concat(types[owner], "-marker", g)
                                                                               : concat("gene", g));
    }
    return data;
}

/// With `as_samples`, `output` is a folder that gets one file for each batch and sheet.csv.
inline void simulate_file(simulate::StudyOptions options, const Path& output, bool as_samples,
                          const Settings& settings = {}) {
    options.seed = settings.seed;
    const simulate::Study study(options);
    const io::Dataset data = simulated_dataset(study);
    if (!as_samples) return io::ResultFile(output).write(data, {}, settings.progress);
    std::string sheet = "sample,path\n";
    for (std::size_t b = 0; b < options.batches; ++b) {
        std::vector<std::uint32_t> barcodes(study.first_barcode(b + 1) - study.first_barcode(b));
        std::iota(barcodes.begin(), barcodes.end(), static_cast<std::uint32_t>(study.first_barcode(b)));
        io::ResultFile(output / concat("batch", b, ".h5ad"))
            .write({study.counts(b), io::take_rows(data.obs, barcodes), data.var}, {}, settings.progress);
        sheet += concat("batch", b, ",batch", b, ".h5ad\n");
    }
    io::write_text(io::Output(output / "sheet.csv"), sheet);
}

}  // namespace limpid::pipeline
