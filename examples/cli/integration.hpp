#pragma once

// What the commands that embed cells share.

#include <string>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/pipeline/inputs.hpp>
#include <limpid/study/summaries.hpp>

#include "methods.hpp"
#include "program.hpp"

namespace cli {

/// How to integrate, as `integrate` and `run` are told.
struct IntegrationArguments {
    Tuning<limpid::cardec::Options> tuning;
    bool embedding_only = false;

    void add_embedding_only_option(CLI::App& parser) {
        parser.add_flag("--embedding-only", embedding_only, "no LVG branch and no count models");
    }

    void add_tuning_options(CLI::App& parser) {
        tuning.add_to(parser, {"clusters", "variable-genes", "cluster-weight"});
    }

    limpid::cardec::Options options(const std::string& method) const {
        using limpid::cardec::Options;
        Options chosen = tuning.applied_to(method == "published" ? Options::published() : Options());
        chosen.embedding_only = embedding_only;
        return chosen;
    }
};

inline void add_inputs_option(CLI::App& parser, std::vector<limpid::pipeline::Input>& inputs, std::string& batch) {
    const auto set = [&inputs](const std::vector<std::string>& paths) {
        for (const auto& path : paths) inputs.push_back({.path = path});
    };
    parser.add_option_function<std::vector<std::string>>("INPUT", set, "matrices of cells, or quantifiers' folders")
        ->required();
    parser.add_option("--batch", batch, "the column that names each cell's batch; default: each input is one");
}

inline void add_layers_option(
    CLI::App& parser, std::vector<std::string>& layers,
    const std::string& help = "counts,zscores,dispersions or none; default: counts up to 2 GiB") {
    parser.add_option("--layers", layers, help)->delimiter(',')->allow_extra_args(false);
}

inline void print_clusters(Terminal& terminal, const limpid::study::EmbeddingSummary& summary) {
    terminal.say("{} cells in {} {}, {} clusters; {} variable genes, {} of {} modelled", summary.cells,
                 summary.batches.size(), summary.batches.size() == 1 ? "batch" : "batches", summary.clusters,
                 summary.variable_genes, summary.modelled_genes, summary.genes);
    terminal.print_remarks(summary);
}

}  // namespace cli
