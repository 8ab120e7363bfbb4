#pragma once

// The memory budget: its default, and the refusal of a job that does not fit it.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <string>
#include <string_view>

#include <unistd.h>

#include <limpid/core/error.hpp>

namespace limpid {
namespace detail {

/// The tightest limit in the files called `name` of a cgroup and of those above it; infinite if none has one.
inline double tightest_limit(const std::string& mount, std::filesystem::path group, const char* name) {
    double tightest = INFINITY;
    while (true) {
        std::ifstream file(mount + (group / name).string());
        if (double limit = 0; file >> limit) tightest = std::min(tightest, limit);
        if (!group.has_relative_path()) return tightest;
        group = group.parent_path();
    }
}

/// The memory limit behind one line of /proc/self/cgroup, which reads ID:CONTROLLERS:PATH.
inline double cgroup_limit(const std::string& line) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) return tightest_limit("/sys/fs/cgroup", group, "memory.max");
    if (line.find(":memory:") == std::string::npos) return INFINITY;
    return tightest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
}

inline constexpr double megabyte = 1e6;
inline constexpr double gigabyte = 1e9;

/// "512 MB" or "3.2 GB".
inline std::string size_text(double bytes) {
    if (bytes < gigabyte) return concat(std::fixed, std::setprecision(0), bytes / megabyte, " MB");
    return concat(std::fixed, std::setprecision(1), bytes / gigabyte, " GB");
}

/// Up to the last digit that `size_text` shows, so that the size which a refusal names is enough.
inline double rounded_up(double bytes) {
    constexpr double tenth_of_a_gigabyte = 1e8;
    const double step = bytes < gigabyte ? megabyte : tenth_of_a_gigabyte;
    return std::ceil(bytes / step) * step;
}

/// The refusal of a job, such as "cleaning this sample", that needs more bytes than the budget.
struct OverBudget : InputError {
    std::string job;
    double needed;
    double budget;

    OverBudget(std::string_view name, double bytes_needed, double bytes_allowed)
        : InputError(concat(name, " needs about ", size_text(rounded_up(bytes_needed)),
                            " of memory, and the budget is ", size_text(bytes_allowed),
                            "; raise --memory or use a larger machine")),
          job(name),
          needed(bytes_needed),
          budget(bytes_allowed) {}
};

inline void require_memory(double needed, double budget, std::string_view job) {
    if (!(needed <= budget)) throw OverBudget(job, needed, budget);
}

}  // namespace detail

/// In bytes: the machine's memory, or the tightest limit on this process's cgroup and those above it.
inline double usable_memory() {
    double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) bytes = std::min(bytes, detail::cgroup_limit(line));
    return bytes;
}

}  // namespace limpid
