#include <limpid/pipeline/simulate_file.hpp>

#include "program.hpp"

namespace cli {

void add_simulate(Program& program) {
    struct Arguments {
        limpid::simulate::StudyOptions options;
        Path output;
        bool as_samples = false;
    };
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& command = program.add_command("simulate", "Make a study with known truth", [&program, arguments] {
        limpid::pipeline::simulate_file(arguments->options, arguments->output, arguments->as_samples, program.settings);
        program.say("Wrote ", arguments->output.string());
        return 0;
    });
    const auto add = [&](const char* name, auto& value, const char* help) {
        command.add_option(name, value, help)->capture_default_str();
    };
    auto& options = arguments->options;
    command.add_option("-o,--output", arguments->output, ".h5ad, .h5 or a folder")->required();
    command.add_flag("--samples", arguments->as_samples,
                     "make the output a folder with a file for each batch and sheet.csv");
    add("--cells", options.cells, "in all");
    add("--batches", options.batches, "of equal size");
    add("--empties", options.empties, "empty droplets in all; with any, cells get soup too");
    add("--genes", options.genes, "a quarter of them are never expressed");
    add("--depth", options.depth, "a cell's median molecules");
    add("--types", options.types, "common types");
    add("--rare-types", options.rare_types, "further types, each with --rare-share of the cells");
    add("--rare-share", options.rare_share, "of all cells");
    add("--private-types", options.private_types, "further types, each in one batch alone");
    add("--private-share", options.private_share, "of that batch");
    add("--batch-effect", options.batch_effect, "sd of a gene's log fold change in a batch");
    add("--soup", options.soup, "a droplet's ambient molecules, as a share of the depth");
    add("--doublets", options.doublets, "share of droplets with a second cell");
}

}  // namespace cli
