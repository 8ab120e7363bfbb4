#pragma once

// Parallel loops. Work is cut into blocks whose bounds depend on the data alone, and partial sums are added in a fixed
// order. That is what makes every result the same at any thread count. A block size that is given to a sum is
// therefore part of the result: another one changes the last bits.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <limpid/core/detail/namespaces.hpp>
#include <limpid/core/stop.hpp>

namespace limpid {
namespace detail {

/// a / b, rounded up.
constexpr std::size_t ceil_div(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

/// Not a template, so that TBB's loop is compiled once and not once for each caller.
/// The loop has a context of its own. Under the caller's, it would return without having run once any other task of
/// that context, ours or the host's, had thrown.
inline void run_tasks(std::size_t n, const void* body, void (*call)(const void*, std::size_t)) {
    stop_if_asked();
    if (n == 1) {
        call(body, 0);
        return;
    }
    tbb::task_group_context own(tbb::task_group_context::isolated);
    const auto task = [=, flag = stop_flag()](std::size_t i) {
        const StopWhen as_the_caller(flag);
        stop_if_asked();
        call(body, i);
    };
    const StopWhen while_waiting(nullptr);  // this thread may take up the host's tasks meanwhile
    tbb::parallel_for(std::size_t{0}, n, task, own);
}

/// Each part of a reduction has a sum of its own to clear and merge, so there are only enough to keep the cores busy.
inline constexpr std::size_t default_parts = 64;

/// A `join` for sums that are arrays of equal size.
inline constexpr auto add_elements = [](auto& sum, const auto& later) {
    auto* out = sum.data();
    const auto* in = later.data();
    const std::size_t size = sum.size();
    for (std::size_t i = 0; i < size; ++i) out[i] += in[i];
};

}  // namespace detail

/// Calls `body(i)` for every i below n, in parallel. Each call should be worth a microsecond or more.
template <class Body>
void for_tasks(std::size_t n, const Body& body) {
    detail::run_tasks(n, &body, [](const void* erased, std::size_t i) { (*static_cast<const Body*>(erased))(i); });
}

/// Calls `body(first, last)` on consecutive ranges of `block` items, in parallel.
template <class Body>
void for_blocks(std::size_t n, std::size_t block, const Body& body) {
    for_tasks(detail::ceil_div(n, block), [&](std::size_t b) { body(b * block, std::min(n, (b + 1) * block)); });
}

/// Folds ranges of `block` items into one value. Each of up to `most_parts` runs of blocks starts from a copy of
/// `zero` and is filled by `add(sum, first, last)`; `join(sum, later)` then merges the runs along a fixed tree.
template <class Sum, class Add, class Join>
Sum reduce_blocks(std::size_t n, std::size_t block, const Sum& zero, const Add& add, const Join& join,
                  std::size_t most_parts = detail::default_parts) {
    const auto fold = [&](const auto& self, std::size_t from, std::size_t to, std::size_t parts) -> Sum {
        if (parts <= 1 || to - from <= 1) {
            Sum sum = zero;
            for (std::size_t b = from; b < to; ++b) add(sum, b * block, std::min(n, (b + 1) * block));
            return sum;
        }
        const std::array bounds{from, from + (to - from) / 2, to};
        std::array<std::optional<Sum>, 2> halves;
        for_tasks(2, [&](std::size_t h) { halves[h].emplace(self(self, bounds[h], bounds[h + 1], parts / 2)); });
        join(*halves[0], *halves[1]);
        return std::move(*halves[0]);
    };
    return fold(fold, 0, detail::ceil_div(n, block), most_parts);
}

/// The sum of `term(first, last)` over ranges of `block` items.
template <class Term>
double sum_blocks(std::size_t n, std::size_t block, const Term& term) {
    std::vector<double> terms(detail::ceil_div(n, block));
    for_blocks(n, block, [&](std::size_t first, std::size_t last) { terms[first / block] = term(first, last); });
    double sum = 0;
    for (const double t : terms) sum += t;
    return sum;
}

namespace detail {

/// How many pieces of a stream to work on at once. No result may depend on it.
inline std::size_t wave_size() { return 2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()); }

/// What was made of some consecutive ranges. None is empty.
template <class Made>
using Wave = std::vector<std::optional<Made>>;

/// Runs `make(first, last)` on ranges of `block` items in parallel, and hands each Wave of results to `take` while the
/// next is made. `between(done)` is called from the calling thread after each.
template <class Make, class Take, class Between>
void stream_waves(std::size_t n, std::size_t block, const Make& make, const Take& take, const Between& between) {
    using Made = decltype(make(n, n));
    const std::size_t blocks = ceil_div(n, block);
    std::size_t done = 0;
    Wave<Made> ready;
    while (done < blocks || !ready.empty()) {
        Wave<Made> next(std::min(wave_size(), blocks - done));
        for_tasks(next.size() + 1, [&](std::size_t task) {
            if (task == 0) {
                take(ready);
            } else {
                const std::size_t first = (done + task - 1) * block;
                next[task - 1].emplace(make(first, std::min(n, first + block)));
            }
        });
        done += next.size();
        between(std::min(n, done * block));
        ready = std::move(next);
    }
}

/// The same, with each result handed to `take` alone, in order.
template <class Make, class Take, class Between>
void stream_blocks(std::size_t n, std::size_t block, const Make& make, const Take& take, const Between& between) {
    const auto take_each = [&](auto& wave) {
        for (auto& made : wave) take(*made);
    };
    stream_waves(n, block, make, take_each, between);
}

}  // namespace detail
}  // namespace limpid
