#pragma once

// The result file of `integrate` and `apply`, which is checked and claimed before the long work.

#include <vector>

#include <limpid/io/write.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/inputs.hpp>

namespace limpid::pipeline::detail {

inline void require_h5ad(const Path& output) {
    if (io::format_of(output) != io::Format::h5ad) {
        throw io::FileError(output, "only h5ad can hold an embedding and a model; end the name in .h5ad");
    }
}

/// The output may take the place of no input, nor of any of `also_read`.
inline io::ResultFile claim_result(const Path& output, const std::vector<Input>& inputs,
                                   const std::vector<Path>& also_read = {}) {
    std::vector<Path> sources = files_behind(paths_of(inputs), /*prefer_raw=*/false);
    sources.insert(sources.end(), also_read.begin(), also_read.end());
    return io::ResultFile(output, sources);
}

}  // namespace limpid::pipeline::detail
