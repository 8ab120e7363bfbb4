#pragma once

// Settings of the whole process, which a library must leave to its host.

#include <algorithm>
#include <cmath>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#if __has_include(<malloc.h>)
#include <malloc.h>
#endif
#include <sys/resource.h>

#include <limpid/core/machine.hpp>
#include <limpid/study/budget.hpp>

namespace cli {

/// Blocks of cells come and go by the thousand, and should not be handed back to the system each time.
inline void tune_malloc() {
#ifdef M_MMAP_THRESHOLD
    constexpr int megabyte = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, 16 * megabyte);
    mallopt(M_TRIM_THRESHOLD, 64 * megabyte);
    // A heap for each thread would reserve 64 MB of address space.
    if (!std::isinf(limpid::detail::address_space_left())) mallopt(M_ARENA_MAX, 1);
#endif
}

/// Each input that stays on disk stays open.
inline void allow_many_open_files() {
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return;
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

/// How many of the `wanted` threads the system will start, the caller's included. oneTBB aborts if it is refused one,
/// as it may be under `ulimit -u` or a container's limit on processes.
inline int threads_that_start(int wanted) {
    std::mutex gate;
    std::vector<std::jthread> started;
    const std::lock_guard closed(gate);  // so that all live at once; it opens before they are joined
    try {
        while (std::ssize(started) + 1 < wanted) started.emplace_back([&] { const std::lock_guard pass(gate); });
        return wanted;
    } catch (const std::system_error&) {
        return std::max(1, static_cast<int>(started.size() / 2));  // the user's other jobs draw on the same limit
    }
}

/// Those that were `asked` for or, if 0, one for each core, as far as the memory `budget` and the system allow.
inline int threads_for(int asked, double budget) {
    const int wanted = asked > 0 ? asked : limpid::usable_cores();
    const double memory = std::min(budget, limpid::usable_memory());
    return threads_that_start(std::min(wanted, limpid::study::threads_within(memory)));
}

}  // namespace cli
