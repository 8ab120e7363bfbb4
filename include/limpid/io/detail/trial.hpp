#pragma once

// Trying work that may crash or never end, in a child process that ends with it.

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <fstream>
#include <functional>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <string_view>

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

namespace limpid::io::detail {

/// fork() runs the handlers of every library in the process, and that of OpenBLAS hangs while another thread is in it.
#ifdef LIMPID_NO_FORK
inline constexpr bool may_fork = false;
#else
inline constexpr bool may_fork = true;
#endif

/// What the child may use.
struct TrialLimits {
    unsigned seconds = 1;   ///< of processor time, for each step
    std::size_t bytes = 0;  ///< of memory, beyond what the parent has
};

/// The work of a trial is done in steps. Each begins by saying what is to be reported if the child ends in it.
class Trial {
public:
    /// Runs `work` in a child, and returns the last thing that it said. Nothing if there could be no child, or it was
    /// stopped for a reason that is not the work's fault. The work must use no other thread, and throw nothing.
    static std::optional<std::string> run(const TrialLimits& limits, const std::function<void(Trial&)>& work) {
        if constexpr (!may_fork) return std::nullopt;
        void* shared = ::mmap(nullptr, sizeof(Trial), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (shared == MAP_FAILED) return std::nullopt;
        const auto unmap = [](Trial* place) { ::munmap(place, sizeof(Trial)); };
        const std::unique_ptr<Trial, decltype(unmap)> trial(new (shared) Trial(limits), unmap);
        const pid_t child = ::fork();
        if (child == 0) trial->be_child(work);
        if (child < 0 || was_stopped_from_outside(child)) return std::nullopt;
        return trial->report_.data();
    }

    /// Begins a step, with its own allowance of time.
    void step(std::string_view report) {
        constexpr unsigned waits_per_second = 30;  // then a slow disk, or a lock of a thread that the child lacks
        report_[report.copy(report_.data(), report_.size() - 1)] = '\0';
        const itimerval processor_time{.it_interval = {}, .it_value = {.tv_sec = limits_.seconds, .tv_usec = 0}};
        ::setitimer(ITIMER_PROF, &processor_time, nullptr);
        ::alarm(waits_per_second * limits_.seconds);
    }

private:
    /// What ends work that has crashed, or has used up its processor time.
    static constexpr std::array faults{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    static constexpr std::size_t longest_report = 2048;

    explicit Trial(const TrialLimits& limits) : limits_(limits) {}

    /// It dies without a word, a core dump, or any handler of the parent's.
    [[noreturn]] void be_child(const std::function<void(Trial&)>& work) noexcept {
        ::close(STDERR_FILENO);
        ::prctl(PR_SET_DUMPABLE, 0);
        for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
        sigset_t none;
        ::sigemptyset(&none);
        ::sigprocmask(SIG_SETMASK, &none, nullptr);
        step("");
        limit_memory();
        work(*this);
        ::_exit(0);
    }

    void limit_memory() const {
        rlim_t pages = 0;
        rlimit limit{};
        if (!(std::ifstream("/proc/self/statm") >> pages) || ::getrlimit(RLIMIT_AS, &limit) != 0) return;
        limit.rlim_cur = std::min(limit.rlim_cur, pages * ::sysconf(_SC_PAGESIZE) + limits_.bytes);
        ::setrlimit(RLIMIT_AS, &limit);
    }

    /// Waits for the child to end.
    static bool was_stopped_from_outside(pid_t child) {
        int status = 0;
        while (::waitpid(child, &status, 0) < 0) {
            if (errno != EINTR) return false;  // it has ended, and the host program reaps all children
        }
        return WIFSIGNALED(status) && std::ranges::count(faults, WTERMSIG(status)) == 0;
    }

    TrialLimits limits_;
    std::array<char, longest_report> report_ = {};
};

}  // namespace limpid::io::detail
