#include <atomic>
#include <cstddef>

#include <doctest/doctest.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_group.h>

#include <limpid/core/parallel.hpp>

using namespace limpid;

TEST_CASE("a loop runs to its end in a task of the host's that has been cancelled") {
    tbb::task_group_context host;
    double sum = 0;
    const auto one = [](std::size_t, std::size_t) { return 1.0; };
    const auto task = [&](int) {
        host.cancel_group_execution();
        sum = sum_blocks(100, 1, one);
    };
    tbb::parallel_for(0, 1, task, host);
    CHECK(sum == 100);
}

TEST_CASE("a flag stops the loops of the thread that watches it, however deep they are, and no others") {
    constexpr std::size_t tasks = 1000;
    std::atomic<bool> flag = false;
    std::atomic<std::size_t> done = 0;
    const auto nested_loops = [&] {
        for_tasks(2, [&](std::size_t) {
            for_tasks(tasks, [&](std::size_t) {
                flag = true;
                ++done;
            });
        });
    };
    {
        const StopWhen stoppable(&flag);
        CHECK_THROWS_AS(nested_loops(), Cancelled);
        CHECK(done < tasks);
    }
    done = 0;
    nested_loops();
    CHECK(done == 2 * tasks);
}
