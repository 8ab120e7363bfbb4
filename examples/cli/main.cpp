// The program `limpid`: it parses the arguments, prepares the process, runs one command and reports how that ended.

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <new>
#include <optional>
#include <string>

#include <hdf5.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <limpid/core/stop.hpp>
#include <limpid/core/version.hpp>

#include "process.hpp"
#include "program.hpp"

namespace {

/// The signal that asked the work to stop, or 0.
volatile std::sig_atomic_t stop_signal = 0;
std::atomic<bool> is_stopping = false;

/// The first signal stops the work within a moment, which removes partial files. A second one kills.
void ask_to_stop(int signal) {
    stop_signal = signal;
    is_stopping = true;
    std::signal(signal, SIG_DFL);
}

void handle_signals() {
    std::signal(SIGINT, ask_to_stop);
    std::signal(SIGTERM, ask_to_stop);
    std::signal(SIGXFSZ, SIG_IGN);  // so that a file-size limit is reported like a full disk
}

void add_commands(cli::Program& program) {
    program.app.require_subcommand(1);
    program.app.set_version_flag("--version", std::string(limpid::version));
    cli::add_run(program);
    cli::add_sweep(program);
    cli::add_integrate(program);
    cli::add_apply(program);
    cli::add_tables(program);
    cli::add_decode(program);
    cli::add_info(program);
    cli::add_simulate(program);
    cli::add_evaluate(program);
}

/// An exit status if there is no command to run, as after a mistake or --help.
std::optional<int> parse(CLI::App& app, int argc, char** argv) {
    if (argc == 1) {
        std::cerr << app.help();
        return cli::bad_input;
    }
    try {
        app.parse(argc, argv);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? cli::success : cli::bad_input;
    }
}

/// Returns the exit status.
int run_chosen(cli::Program& program) {
    const int threads = cli::threads_for(program.threads, program.settings.reading.memory);
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    const auto fail = [&](int status, const char* message) {
        program.terminal.complain("limpid: {}", message);
        return status;
    };
    const auto work = [&] {
        const limpid::StopWhen signalled(&is_stopping);
        return program.chosen();
    };
    try {
        return tbb::task_arena(threads).execute(work);
    } catch (const limpid::InputError& error) {
        return fail(cli::bad_input, error.what());
    } catch (const std::bad_alloc&) {
        return fail(cli::failure, "out of memory; set --memory to what is really free, or raise `ulimit -v`");
    } catch (const std::exception& error) {
        return fail(cli::failure, error.what());
    }
}

}  // namespace

int main(int argc, char** argv) {
    unsetenv("HDF5_USE_FILE_LOCKING");  // it would have HDF5 demand locks, which the file system may lack
    H5dont_atexit();                    // HDF5's own clean-up crashes on a file that a full disk kept it from closing
    cli::tune_malloc();
    cli::allow_many_open_files();
    cli::Program program;
    add_commands(program);
    if (const std::optional<int> status = parse(program.app, argc, argv)) return *status;

    handle_signals();
    program.settings.progress = [&](const limpid::Progress& progress) {
        program.terminal.show_progress(progress);
        return stop_signal == 0;
    };
    const int status = run_chosen(program);
    program.terminal.clear_progress();
    // A shell knows that its child was interrupted only if the child dies of the signal.
    if (stop_signal != 0 && status != cli::success) std::raise(stop_signal);
    return status;
}
