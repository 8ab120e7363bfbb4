#pragma once

// What the commands share: common options, progress and printing.

#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <iostream>
#include <string>

#include <unistd.h>
#include <CLI/CLI.hpp>

#include <limpid/pipeline/common.hpp>

namespace cli {

using limpid::io::Json, limpid::io::Path;

inline volatile std::sig_atomic_t stop_signal = 0;

struct Program {
    CLI::App app{"Takes raw single-cell counts to clean, batch-corrected, clustered cells.", "limpid"};
    limpid::pipeline::Settings settings;
    int threads = 0;
    bool quiet = false;
    std::function<int()> chosen;  ///< returns the exit status

    /// A command with the options that all have. `run` is called once the arguments are parsed.
    CLI::App& add_command(const std::string& name, const std::string& purpose, std::function<int()> run) {
        CLI::App& command = *app.add_subcommand(name, purpose);
        command.callback([this, run = std::move(run)] { chosen = run; });
        command.add_option("--threads", threads, "default: the cores this process may use")
            ->check(CLI::Range(1, 4096))
            ->group("Common");
        command.add_option("--seed", settings.seed, "one seed gives one result, on any number of threads")
            ->check(CLI::NonNegativeNumber)
            ->capture_default_str()
            ->group("Common");
        command
            .add_option_function<std::uint64_t>(
                "--memory", [this](std::uint64_t bytes) { settings.reading.memory = static_cast<double>(bytes); },
                "budget, such as 8GB; default: the cgroup's or the machine's")
            ->transform(CLI::AsSizeValue(true))
            ->group("Common");
        command.add_flag("--quiet", quiet, "print only warnings and errors")->group("Common");
        return command;
    }

    void add_reading_options(CLI::App& command) {
        const std::map<std::string, limpid::io::Rows> rows{{"genes", limpid::io::Rows::genes},
                                                           {"cells", limpid::io::Rows::cells}};
        command
            .add_option("--layer", settings.reading.layer, "X, raw or a layer's name; default: where the counts are")
            ->group("Reading");
        command
            .add_option("--feature-type", settings.feature_type, "default: Gene Expression, or the file's only type")
            ->group("Reading");
        command
            .add_option_function<std::string>(
                "--rows", [this, rows](const std::string& name) { settings.reading.rows = rows.at(name); },
                "what the rows of a dense text table are, if its names do not show")
            ->check(CLI::IsMember({"genes", "cells"}))
            ->group("Reading");
    }

    /// One line on a terminal, rewritten at most ten times a second.
    bool show_progress(const limpid::Progress& progress) {
        const auto now = std::chrono::steady_clock::now();
        if (!quiet && on_terminal_ && (progress.stage != stage_ || now - shown_ > std::chrono::milliseconds(100))) {
            stage_ = progress.stage, shown_ = now;
            std::cerr << "\r\33[K" << progress.stage;
            if (progress.done > 0)
                std::cerr << ' ' << progress.done << (progress.total > 0 ? limpid::concat(" of ", progress.total) : "");
        }
        return stop_signal == 0;
    }

    void clear_progress() {
        if (!std::exchange(stage_, "").empty()) std::cerr << "\r\33[K";
    }

    /// Names from users' files may hold control characters, which a terminal would obey.
    template <class... Parts>
    void print(std::ostream& to, const Parts&... parts) {
        std::string line = limpid::concat(parts...);
        std::replace_if(
            line.begin(), line.end(), [](unsigned char c) { return (c < ' ' && c != '\n') || c == 127; }, '?');
        clear_progress();
        to << line << std::endl;
    }

    template <class... Parts>
    void say(const Parts&... parts) {
        if (!quiet) print(std::cout, parts...);
    }

    void print_facts(const Json& facts, bool as_json) {
        if (as_json) return print(std::cout, limpid::io::json_text(facts, 2));
        for (const auto& [name, value] : facts.items()) {
            print(std::cout, std::left, std::setw(20), name,
                  value.is_string() ? value.get<std::string>() : limpid::io::json_text(value));
        }
    }

    void print_remarks(const Json& summary, const std::string& subject = "") {
        for (const Json& note : summary.value("notes", Json::array())) say("note: ", subject, note.get<std::string>());
        for (const Json& warning : summary.value("warnings", Json::array())) {
            print(std::cerr, "warning [", warning["code"].get<std::string>(), "]: ", subject,
                  warning["message"].get<std::string>());
        }
    }

private:
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    std::string stage_;
    std::chrono::steady_clock::time_point shown_;
};

/// An option for each field of a method's options. They are applied by `apply`, so that they override a preset.
template <class Options>
class Tuning {
public:
    void add_to(CLI::App& command, const std::vector<std::string>& main_names = {}) {
        for_each_field(given_, [&]<class Value>(const std::string& name, Value& value, const char* meaning) {
            CLI::Option* option =
                options_.emplace_back(command.add_option("--" + name, value, meaning)->capture_default_str());
            if constexpr (!std::is_same_v<Value, bool>) option->check(CLI::Range(0.0, 1e15).description(""));
            if (std::count(main_names.begin(), main_names.end(), name) == 0) option->group("Tuning");
        });
    }

    void apply(Options& options) const {
        const Json values = limpid::pipeline::fields_of(given_);
        std::size_t next = 0;
        for_each_field(options, [&](const char* name, auto& value, const char*) {
            if (options_[next++]->count() > 0) values[name].get_to(value);
        });
    }

private:
    Options given_;
    std::vector<CLI::Option*> options_;
};

inline void add_method_option(CLI::App& command, std::string& method) {
    command.add_option("--method", method, "published: the papers' estimators and constants")
        ->check(CLI::IsMember({"default", "published"}));
}

/// Null if no report is wanted.
inline std::unique_ptr<limpid::io::Output> claim_report(const Path& report, const std::vector<Path>& inputs,
                                                        const Path& result) {
    if (report.empty()) return nullptr;
    auto output = std::make_unique<limpid::io::Output>(report, inputs);
    if (output->target() == std::filesystem::weakly_canonical(std::filesystem::absolute(result)))
        throw limpid::io::FileError(report, "the report and the result need different names");
    return output;
}

inline std::string percent(double share) { return limpid::concat(std::fixed, std::setprecision(1), 100 * share, '%'); }

void add_sweep(Program& program);
void add_integrate(Program& program);
void add_apply(Program& program);
void add_decode(Program& program);
void add_run(Program& program);
void add_info(Program& program);
void add_simulate(Program& program);
void add_evaluate(Program& program);

}  // namespace cli
