#pragma once

// How another thread stops limpid's work between its reports of progress, which can be seconds apart.

#include <atomic>
#include <utility>

#include <limpid/core/error.hpp>

namespace limpid {
namespace detail {

/// That of the work which this thread is doing, or null. The parallel loops hand it on to their tasks.
inline const std::atomic<bool>*& stop_flag() {
    thread_local const std::atomic<bool>* flag = nullptr;
    return flag;
}

}  // namespace detail

/// While one lives, the work that this thread starts throws Cancelled soon after the `flag` is set. Null for no flag.
class StopWhen {
public:
    explicit StopWhen(const std::atomic<bool>* flag) : before_(std::exchange(detail::stop_flag(), flag)) {}
    ~StopWhen() { detail::stop_flag() = before_; }
    StopWhen(const StopWhen&) = delete;
    StopWhen& operator=(const StopWhen&) = delete;

private:
    const std::atomic<bool>* before_;
};

/// Throws Cancelled if this thread's work is to stop. Each parallel task calls it, and so does any long serial loop.
inline void stop_if_asked() {
    const std::atomic<bool>* flag = detail::stop_flag();
    if (flag != nullptr && flag->load(std::memory_order_relaxed)) throw Cancelled();
}

}  // namespace limpid
