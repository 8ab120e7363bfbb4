#pragma once

// What tests of every folder use: thread counts, random inputs and comparisons.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <doctest/doctest.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <limpid/core/csr.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/core/random.hpp>
#include <limpid/core/simd.hpp>

namespace support {

/// Runs `work` on that many threads, even if the machine has fewer cores.
template <class Work>
auto on_threads(int threads, const Work& work) {
    const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute(work);
}

/// Every instruction set that this processor can run.
inline std::vector<limpid::simd::Isa> runnable_isas() {
    std::vector<limpid::simd::Isa> isas;
    for (int i = 0; i <= static_cast<int>(limpid::simd::widest_isa()); ++i) isas.push_back(limpid::simd::Isa{i});
    return isas;
}

/// Independent normal draws with standard deviation `scale`.
template <class T>
limpid::Matrix<T> normal_matrix(std::size_t rows, std::size_t cols, std::uint64_t seed, double scale = 1) {
    auto matrix = limpid::uninitialised<T>(rows, cols);
    limpid::Random random(seed);
    std::generate_n(matrix.data(), matrix.size(), [&] { return static_cast<T>(scale * random.normal()); });
    return matrix;
}

/// Poisson counts whose genes have unequal means.
inline limpid::Csr<> poisson_counts(std::size_t cells, std::size_t genes, std::uint64_t seed, double mean = 0.5) {
    limpid::Csr<> counts{.width = genes};
    limpid::Random random(seed);
    for (std::size_t cell = 0; cell < cells; ++cell) {
        for (std::size_t gene = 0; gene < genes; ++gene) {
            const auto x = random.poisson(mean * std::exp(limpid::Random(seed, gene).normal()));
            if (x > 0) counts.push(gene, static_cast<float>(x));
        }
        counts.end_cell();
    }
    return counts;
}

/// The largest absolute difference between two arrays; infinite if their sizes differ or either holds NaN.
template <class A, class B>
double largest_difference(const A& a, const B& b) {
    double largest = a.size() == b.size() ? 0 : INFINITY;
    for (std::size_t i = 0; i < std::min<std::size_t>(a.size(), b.size()); ++i) {
        const double difference = std::abs(static_cast<double>(a.data()[i]) - static_cast<double>(b.data()[i]));
        largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
    }
    return largest;
}

}  // namespace support
