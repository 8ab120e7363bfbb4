#pragma once

// What it takes to call any build of OpenBLAS from many threads. Define LIMPID_KEEP_BLAS_THREADS to do none of it, or
// to link another BLAS.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/core/error.hpp>
#include <limpid/core/machine.hpp>
#include <limpid/core/memory.hpp>

#ifndef LIMPID_KEEP_BLAS_THREADS
extern "C" {
void openblas_set_num_threads(int);
int openblas_get_num_threads();
int openblas_get_parallel();
char* openblas_get_config();
void* blas_memory_alloc(int);
void blas_memory_free(void*);
}
#endif

namespace limpid::detail {

/// Lets only so many threads in at once. Each thread keeps to one lane, so none waits while there are lanes for all.
class Lanes {
public:
    explicit Lanes(std::size_t count) : lanes_(count) {}

    std::unique_lock<std::mutex> enter() {
        static std::atomic<std::size_t> threads_seen = 0;
        thread_local const std::size_t number = threads_seen++;
        return std::unique_lock(lanes_[number % lanes_.size()].mutex);
    }

    /// Waits until all threads that are inside now have left.
    void drain() {
        for (Lane& lane : lanes_) const std::lock_guard passed(lane.mutex);
    }

private:
    static constexpr std::size_t cache_line = 64;
    struct alignas(cache_line) Lane {
        std::mutex mutex;
    };

    std::vector<Lane> lanes_;
};

/// The values of openblas_get_parallel().
enum class BlasBuild { serial, pthread, openmp };

/// The address space that OpenBLAS maps for each caller. If it cannot, it tries again for ever.
inline constexpr double blas_buffer_bytes = 0x1p27 + 0x1p20;

/// How many threads may be inside a build with that `config` at once. The serial one shares its buffers without a
/// lock, and gives wrong products. The others have two for each of MAX_THREADS, one of them for their own threads, and
/// crash when they run out.
inline std::size_t most_blas_callers(BlasBuild build, const std::string& config) {
    constexpr std::string_view key = "MAX_THREADS=";
    const std::size_t place = config.find(key);
    if (build == BlasBuild::serial || place == std::string::npos) return 1;
    return std::max<std::size_t>(1, std::stoul(config.substr(place + key.size())));
}

/// How many buffers to map in the address space that is left. It refuses if that would not hold one.
inline std::size_t affordable_blas_buffers(double bytes_left, std::size_t wanted) {
    constexpr double share_of_space = 0.125;  // the rest is for the job
    require(bytes_left >= blas_buffer_bytes, "OpenBLAS maps ", size_text(blas_buffer_bytes),
            " of memory, and the limit on this process's address space leaves ", size_text(bytes_left),
            "; raise `ulimit -v`, or the scheduler's h_vmem");
    const double affordable = std::floor(share_of_space * bytes_left / blas_buffer_bytes);
    return static_cast<std::size_t>(std::clamp(affordable, 1.0, static_cast<double>(wanted)));
}

#ifndef LIMPID_KEEP_BLAS_THREADS

inline BlasBuild blas_build() { return static_cast<BlasBuild>(openblas_get_parallel()); }

/// Under a limit on address space the buffers are mapped now, while there is room. OpenBLAS keeps those given back.
inline std::size_t prepare_blas_buffers() {
    const std::size_t most = most_blas_callers(blas_build(), openblas_get_config());
    const double bytes_left = address_space_left();
    if (std::isinf(bytes_left)) return most;
    const auto threads = static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
    std::vector<void*> buffers(affordable_blas_buffers(bytes_left, std::min(most, threads)));
    for (void*& buffer : buffers) buffer = blas_memory_alloc(0);
    for (void* buffer : buffers) blas_memory_free(buffer);
    return buffers.size();
}

inline Lanes& blas_lanes() {
    static Lanes lanes(prepare_blas_buffers());
    return lanes;
}

/// Holds OpenBLAS to one thread while any instance lives, then restores the host program's setting. limpid calls BLAS
/// from TBB tasks, where BLAS's own threads would oversubscribe the cores and change the order of sums. An instance
/// round a long job spares each product in it the switching, and its lock.
class SerialBlas {
public:
    SerialBlas() {
        blas_lanes();  // before the job takes the room for their buffers
        Hold& hold = shared_hold();
        const std::lock_guard lock(hold.mutex);
        if (hold.users == 0) hold.host_threads = openblas_get_num_threads();
        ++hold.users;
        // In the OpenMP build a count binds only the thread that sets it, so each caller does.
        const bool each_sets_it = blas_build() == BlasBuild::openmp;
        if (each_sets_it || (hold.users == 1 && hold.host_threads != 1)) openblas_set_num_threads(1);
        hold.covers_all_threads = !each_sets_it;
    }

    ~SerialBlas() {
        Hold& hold = shared_hold();
        const std::lock_guard lock(hold.mutex);
        --hold.users;
        if (hold.users > 0) return;
        hold.covers_all_threads = false;
        if (hold.host_threads == 1) return;
        blas_lanes().drain();  // of the calls that relied on this instance
        openblas_set_num_threads(hold.host_threads);
    }

    SerialBlas(const SerialBlas&) = delete;
    SerialBlas& operator=(const SerialBlas&) = delete;

    /// Whether a thread that is in a lane can rely on another's instance until it leaves.
    static bool is_held() { return shared_hold().covers_all_threads; }

private:
    struct Hold {
        std::mutex mutex;
        int users = 0;
        int host_threads = 1;
        std::atomic<bool> covers_all_threads = false;
    };

    static Hold& shared_hold() {
        static Hold hold;
        return hold;
    }
};

/// Lives round each call of BLAS or LAPACK. Within a job it locks only the thread's own lane.
class BlasCall {
public:
    BlasCall() {
        if (SerialBlas::is_held()) return;
        lane_.unlock();
        serial_.emplace();
        lane_.lock();
    }

private:
    std::optional<SerialBlas> serial_;
    std::unique_lock<std::mutex> lane_ = blas_lanes().enter();
};

#else

struct [[maybe_unused]] SerialBlas {};
struct [[maybe_unused]] BlasCall {};

#endif

}  // namespace limpid::detail
