#include <deque>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/simulate/assay.hpp>
#include <limpid/sweep/published.hpp>

#include "support/common.hpp"

namespace {

using namespace limpid;
using Dense = std::vector<std::vector<double>>;

std::vector<double> unit(std::vector<double> x, double added = 0) {
    double sum = 0;
    for (double& value : x) sum += value += added;
    for (double& value : x) value /= sum;
    return x;
}

/// The published rules on a dense matrix, every empty droplet a row of its own, as they stand during burn-in.
struct NaiveEm {
    Dense x, p;
    std::vector<std::uint32_t> types;  // of the cells, which come first
    std::vector<double> alpha, a, m, u;
    double beta = 0.01;
    std::size_t width, moves = 0;
    bool has_empties;

    NaiveEm(Dense counts, std::vector<std::uint32_t> labels, std::size_t n_types)
        : x(std::move(counts)),
          types(std::move(labels)),
          alpha(x.size(), 1),
          u(n_types),
          width(x[0].size()),
          has_empties(x.size() > types.size()) {
        a.resize(width), m.resize(width), p.assign(n_types, a);
        for (const auto k : types) ++u[k];
        for (std::size_t i = 0; i < x.size(); ++i) {
            if (i < types.size()) alpha[i] = 0.7;
            for (std::size_t g = 0; g < width; ++g)
                m[g] += x[i][g], i < types.size() ? p[types[i]][g] += x[i][g] / u[types[i]] : a[g] += x[i][g];
        }
        for (auto& profile : p) profile = unit(profile, 50.0 / width);
        m = unit(m, 10.0 / width), u = unit(u), a = has_empties ? unit(a, 50.0 / width) : blend();
    }

    std::vector<double> blend() const {
        std::vector<double> sum(width);
        for (std::size_t i = 0; i < p.size() * width; ++i) sum[i % width] += u[i / width] * p[i / width][i % width];
        return sum;
    }

    double chi(std::size_t i, std::size_t k, std::size_t g) const {
        return (1 - beta) * ((1 - alpha[i]) * p[k][g] + alpha[i] * a[g]) + beta * m[g];
    }

    void reassign(std::size_t i) {
        std::vector<double> likelihoods(p.size());
        for (std::size_t j = 0; j < p.size() * width; ++j)
            likelihoods[j / width] += x[i][j % width] * std::log(chi(i, j / width, j % width));
        const auto best =
            static_cast<std::uint32_t>(std::max_element(likelihoods.begin(), likelihoods.end()) - likelihoods.begin());
        moves += std::exchange(types[i], best) != best;
    }

    void iterate() {
        Dense own(p.size(), std::vector<double>(width));
        std::vector<double> ambient(width);
        double bulk = 0, all = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
            const bool cell = i < types.size();
            const std::size_t k = cell ? types[i] : 0;
            double of_own = 0, of_ambient = 0;
            for (std::size_t g = 0; g < width; ++g) {
                const double r = x[i][g] / (cell ? chi(i, k, g) : (1 - beta) * alpha[i] * a[g] + beta * m[g]),
                             mine = r * (1 - beta) * (1 - alpha[i]) * p[k][g], soup = r * (1 - beta) * alpha[i] * a[g];
                of_own += mine, of_ambient += soup, bulk += r * beta * m[g], all += x[i][g];
                if (cell && (!has_empties || alpha[i] < 0.9)) own[k][g] += mine;
                if (!has_empties || !cell) ambient[g] += soup;
            }
            alpha[i] = cell ? of_ambient / (of_ambient + of_own) : 0.9;
            if (has_empties && alpha[i] > 0.9) alpha[i] = 0.9, reassign(i);
        }
        beta = (bulk + 0.01 * 0.01 * all) / (all + 0.01 * all);
        for (int round = 0; !has_empties && round < 3; ++round) {
            std::vector<double> next(u.size());
            for (std::size_t j = 0; j < p.size() * width; ++j)
                next[j / width] += u[j / width] * p[j / width][j % width] * ambient[j % width] / a[j % width];
            u = unit(next), a = blend();
        }
        if (has_empties) a = unit(ambient, 50.0 / width);
        for (std::size_t k = 0; k < p.size(); ++k) {
            const double mass = std::accumulate(own[k].begin(), own[k].end(), 0.0);
            for (std::size_t g = 0; g < width; ++g) {
                own[k][g] += 50.0 / width;
                if (has_empties) own[k][g] -= std::min(1e-3 * mass * a[g], own[k][g] / 4);
            }
            p[k] = unit(own[k]);
        }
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
                 .soup = 40}) {
        for (std::size_t i = 0; i < 6; ++i) assay.types[i] = (assay.types[i] + 1) % 3;  // so that some must move
        dense.assign(assay.counts.n_cells(), std::vector<double>(150));
        for_cells(assay.counts, [&](std::size_t i, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) dense[i][genes[j]] = values[j];
        });
        const auto census = sweep::take_census(assay.counts);
        soup = sweep::measure_soup(assay.counts, census,
                                   limpid::detail::indices_where(dense.size(), [](std::size_t i) { return i >= 90; }),
                                   false);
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
        for (int iteration = 0; iteration < 10; ++iteration) em.iterate(), naive.iterate();
        naive.alpha.resize(90);
        CHECK(em.types == naive.types);
        CHECK((empties == 0 || naive.moves > 0));
        CHECK(support::largest_difference(em.alpha, naive.alpha) < 1e-9);
        CHECK(support::largest_difference(em.mixture.ambient, naive.a) < 1e-9);
        CHECK(em.mixture.beta == doctest::Approx(naive.beta).epsilon(1e-9));
        for (std::size_t k = 0; k < 3; ++k)
            CHECK(support::largest_difference(view(em.mixture.profiles).row(k), naive.p[k]) < 1e-9);
    }
}

TEST_CASE("the EM gives the same answer on a foreign matrix type, and in single precision") {
    const Problem problem(60);
    const auto ours = problem.assay.counts.block(0, 90);
    const ForeignMatrix foreign{{problem.dense.begin(), problem.dense.begin() + 90}};
    auto on_ours = problem.em<double>(ours);
    auto on_foreign = problem.em<double>(foreign);
    auto in_floats = problem.em<float>(ours);
    on_ours.run(), on_foreign.run(), in_floats.run();
    CHECK(on_ours.convergence.converged);
    CHECK(support::largest_difference(on_ours.alpha, on_foreign.alpha) < 1e-9);
    CHECK(support::largest_difference(on_ours.alpha, in_floats.alpha) < 1e-3);
}

TEST_CASE("every instruction set gives the same E-step, and its parts add up to the counts") {
    const Problem problem(60);
    const auto cells = problem.assay.counts.block(0, 90);
    const auto em = problem.em<float>(cells);
    sweep::Expectation<float> scalar, wide;
    scalar.run(cells, em.mixture, em.types, em.alpha, {.likelihood = true, .isa = simd::Isa::baseline});
    for (const auto isa : support::runnable_isas()) {
        wide.run(cells, em.mixture, em.types, em.alpha, {.likelihood = true, .isa = isa});
        CHECK(support::largest_difference(scalar.own, wide.own) < 1e-2);
        CHECK(wide.total().log_likelihood == doctest::Approx(scalar.total().log_likelihood).epsilon(1e-5));
        const sweep::CellSums& first = wide.cells[0];
        CHECK(first.own + first.ambient + first.bulk ==
              doctest::Approx(limpid::detail::sum_of(cells.counts(0).data(), cells.counts(0).size())).epsilon(1e-5));
    }
}
