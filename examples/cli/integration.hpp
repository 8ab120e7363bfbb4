#pragma once

// What the commands that embed cells share.

#include <limpid/pipeline/embedded_result.hpp>

#include "program.hpp"

namespace cli {

inline void add_inputs_option(CLI::App& command, std::vector<limpid::pipeline::Input>& inputs, std::string& batch) {
    const auto set = [&inputs](const std::vector<std::string>& paths) {
        for (const auto& path : paths) inputs.push_back({path});
    };
    command.add_option_function<std::vector<std::string>>("INPUT", set, "matrices of cells, or quantifiers' folders")
        ->required();
    command.add_option("--batch", batch, "the column that names each cell's batch; default: each input is one");
}

inline void add_layers_option(
    CLI::App& command, std::vector<std::string>& layers,
    const std::string& help = "counts,zscores,dispersions or none; default: counts up to 2 GiB") {
    command.add_option("--layers", layers, help)->delimiter(',')->allow_extra_args(false);
}

inline void print_clusters(Program& program, const Json& summary) {
    program.say(summary["cells"], " cells in ", summary["batches"].size(),
                summary["batches"].size() == 1 ? " batch, " : " batches, ", summary["clusters"], " clusters; ",
                summary["variable_genes"], " variable genes, ", summary["modelled_genes"], " of ", summary["genes"],
                " modelled");
    program.print_remarks(summary);
}

}  // namespace cli
