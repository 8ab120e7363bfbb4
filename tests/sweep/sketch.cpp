#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/sweep.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;

/// The size in a refusal, in bytes.
double size_asked_for(const Csr<>& counts, const sweep::Known& known) {
    try {
        sweep::fit(counts, known, {.memory = 0});
    } catch (const InputError& error) {
        const std::string message = error.what();
        const std::string before_size = "needs about ";
        return 1e6 * std::stod(message.substr(message.find(before_size) + before_size.size()));
    }
    return NAN;
}

}  // namespace

TEST_CASE("the least budget that is accepted gives the same result as any other") {
    const simulate::Assay assay({.genes = 300, .cells = 6000, .empties = 0, .types = 3, .depth = 300, .soup = 20});
    const sweep::Known known{.labels = assay.types};
    const double needed = size_asked_for(assay.counts, known);
    const auto tight = sweep::fit(assay.counts, known, {.memory = needed});
    const auto ample = sweep::fit(assay.counts, known, {.memory = 1e12});
    CHECK(support::largest_difference(tight.mixture.profiles, ample.mixture.profiles) == 0);
    CHECK(support::largest_difference(tight.totals, ample.totals) == 0);
    CHECK_THROWS_AS(sweep::fit(assay.counts, known, {.memory = needed - 1e6}), InputError);
}

TEST_CASE("the counts of empty droplets, which are only streamed, need no memory") {
    const auto counts = simulate::Assay({.genes = 500, .cells = 100, .empties = 10'000, .soup = 200}).counts;
    const double size_of_matrix = 8.0 * static_cast<double>(counts.n_stored());
    CHECK(size_asked_for(counts, {}) < size_of_matrix / 2);
}
