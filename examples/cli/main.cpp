#if __has_include(<malloc.h>)
#include <malloc.h>
#endif
#include <oneapi/tbb/global_control.h>
#include <sys/resource.h>

#include "program.hpp"

namespace {

/// The first signal stops the work at its next report of progress, which removes partial files. A second one kills.
void stop_on_signals() {
    for (const int signal : {SIGINT, SIGTERM}) {
        std::signal(signal, [](int number) {
            cli::stop_signal = number;
            std::signal(number, SIG_DFL);
        });
    }
    std::signal(SIGXFSZ, SIG_IGN);  // so that a file-size limit is reported like a full disk
}

int run(cli::Program& program) {
    const int threads = program.threads > 0 ? program.threads : tbb::this_task_arena::max_concurrency();
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    const auto fail = [&](int status, const char* message) {
        program.print(std::cerr, "limpid: ", message);
        return status;
    };
    try {
        return tbb::task_arena(threads).execute(program.chosen);
    } catch (const limpid::InputError& error) {
        return fail(2, error.what());
    } catch (const std::bad_alloc&) {
        return fail(1, "out of memory; set --memory to what is really free");
    } catch (const std::exception& error) {
        return fail(1, error.what());
    }
}

}  // namespace

int main(int argc, char** argv) {
    H5dont_atexit();  // HDF5's own clean-up crashes on a file that a full disk kept it from closing
#ifdef M_MMAP_THRESHOLD
    // Blocks of cells come and go by the thousand, and should not be handed back to the system each time.
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {  // each input that stays on disk stays open
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    cli::Program program;
    program.app.require_subcommand(1);
    program.app.set_version_flag("--version", std::string(limpid::version));
    for (const auto add : {cli::add_run, cli::add_sweep, cli::add_integrate, cli::add_apply, cli::add_decode,
                           cli::add_info, cli::add_simulate, cli::add_evaluate})
        add(program);
    try {
        program.app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        if (argc == 1) std::cerr << program.app.help();
        return argc > 1 && program.app.exit(error) == 0 ? 0 : 2;
    }
    stop_on_signals();
    program.settings.progress = [&](const limpid::Progress& progress) { return program.show_progress(progress); };
    const int status = run(program);
    program.clear_progress();
    if (cli::stop_signal != 0 && status != 0) std::raise(cli::stop_signal);
    return status;
}
