#pragma once

// Cleaning a run's samples several at a time, so that while one is in a serial step the others have work for the cores.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <oneapi/tbb/task_arena.h>

#include <limpid/core/parallel.hpp>
#include <limpid/pipeline/sweep_file.hpp>
#include <limpid/study/budget.hpp>
#include <limpid/study/summaries.hpp>

namespace limpid::pipeline::detail {

/// How many samples to clean at once. Each gets an equal share of the `memory`.
inline std::size_t samples_at_once(std::size_t samples, double memory) {
    constexpr double least_share = 2e9;  // with which a usual sample's counts are held, and not read again and again
    constexpr double least_threads = 2;  // a large sample keeps that many busy, and a second would double the memory
    constexpr double most = 8;           // their serial steps then hardly show
    const double threads = tbb::this_task_arena::max_concurrency();
    const double affordable = study::threads_within(memory) / threads;  // each has blocks in flight for every thread
    const double at_once =
        std::min({memory / least_share, threads / least_threads, affordable, most, static_cast<double>(samples)});
    return std::max<std::size_t>(1, static_cast<std::size_t>(at_once));
}

/// Only the sweeps themselves overlap. All else, such as a run's records and callbacks, has one thread at a time.
class SideBySide {
public:
    using Sweep = std::function<study::SweepSummary(const SweepJob&, const Settings&)>;
    /// Finds a sample's outcome, and calls the Sweep if it has to be made.
    using Clean = std::function<study::SampleOutcome(std::size_t sample, const Settings&, const Sweep&)>;
    /// Is given the outcomes in the order of the samples.
    using Tell = std::function<void(const study::SampleOutcome&)>;

    SideBySide(std::size_t samples, Settings settings, Clean clean, Tell tell)
        : outcomes_(samples), settings_(std::move(settings)), clean_(std::move(clean)), tell_(std::move(tell)) {}

    /// A sample that needs more than its share of the memory is cleaned afterwards, alone.
    std::vector<study::SampleOutcome> all() {
        const std::size_t lanes = samples_at_once(outcomes_.size(), settings_.reading.memory);
        if (lanes > 1) clean_the_rest(lanes);
        clean_the_rest(1);
        return std::move(told_);
    }

private:
    class Unlocked {
    public:
        explicit Unlocked(std::mutex& held) : mutex_(held) { mutex_.unlock(); }
        ~Unlocked() { mutex_.lock(); }
        Unlocked(const Unlocked&) = delete;
        Unlocked& operator=(const Unlocked&) = delete;

    private:
        std::mutex& mutex_;
    };

    /// Each lane is isolated, or a thread that waits within one sample might take up the whole of another lane.
    void clean_the_rest(std::size_t lanes) {
        std::size_t next = 0;
        for_tasks(lanes, [&](std::size_t) { tbb::this_task_arena::isolate([&] { run_lane(next, lanes); }); });
        if (failure_) std::rethrow_exception(failure_);
    }

    void run_lane(std::size_t& next, std::size_t lanes) {
        const std::lock_guard turn(mutex_);
        const auto sweep = [&](const SweepJob& job, const Settings& settings) {
            const Unlocked meanwhile(mutex_);
            return sweep_file(job, settings);
        };
        while (!has_failed_ && next < outcomes_.size()) {
            const std::size_t sample = next++;
            if (outcomes_[sample]) continue;
            under_way_.insert(sample);
            try {
                outcomes_[sample] = clean_(sample, share_of_settings(sample, lanes), sweep);
                tell_those_done();
            } catch (const OverBudget&) {
                if (lanes == 1) fail();
            } catch (...) {
                fail();
            }
            under_way_.erase(sample);
        }
    }

    Settings share_of_settings(std::size_t sample, std::size_t lanes) {
        Settings settings = settings_;
        settings.reading.memory /= static_cast<double>(lanes);
        settings.progress = [this, sample](const Progress& progress) { return report(sample, progress); };
        settings.when_whole = [this] {
            const std::lock_guard turn(mutex_);
            if (settings_.when_whole) settings_.when_whole();
        };
        return settings;
    }

    /// The caller hears of the first of the samples that are under way.
    bool report(std::size_t sample, const Progress& progress) {
        if (has_failed_) return false;
        const std::lock_guard turn(mutex_);
        return !settings_.progress || sample != *under_way_.begin() || settings_.progress(progress);
    }

    void tell_those_done() {
        while (told_.size() < outcomes_.size() && outcomes_[told_.size()]) {
            told_.push_back(std::exchange(*outcomes_[told_.size()], {}));
            if (tell_) tell_(told_.back());
        }
    }

    /// The first failure stops the other lanes, and is the one that the caller gets.
    void fail() {
        if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }

    std::vector<std::optional<study::SampleOutcome>> outcomes_;  // of those that are done; blank once told
    std::vector<study::SampleOutcome> told_;
    Settings settings_;
    Clean clean_;
    Tell tell_;
    std::set<std::size_t> under_way_;
    std::mutex mutex_;
    std::atomic<bool> has_failed_ = false;
    std::exception_ptr failure_;
};

}  // namespace limpid::pipeline::detail
