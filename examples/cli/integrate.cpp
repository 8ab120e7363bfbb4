#include <limpid/pipeline/integrate_files.hpp>
#include <limpid/pipeline/integration_view.hpp>
#include <limpid/report/report.hpp>

#include "integration.hpp"

namespace cli {

void add_integrate(Program& program) {
    struct Arguments {
        limpid::pipeline::IntegrateJob job;
        Tuning<limpid::cardec::Options> tuning;
        std::string method;
        bool embedding_only = false;
        Path report;
    };
    const auto arguments = std::make_shared<Arguments>();
    auto& job = arguments->job;
    CLI::App& command =
        program.add_command("integrate", "Correct batches, cluster and denoise", [&program, &job, arguments] {
            if (arguments->method == "published") job.options = limpid::cardec::Options::published();
            arguments->tuning.apply(job.options);
            job.options.embedding_only = arguments->embedding_only;
            const auto report = claim_report(arguments->report,
                                             limpid::pipeline::files_behind(paths_of(job.inputs), false), job.output);
            job.writing.umap |= report != nullptr;
            const Json summary = limpid::pipeline::integrate_files(job, program.settings);
            print_clusters(program, summary);
            if (report)
                limpid::io::write_text(
                    *report,
                    limpid::report::render(
                        {{}, summary, limpid::pipeline::view_of_integration(job.output, {}, program.settings)}));
            program.say("Wrote ", job.output.string());
            return 0;
        });
    add_inputs_option(command, job.inputs, job.batch);
    command.add_option("-o,--output", job.output, "an .h5ad file")->required();
    add_layers_option(command, job.writing.layers);
    command.add_flag("--embedding-only", arguments->embedding_only, "no LVG branch and no count models");
    command.add_flag("--umap", job.writing.umap, "also store X_umap");
    command.add_option("--report", arguments->report, "also write this HTML report");
    add_method_option(command, arguments->method);
    program.add_reading_options(command);
    arguments->tuning.add_to(command, {"clusters", "variable-genes", "cluster-weight"});
}

}  // namespace cli
