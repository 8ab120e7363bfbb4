#include <limpid/pipeline/detail/side_by_side.hpp>

#include <chrono>
#include <condition_variable>
#include <latch>
#include <set>

#include <limpid/pipeline/simulate_file.hpp>

#include "support/files.hpp"

namespace {

using namespace limpid;
using pipeline::detail::SideBySide;

constexpr double ample_memory = 8e9;

/// The names of four samples, as `tell` got them.
std::string told_of(const SideBySide::Clean& clean, const ProgressCallback& progress = {}) {
    std::string told;
    const auto tell = [&](const study::SampleOutcome& outcome) { told += outcome.name; };
    const pipeline::Settings settings{.reading = {.memory = ample_memory}, .progress = progress};
    support::on_threads(4, [&] { SideBySide(4, settings, clean, tell).all(); });
    return told;
}

/// Holds each thread that arrives until two have, or until it is plain that no other will.
class Meeting {
public:
    bool arrive() {
        std::unique_lock lock(mutex_);
        threads_.insert(std::this_thread::get_id());
        changed_.notify_all();
        return changed_.wait_for(lock, std::chrono::seconds(60), [&] { return threads_.size() > 1; });
    }

private:
    std::mutex mutex_;
    std::condition_variable changed_;
    std::set<std::thread::id> threads_;
};

}  // namespace

TEST_CASE("samples are cleaned at once, with the same result, and the last to end reports its progress") {
    const support::Folder folder;
    pipeline::simulate_file({.cells = 60, .genes = 200, .batches = 1, .types = 2, .empties = 300}, folder / "raw.h5ad",
                            /*as_samples=*/false);
    pipeline::sweep_file({.input = folder / "raw.h5ad", .output = folder / "alone.h5ad"});
    Meeting meeting;
    std::latch others_done(3);
    const auto caller = std::this_thread::get_id();
    const auto clean = [&](std::size_t i, const pipeline::Settings& given, const SideBySide::Sweep& sweep) {
        const bool is_held_back = std::this_thread::get_id() != caller;
        pipeline::Settings settings = given;
        settings.progress = [&](const Progress& progress) {
            if (!meeting.arrive()) return false;
            if (is_held_back) others_done.wait();
            return given.progress(progress);
        };
        const std::string name = std::to_string(i);
        sweep({.input = folder / "raw.h5ad", .output = folder / (name + ".h5ad")}, settings);
        if (!is_held_back) others_done.count_down();
        return study::SampleOutcome{.name = name};
    };
    std::thread::id last_reporter = caller;
    const auto note_thread = [&](const Progress&) {
        last_reporter = std::this_thread::get_id();
        return true;
    };
    CHECK(told_of(clean, note_thread) == "0123");
    CHECK(last_reporter != caller);
    CHECK(support::contents(folder / "3.h5ad") == support::contents(folder / "alone.h5ad"));
}

TEST_CASE("a sample that needs more than its share of the memory gets all of it afterwards, or else stops the run") {
    double needed = ample_memory;
    std::vector<double> budgets;
    const auto clean = [&](std::size_t i, const pipeline::Settings& settings, const SideBySide::Sweep&) {
        budgets.push_back(settings.reading.memory / ample_memory);
        if (i == 1) detail::require_memory(needed, settings.reading.memory, "cleaning");
        return study::SampleOutcome{.name = std::to_string(i)};
    };
    CHECK(told_of(clean) == "0123");
    CHECK(budgets == std::vector{0.5, 0.5, 0.5, 0.5, 1.0});
    needed *= 2;
    CHECK_THROWS_AS(told_of(clean), detail::OverBudget);
}

TEST_CASE("no sample is begun after one has stopped the run") {
    std::size_t begun = 0;
    const auto clean = [&](std::size_t, const pipeline::Settings&, const SideBySide::Sweep&) -> study::SampleOutcome {
        ++begun;
        throw Cancelled();
    };
    CHECK_THROWS_AS(told_of(clean), Cancelled);
    CHECK(begun == 1);
}
