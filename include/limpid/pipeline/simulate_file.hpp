#pragma once

// `limpid simulate`: a study with known truth, streamed to disk.

#include <cstddef>
#include <string>

#include <limpid/dataset/format.hpp>
#include <limpid/io/write.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/simulate/study.hpp>
#include <limpid/study/simulated.hpp>

namespace limpid::pipeline {
namespace detail {

/// A file for each batch, and the sheet that lists them.
inline void write_samples(const simulate::Study& simulation, const Path& folder, const Settings& settings) {
    const io::Dataset whole = study::simulated_dataset(simulation);
    std::string sheet = "sample,path\n";
    for (std::size_t b = 0; b < simulation.model().options().batches; ++b) {
        const std::string file = fmt::format("batch{}.h5ad", b);
        io::ResultFile(folder / file).write(study::simulated_batch(simulation, whole, b), {}, settings.progress);
        sheet += fmt::format("batch{},{}\n", b, file);
    }
    io::write_text(io::Output(folder / "sheet.csv"), sheet);
}

}  // namespace detail

/// With `as_samples`, `output` is a folder that gets one file for each batch and sheet.csv.
inline void simulate_file(simulate::StudyOptions options, const Path& output, bool as_samples,
                          const Settings& settings = {}) {
    options.seed = settings.seed;
    const simulate::Study simulation(options);
    if (as_samples) {
        detail::write_samples(simulation, output, settings);
    } else {
        io::ResultFile(output).write(study::simulated_dataset(simulation), {}, settings.progress);
    }
}

}  // namespace limpid::pipeline
