#include <deque>

#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/published.hpp>

#include "exact_sample.hpp"
#include "support/common.hpp"

namespace {

using namespace limpid;
using support::unit;
using Dense = std::vector<std::vector<double>>;

/// The published rules on a dense matrix, every empty droplet a row of its own, as they stand during burn-in.
struct NaiveEm {
    Dense x;
    std::vector<std::uint32_t> types;  // of the cells, which come first
    std::size_t width = x[0].size();
    bool has_empties = x.size() > types.size();
    double pseudocount = 50.0 / static_cast<double>(width);
    std::vector<double> alpha = std::vector<double>(x.size(), 1);
    std::vector<double> a = std::vector<double>(width);
    std::vector<double> m = a;
    Dense p;
    std::vector<double> u;  // each type's share of the soup, without empties
    double beta = 0.01;
    std::size_t moves = 0;

    /// What the E-step gives the M-step.
    struct Expected {
        Dense own;
        std::vector<double> ambient;
        double bulk = 0;
        double all = 0;
    };

    NaiveEm(Dense counts, std::vector<std::uint32_t> labels, std::size_t n_types)
        : x(std::move(counts)), types(std::move(labels)), p(n_types, a), u(n_types) {
        std::fill_n(alpha.begin(), types.size(), 0.7);
        for (const auto k : types) ++u[k];
        for (std::size_t i = 0; i < x.size(); ++i) {
            for (std::size_t g = 0; g < width; ++g) {
                m[g] += x[i][g];
                if (is_cell(i)) p[types[i]][g] += x[i][g] / u[types[i]];
                if (!is_cell(i)) a[g] += x[i][g];
            }
        }
        for (auto& profile : p) profile = unit(profile, pseudocount);
        m = unit(m, 10.0 / static_cast<double>(width));
        u = unit(u);
        a = has_empties ? unit(a, pseudocount) : blend();
    }

    bool is_cell(std::size_t i) const { return i < types.size(); }

    std::vector<double> blend() const {
        std::vector<double> sum(width);
        for (std::size_t k = 0; k < p.size(); ++k) {
            for (std::size_t g = 0; g < width; ++g) sum[g] += u[k] * p[k][g];
        }
        return sum;
    }

    void reassign(std::size_t i) {
        std::vector<double> likelihoods(p.size());
        for (std::size_t k = 0; k < p.size(); ++k) {
            for (std::size_t g = 0; g < width; ++g) {
                const double chi = (1 - beta) * ((1 - alpha[i]) * p[k][g] + alpha[i] * a[g]) + beta * m[g];
                likelihoods[k] += x[i][g] * std::log(chi);
            }
        }
        const auto best = std::max_element(likelihoods.begin(), likelihoods.end()) - likelihoods.begin();
        moves += types[i] != best;
        types[i] = static_cast<std::uint32_t>(best);
    }

    /// Splits one barcode's counts into `sums`, and returns the alpha that it wants.
    double split(std::size_t i, Expected& sums) const {
        const bool shapes_profile = is_cell(i) && (!has_empties || alpha[i] < 0.9);
        const bool shapes_ambient = !is_cell(i) || !has_empties;
        double all_own = 0;
        double all_ambient = 0;
        for (std::size_t g = 0; g < width; ++g) {
            const double own = is_cell(i) ? (1 - beta) * (1 - alpha[i]) * p[types[i]][g] : 0;
            const double ambient = (1 - beta) * alpha[i] * a[g];
            const double ratio = x[i][g] / (own + ambient + beta * m[g]);
            all_own += ratio * own;
            all_ambient += ratio * ambient;
            sums.bulk += ratio * beta * m[g];
            sums.all += x[i][g];
            if (shapes_profile) sums.own[types[i]][g] += ratio * own;
            if (shapes_ambient) sums.ambient[g] += ratio * ambient;
        }
        return all_ambient / (all_ambient + all_own);
    }

    void update_blend(const std::vector<double>& ambient) {
        for (int round = 0; round < 3; ++round) {
            std::vector<double> next(u.size());
            for (std::size_t k = 0; k < p.size(); ++k) {
                for (std::size_t g = 0; g < width; ++g) next[k] += u[k] * p[k][g] * ambient[g] / a[g];
            }
            u = unit(next);
            a = blend();
        }
    }

    std::vector<double> profile_from(std::vector<double> own) const {
        const double mass = std::accumulate(own.begin(), own.end(), 0.0);
        for (std::size_t g = 0; g < width; ++g) {
            own[g] += pseudocount;
            if (has_empties) own[g] -= std::min(1e-3 * mass * a[g], own[g] / 4);
        }
        return unit(own);
    }

