// `limpid info`

#include <string>

#include <limpid/pipeline/info.hpp>

#include "program.hpp"

namespace cli {
namespace {

struct InfoArguments {
    Path input;
    bool json = false;
};

/// A line for each key, so that people and programs are told the same facts under the same names.
void print_table(Terminal& terminal, const limpid::io::Json& facts) {
    for (const auto& [name, value] : facts.items()) {
        terminal.print("{:<20}{}", name, value.is_string() ? value.get<std::string>() : limpid::io::json_text(value));
    }
}

int info(Program& program, const InfoArguments& arguments) {
    const limpid::study::DatasetInfo facts = limpid::pipeline::info(arguments.input, program.settings);
    if (arguments.json) {
        program.terminal.print_json(facts);
    } else {
        print_table(program.terminal, facts);
    }
    return success;
}

}  // namespace

void add_info(Program& program) {
    const auto [parser, arguments] = program.add_command("info", "Say what a file holds", info);
    parser.add_option("INPUT", arguments.input, "a matrix, or a quantifier's folder")->required();
    parser.add_flag("--json", arguments.json, "print JSON");
    program.add_reading_options(parser);
}

}  // namespace cli
