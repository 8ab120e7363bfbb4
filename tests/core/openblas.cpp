#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <vector>

#include <doctest/doctest.h>

#include <limpid/core/detail/openblas.hpp>

using namespace limpid;

TEST_CASE("each build of OpenBLAS gets as many callers as it has room for") {
    using detail::BlasBuild;
    CHECK(detail::most_blas_callers(BlasBuild::pthread, "OpenBLAS 0.3.21 DYNAMIC_ARCH Zen MAX_THREADS=64") == 64);
    CHECK(detail::most_blas_callers(BlasBuild::openmp, "OpenBLAS 0.3.21 USE_OPENMP Zen MAX_THREADS=128") == 128);
    CHECK(detail::most_blas_callers(BlasBuild::serial, "OpenBLAS 0.3.21 DYNAMIC_ARCH Zen SINGLE_THREADED") == 1);
}

TEST_CASE("a limit on address space leaves OpenBLAS fewer buffers, and one that leaves none is refused") {
    CHECK(detail::affordable_blas_buffers(1e12, 16) == 16);
    CHECK(detail::affordable_blas_buffers(4e9, 16) == 3);
    CHECK(detail::affordable_blas_buffers(2e8, 16) == 1);
    CHECK_THROWS_AS(detail::affordable_blas_buffers(1e8, 16), InputError);
}

TEST_CASE("no more threads are inside than there are lanes") {
    detail::Lanes lanes(3);
    std::atomic<int> inside = 0;
    std::atomic<int> too_many = 0;
    const auto pass = [&] {
        const auto lane = lanes.enter();
        if (++inside > 3) ++too_many;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        --inside;
    };
    std::vector<std::thread> threads(12);
    for (std::thread& thread : threads) thread = std::thread(pass);
    for (std::thread& thread : threads) thread.join();
    CHECK(too_many == 0);
}

TEST_CASE("a call that relies on another job's hold on OpenBLAS keeps it until it ends") {
    const int before = openblas_get_num_threads();
    openblas_set_num_threads(3);
    auto job = std::make_unique<detail::SerialBlas>();
    std::atomic<bool> is_inside = false;
    int threads_at_its_end = 0;
    std::thread other([&] {
        const detail::BlasCall call;
        is_inside = true;
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        threads_at_its_end = openblas_get_num_threads();
    });
    while (!is_inside) std::this_thread::yield();
    job.reset();
    other.join();
    CHECK(threads_at_its_end == 1);
    CHECK(openblas_get_num_threads() == 3);
    openblas_set_num_threads(before);
}
