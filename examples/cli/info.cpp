#include <limpid/pipeline/info.hpp>

#include "program.hpp"

namespace cli {

void add_info(Program& program) {
    struct Arguments {
        Path input;
        bool json = false;
    };
    const auto arguments = std::make_shared<Arguments>();
    CLI::App& command = program.add_command("info", "Say what a file holds", [&program, arguments] {
        program.print_facts(limpid::pipeline::info(arguments->input, program.settings), arguments->json);
        return 0;
    });
    command.add_option("INPUT", arguments->input, "a matrix, or a quantifier's folder")->required();
    command.add_flag("--json", arguments->json, "print JSON");
    program.add_reading_options(command);
}

}  // namespace cli
