#include <limpid/metrics/agreement.hpp>

#include "support/common.hpp"

using namespace limpid;
using Ids = std::vector<std::uint32_t>;

TEST_CASE("ARI, NMI and purity equal scikit-learn's") {
    Ids a;
    Ids b;
    for (std::uint32_t i = 0; i < 200; ++i) {
        a.push_back(i * i / 7 % 4);
        b.push_back(a[i]);
        if (i % 3 == 0 && a[i] == 1) b[i] = 11;
        if (i % 5 == 0) b[i] = i / 5 % 6;
    }
    CHECK(metrics::adjusted_rand_index(a, b) == doctest::Approx(0.6247200170401158).epsilon(1e-12));
    CHECK(metrics::normalised_mutual_information(a, b) == doctest::Approx(0.6113252421184389).epsilon(1e-12));
    CHECK(metrics::purity(a, b) == 0.875);
}

TEST_CASE("the same partition scores 1 under any names, even when it is trivial") {
    for (const auto& [a, b] : {std::pair{Ids{0, 0, 1, 2}, Ids{9, 9, 4'000'000'000, 0}},
                               {Ids{1, 1, 1}, Ids{0, 0, 0}},
                               {Ids{0, 1, 2}, Ids{2, 1, 0}},
                               {Ids{5}, Ids{6}}}) {
        CHECK(metrics::adjusted_rand_index(a, b) == 1);
        CHECK(metrics::normalised_mutual_information(a, b) == doctest::Approx(1));
        CHECK(metrics::purity(a, b) == 1);
    }
}

TEST_CASE("one cluster says nothing of the types") {
    CHECK(metrics::adjusted_rand_index(Ids{0, 0, 1, 2}, Ids(4)) == doctest::Approx(0));
    CHECK(metrics::normalised_mutual_information(Ids{0, 0, 1, 2}, Ids(4)) == doctest::Approx(0));
    CHECK(metrics::purity(Ids{0, 0, 1, 2}, Ids(4)) == 0.5);
}

TEST_CASE("labellings of unequal length are refused") {
    CHECK_THROWS_AS(metrics::purity(Ids{0, 1}, Ids{0}), InputError);
    CHECK_THROWS_AS(metrics::adjusted_rand_index(Ids{}, Ids{}), InputError);
}
