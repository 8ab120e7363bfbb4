#pragma once

// The program: its parser, and what all commands share. Each command has a struct of its arguments, a function that
// runs it, and an `add_` function that declares its options.

#include <functional>
#include <memory>
#include <string>

#include <CLI/CLI.hpp>

#include <limpid/pipeline/common.hpp>

#include "size.hpp"
#include "terminal.hpp"

namespace cli {

using limpid::io::Path;

/// The exit statuses.
inline constexpr int success = 0;
inline constexpr int failure = 1;
inline constexpr int bad_input = 2;

/// A command's parser, and the arguments that it is to fill.
template <class Arguments>
struct Command {
    CLI::App& parser;
    Arguments& arguments;
};

struct Program {
    CLI::App app{"Takes raw single-cell counts to clean, batch-corrected, clustered cells.", "limpid"};
    limpid::pipeline::Settings settings;
    int threads = 0;  ///< 0 for as many as the process may use
    Terminal terminal;
    std::function<int()> chosen;  ///< the command that was given; returns the exit status

    /// A command with the options that all have. If it is given, `chosen` calls `run` with its arguments.
    template <class Arguments>
    Command<Arguments> add_command(const std::string& name, const std::string& purpose,
                                   int (*run)(Program&, const Arguments&)) {
        const auto arguments = std::make_shared<Arguments>();
        const auto run_it = [this, run, arguments] { return run(*this, *arguments); };
        CLI::App& parser = *app.add_subcommand(name, purpose);
        parser.callback([this, run_it] { chosen = run_it; });
        add_common_options(parser);
        return {parser, *arguments};
    }

    void add_reading_options(CLI::App& parser) {
        const auto set_rows = [this](const std::string& name) {
            settings.reading.rows = name == "genes" ? limpid::io::Rows::genes : limpid::io::Rows::cells;
        };
        parser.add_option("--layer", settings.reading.layer, "X, raw or a layer's name; default: where the counts are")
            ->group("Reading");
        parser.add_option("--feature-type", settings.feature_type, "default: Gene Expression, or the file's only type")
            ->group("Reading");
        parser
            .add_option_function<std::string>("--rows", set_rows,
                                              "what the rows of a dense text table are, if its names do not show")
            ->check(CLI::IsMember({"genes", "cells"}))
            ->group("Reading");
    }

private:
    void add_common_options(CLI::App& parser) {
        constexpr int most_threads = 4096;
        parser.add_option("--threads", threads, "default: the cores this process may use")
            ->check(CLI::Range(1, most_threads))
            ->group("Common");
        parser.add_option("--seed", settings.seed, "one seed gives one result, on any number of threads")
            ->check(CLI::NonNegativeNumber)
            ->capture_default_str()
            ->group("Common");
        parser
            .add_option("--memory", settings.reading.memory,
                        "budget, such as 8GB; default: the cgroup's or the machine's")
            ->transform(as_bytes())
            ->check(CLI::NonNegativeNumber.description(""))
            ->type_name("SIZE")
            ->group("Common");
        parser.add_flag("--quiet", terminal.quiet, "print only warnings and errors")->group("Common");
    }
};

void add_run(Program& program);
void add_sweep(Program& program);
void add_integrate(Program& program);
void add_apply(Program& program);
void add_tables(Program& program);
void add_decode(Program& program);
void add_info(Program& program);
void add_simulate(Program& program);
void add_evaluate(Program& program);

}  // namespace cli
