// The commands that use a fitted model.

#include <limpid/pipeline/apply_model.hpp>
#include <limpid/pipeline/decode_genes.hpp>
#include <limpid/pipeline/evaluate.hpp>

#include "integration.hpp"

namespace cli {

void add_apply(Program& program) {
    const auto job = std::make_shared<limpid::pipeline::ApplyJob>();
    const auto batch_name = std::make_shared<std::string>();
    CLI::App& command = program.add_command(
        "apply", "Place new cells in a fitted model, without training", [&program, job, batch_name] {
            for (auto& input : job->inputs) input.batch = *batch_name;
            print_clusters(program, limpid::pipeline::apply_model(*job, program.settings));
            program.say("Wrote ", job->output.string());
            return 0;
        });
    command.add_option("FITTED", job->fitted, "a result of integrate")->required();
    add_inputs_option(command, job->inputs, job->batch);
    command
        .add_option("--batch-name", *batch_name,
                    "one batch for all inputs; if the model knows it, its offsets are used")
        ->excludes("--batch");
    command.add_option("-o,--output", job->output, "an .h5ad file")->required();
    add_layers_option(command, job->writing.layers);
    program.add_reading_options(command);
}

void add_decode(Program& program) {
    const auto job = std::make_shared<limpid::pipeline::DecodeJob>();
    CLI::App& command = program.add_command("decode", "Write denoised values of chosen genes", [&program, job] {
        program.print_remarks(limpid::pipeline::decode_genes(*job, program.settings));
        program.say("Wrote ", job->output.string());
        return 0;
    });
    command.add_option("FITTED", job->fitted, "a result of integrate or apply")->required();
    command.add_option("--genes", job->genes, "symbols or ids, separated by commas")
        ->required()
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("-o,--output", job->output, ".h5ad, .h5 or a folder")->required();
    add_layers_option(command, job->layers, "of counts, zscores and dispersions; X gets the first; default: counts");
}

void add_evaluate(Program& program) {
    struct Arguments {
        Path result;
        std::string labels;
        bool json = false;
    };
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& command =
        program.add_command("evaluate", "Score a result against known cell types", [&program, arguments] {
            const Json scores = limpid::pipeline::evaluate(arguments->result, arguments->labels, program.settings);
            if (arguments->json) return program.print_facts(scores, true), 0;
            const auto shown = [&](const std::string& name) {
                return scores.contains(name) && std::isfinite(scores[name].get<double>())
                           ? limpid::concat(std::fixed, std::setprecision(3), scores[name].get<double>())
                           : "-";
            };
            program.print(std::cout, "            before   after");
            for (const std::string name : {"ari", "nmi", "purity", "transfer", "mixing", "cv_hvg", "cv_lvg"}) {
                program.print(std::cout, std::left, std::setw(10), name, std::right, std::setw(8),
                              shown(name + "_before"), std::setw(8), shown(name));
            }
            return 0;
        });
    command.add_option("RESULT", arguments->result, "a result of integrate, apply or run")->required();
    command.add_option("--labels", arguments->labels, "the column of known types")->required();
    command.add_flag("--json", arguments->json, "print JSON");
}

}  // namespace cli
