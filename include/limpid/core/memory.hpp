#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <string>
#include <string_view>

#include <unistd.h>

#include <limpid/core/error.hpp>

namespace limpid {

/// The machine's memory, or the tightest limit on this process's cgroup and those above it.
inline double usable_memory() {
    double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.starts_with("0::");
        if (!unified && line.find(":memory:") == std::string::npos) continue;
        const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
        for (std::filesystem::path group = line.substr(line.find(':', line.find(':') + 1) + 1);;
             group = group.parent_path()) {
            std::ifstream file(root + group.string() + (unified ? "/memory.max" : "/memory.limit_in_bytes"));
            if (double limit = 0; file >> limit) bytes = std::min(bytes, limit);
            if (!group.has_relative_path()) break;
        }
    }
    return bytes;
}

inline std::string size_text(double bytes) {
    return bytes < 1e9 ? concat(std::fixed, std::setprecision(0), bytes / 1e6, " MB")
                       : concat(std::fixed, std::setprecision(1), bytes / 1e9, " GB");
}

inline void require_memory(double needed, double budget, std::string_view job) {
    if (needed <= budget) return;
    throw InputError(concat(job, " needs about ", size_text(needed), " of memory, and the budget is ",
                            size_text(budget), "; raise --memory or use a larger machine"));
}

}  // namespace limpid
