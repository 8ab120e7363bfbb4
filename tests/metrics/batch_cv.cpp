#include <limpid/metrics/batch_cv.hpp>

#include "support/common.hpp"

using namespace limpid;

TEST_CASE("the batch CV weighs types by size and leaves out small groups, whatever their labels") {
    std::vector<std::uint32_t> types;
    std::vector<std::uint32_t> batches;
    std::vector<double> values;
    const auto add = [&](std::uint32_t type, std::uint32_t batch, std::size_t cells, double value) {
        types.insert(types.end(), cells, type);
        batches.insert(batches.end(), cells, batch);
        values.insert(values.end(), cells, value);
    };
    add(0, 0, 10, 1);  // centroids 1 and 3: CV 1/2, 35 cells
    add(0, 1, 20, 3);
    add(0, 2, 5, 100);
    add(UINT32_MAX, 0, 10, 4);  // centroids 4 and 6: CV 1/5, 20 cells
    add(UINT32_MAX, 3'000'000'000, 10, 6);
    add(2, 1, 50, 7);  // one batch only
    const auto cv = metrics::batch_cv_of_values<double>({values.data(), values.size(), 1}, types, batches);
    CHECK(cv[0] == doctest::Approx((35 * 0.5 + 20 * 0.2) / 55));
    CHECK(std::isnan(metrics::batch_cv_of_values<double>({values.data(), values.size(), 1}, types, types)[0]));
}

TEST_CASE("the batch CV of counts is that of their normalised logarithms") {
    const auto counts = support::poisson_counts(301, 40, 1);
    std::vector<std::uint32_t> types;
    std::vector<std::uint32_t> batches;
    std::vector<double> totals(301);
    for (std::uint32_t cell = 0; cell < 301; ++cell) {
        types.push_back(cell % 2);
        batches.push_back(cell % 3);
        for (const float x : counts.counts(cell)) totals[cell] += x;
    }
    auto sorted = totals;
    std::sort(sorted.begin(), sorted.end());
    auto logs = zeros<double>(301, 40);
    for_cells(counts, [&](std::size_t cell, auto genes, auto values) {
        for (std::size_t j = 0; j < genes.size(); ++j) {
            logs(cell, genes[j]) = std::log(1 + values[j] / totals[cell] * sorted[150]);
        }
    });
    CHECK(support::largest_difference(metrics::batch_cv(counts, types, batches),
                                      metrics::batch_cv_of_values<double>(logs, types, batches)) < 1e-12);
}