    void iterate() {
        Expected sums{.own = Dense(p.size(), std::vector<double>(width)), .ambient = std::vector<double>(width)};
        for (std::size_t i = 0; i < x.size(); ++i) {
            alpha[i] = split(i, sums);
            if (!has_empties || alpha[i] <= 0.9) continue;
            alpha[i] = 0.9;
            if (is_cell(i)) reassign(i);
        }
        beta = (sums.bulk + 0.01 * 0.01 * sums.all) / (sums.all + 0.01 * sums.all);
        if (has_empties) {
            a = unit(sums.ambient, pseudocount);
        } else {
            update_blend(sums.ambient);
        }
        for (std::size_t k = 0; k < p.size(); ++k) p[k] = profile_from(sums.own[k]);
    }
};

/// Uses nothing of limpid's: its indices descend, are 64 bits wide and do not lie side by side, and zeros are stored.
struct ForeignMatrix {
    struct Block {
        const ForeignMatrix* matrix;
        std::size_t first;

        std::deque<long> genes(std::size_t) const {
            std::deque<long> all;
            for (std::size_t g = 0; g < matrix->n_genes(); ++g) all.push_front(static_cast<long>(g));
            return all;
        }

        std::vector<short> counts(std::size_t i) const {
            return {matrix->rows[first + i].rbegin(), matrix->rows[first + i].rend()};
        }
    };

    Dense rows;

    std::size_t n_cells() const { return rows.size(); }
    std::size_t n_genes() const { return rows[0].size(); }
    Block block(std::size_t first, std::size_t) const { return {this, first}; }
};

/// 90 cells of three types, of which six are mislabelled so that some must move, and then the empty droplets.
struct Problem {
    simulate::Assay assay;
    Dense dense;
    sweep::Soup soup;
    std::vector<double> all_totals;

    explicit Problem(std::size_t empties)
        : assay({.genes = 150,
                 .cells = 90,
                 .empties = empties,
                 .types = 3,
                 .markers = 10,
                 .marker_share = 0.4,
                 .gene_spread = 1,
                 .depth = 400,
                 .soup = 40}),
          dense(assay.counts.n_cells(), std::vector<double>(150)) {
        for (std::size_t i = 0; i < 6; ++i) assay.types[i] = (assay.types[i] + 1) % 3;
        for_cells(assay.counts, [&](std::size_t i, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) dense[i][genes[j]] = values[j];
        });
        const auto census = sweep::take_census(assay.counts);
        const auto barcodes = limpid::detail::indices_where(dense.size(), [](std::size_t i) { return i >= 90; });
        soup = sweep::measure_soup(assay.counts, census, barcodes, /*typical_only=*/false);
        all_totals = census.gene_totals;
    }

    template <class T, class Counts>
    auto em(const Counts& cells) const {
        return sweep::PublishedEm<T, Counts>(cells, assay.types, 3, soup, all_totals);
    }
};

}  // namespace

TEST_CASE("the sparse EM follows a dense one written from the equations") {
    for (const std::size_t empties : {60, 0}) {
        const Problem problem(empties);
        const auto cells = problem.assay.counts.block(0, 90);
        auto em = problem.em<double>(cells);
        NaiveEm naive(problem.dense, problem.assay.types, 3);
        for (int iteration = 0; iteration < 10; ++iteration) {
            em.iterate();
            naive.iterate();
        }
        naive.alpha.resize(90);
        CHECK(em.types == naive.types);
        CHECK((empties == 0 || naive.moves > 0));
        CHECK(support::largest_difference(em.alpha, naive.alpha) < 1e-9);
        CHECK(support::largest_difference(em.mixture.ambient, naive.a) < 1e-9);
        CHECK(em.mixture.beta == doctest::Approx(naive.beta).epsilon(1e-9));
        for (std::size_t k = 0; k < 3; ++k) {
            CHECK(support::largest_difference(view(em.mixture.profiles).row(k), naive.p[k]) < 1e-9);
        }
    }
}

TEST_CASE("the EM gives the same answer on a foreign matrix type, and in single precision") {
    const Problem problem(60);
    const auto ours = problem.assay.counts.block(0, 90);
    const ForeignMatrix foreign{{problem.dense.begin(), problem.dense.begin() + 90}};
    auto on_ours = problem.em<double>(ours);
    auto on_foreign = problem.em<double>(foreign);
    auto in_floats = problem.em<float>(ours);
    on_ours.run();
    on_foreign.run();
    in_floats.run();
    CHECK(on_ours.convergence.converged);
    CHECK(support::largest_difference(on_ours.alpha, on_foreign.alpha) < 1e-9);
    CHECK(support::largest_difference(on_ours.alpha, in_floats.alpha) < 1e-3);
}
