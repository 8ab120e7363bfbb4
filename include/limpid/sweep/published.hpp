#pragma once

// The M-step and the schedule of CellSweep (Caskey, Rich et al. 2026), with the constants of the authors' package.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/progress.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/droplets/barcodes.hpp>
#include <limpid/sweep/expectation.hpp>

namespace limpid::sweep {

struct PublishedOptions {
    double first_alpha = 0.7;
    double most_alpha = 0.9;          ///< during burn-in
    double beta_prior = 0.01;         ///< its mode, and the first beta
    double beta_prior_weight = 0.01;  ///< as a share of all counts
    double pseudocount = 50;          ///< spread over the genes of p and of a
    double repulsion = 1e-3;
    double tolerance = 1e-4;
    std::size_t most_burn_in = 500;
    std::size_t most_iterations = 2000;
};

/// All that the next iteration depends on, so a fit may pause between any two. It borrows `cells`.
template <class T, SparseCounts Counts>
class PublishedEm {
public:
    Mixture<T> mixture;
    std::vector<std::uint32_t> types;
    std::vector<double> alpha;
    Convergence convergence;

    /// `all_totals` are the genes' totals over cells and empty droplets alike.
    PublishedEm(const Counts& cells, std::vector<std::uint32_t> labels, std::size_t n_types, Soup soup,
                const std::vector<double>& all_totals, const PublishedOptions& options = {})
        : types(std::move(labels)),
          alpha(types.size(), options.first_alpha),
          cells_(cells),
          options_(options),
          soup_(std::move(soup)),
          totals_(type_totals(cells, types, n_types)),
          shares_(as_profile(totals_.cells)),
          floor_(options.pseudocount / static_cast<double>(cells.n_genes())) {
        detail::require(options.first_alpha > 0 && options.first_alpha < 1 && options.most_alpha > 0 &&
                            options.most_alpha <= 1 && options.beta_prior >= 0 && options.beta_prior < 1 &&
                            options.beta_prior_weight >= 0 && options.pseudocount > 0 && options.repulsion >= 0,
                        "alpha and beta must lie between 0 and 1, and the pseudocount must be positive");
        mixture = {zeros<T>(n_types, cells.n_genes()), as_profile(soup_.totals, options.pseudocount),
                   as_profile(all_totals, 10), options.beta_prior};
        detail::for_tasks(n_types, [&](std::size_t k) {
            set_profile(view(mixture.profiles).row(k), [&](std::size_t g) {
                return view(totals_.observed)[k][g] / std::max(totals_.cells[k], 1.0) + floor_;
            });
        });
        if (!soup_.usable()) mix_ambient();
    }

    bool done() const { return convergence.converged || convergence.iterations >= options_.most_iterations; }

    void iterate() {
        const bool capped = burning_in_ && soup_.usable();
        step_.run(cells_, mixture, types, alpha,
                  {.likelihood = burning_in_, .most_alpha = capped ? options_.most_alpha : 2});
        const CellSums sums = step_.total();
        const std::vector<double> alpha_before = alpha, ambient_before = mixture.ambient;
        const double beta_before = mixture.beta;
        std::vector<std::uint32_t> wanting_more;
        for (std::uint32_t i = 0; i < alpha.size(); ++i) {
            const CellSums& cell = step_.cells[i];
            alpha[i] = cell.ambient / std::max(cell.ambient + cell.own, 1e-300);
            if (capped && alpha[i] > options_.most_alpha) alpha[i] = options_.most_alpha, wanting_more.push_back(i);
        }
        if (!soup_.usable()) update_shares();
        still_for_ = reassign(wanting_more) ? 0 : still_for_ + 1;
        const double of_empties = update_beta_and_ambient(sums);
        empties_alpha_ = capped ? options_.most_alpha : 1;
        double change = update_profiles(), ambient_change = 0;
        ++convergence.iterations;
        if (burning_in_) return watch_burn_in((sums.log_likelihood + of_empties) / static_cast<double>(alpha.size()));

        std::vector<double> moves(alpha.size());
        for (std::size_t i = 0; i < moves.size(); ++i) {
            moves[i] = std::abs((1 - mixture.beta) * alpha[i] + mixture.beta - (1 - beta_before) * alpha_before[i] -
                                beta_before);
        }
        const auto ninetieth = moves.begin() + static_cast<std::ptrdiff_t>(0.9 * static_cast<double>(moves.size() - 1));
        std::nth_element(moves.begin(), ninetieth, moves.end());
        for (std::size_t g = 0; g < ambient_before.size(); ++g)
            ambient_change += std::abs(mixture.ambient[g] - ambient_before[g]);
        convergence.converged = std::max({change, ambient_change, *ninetieth}) < options_.tolerance;
    }

    void run(const ProgressCallback& progress = {}) {
        while (!done()) {
            detail::notify(progress, {"fitting the mixture", convergence.iterations, 0});
            iterate();
        }
        step_.run(cells_, mixture, types, alpha, {.likelihood = true});
        convergence.log_likelihood = step_.total().log_likelihood / static_cast<double>(alpha.size());
    }

private:
    void mix_ambient() {
        std::fill(mixture.ambient.begin(), mixture.ambient.end(), 0.0);
        for (std::size_t k = 0; k < shares_.size(); ++k) {
            for (std::size_t g = 0; g < mixture.ambient.size(); ++g)
                mixture.ambient[g] += shares_[k] * view(mixture.profiles)[k][g];
        }
    }

    /// Without empties, a = sum_k u_k p_k, and u takes three EM updates from the ambient counts. Those follow from the
    /// own counts O and the totals Y: with W = O / p, sum r = (Y - (p - a) W) / ((1 - beta) a + beta m).
    void update_shares() {
        const std::size_t genes = cells_.n_genes();
        const double beta = mixture.beta;
        std::vector<double> ambient_counts(genes);
        for (std::size_t k = 0; k < shares_.size(); ++k) {
            for (std::size_t g = 0; g < genes; ++g) {
                const double p = view(mixture.profiles)[k][g], a = mixture.ambient[g], w = view(step_.own)[k][g] / p;
                const double ratios =
                    (view(totals_.observed)[k][g] - (p - a) * w) / ((1 - beta) * a + beta * mixture.bulk[g]);
                ambient_counts[g] += std::max(a * ((1 - beta) * ratios - w), 0.0);
            }
        }
        for (int round = 0; round < 3; ++round, mix_ambient()) {
            detail::for_tasks(shares_.size(), [&](std::size_t k) {
                double support = 0;
                for (std::size_t g = 0; g < genes; ++g)
                    support += view(mixture.profiles)[k][g] * ambient_counts[g] / mixture.ambient[g];
                shares_[k] *= support;
            });
            shares_ = as_profile(shares_, 1e-30);
        }
    }

    /// Empty droplets share one alpha, so their genes' totals are all that is needed of them. It is 1, except that the
    /// authors' package holds them to the cap during burn-in too, which lifts beta. Returns their log-likelihood then.
    double update_beta_and_ambient(const CellSums& sums) {
        double bulk = sums.bulk, all = sums.own + sums.ambient + sums.bulk, likelihood = 0;
        std::vector<double> ambient_counts = soup_.totals;
        for (std::size_t g = 0; g < ambient_counts.size(); ++g) {
            const double swapped = mixture.beta * mixture.bulk[g], counts = soup_.totals[g];
            const double chi = (1 - mixture.beta) * empties_alpha_ * mixture.ambient[g] + swapped;
            ambient_counts[g] -= counts * swapped / chi;
            bulk += counts - ambient_counts[g], all += counts;
            if (burning_in_ && counts > 0) likelihood += counts * std::log(chi);
        }
        mixture.beta =
            (bulk / all + options_.beta_prior * options_.beta_prior_weight) / (1 + options_.beta_prior_weight);
        if (soup_.usable()) mixture.ambient = as_profile(std::move(ambient_counts), options_.pseudocount);
        return likelihood;
    }

    /// Repulsion takes from each entry min(strength * the type's own mass * a_g, a quarter of the entry).
    double update_profiles() {
        std::vector<double> changes(mixture.n_types());
        const std::vector<T> ambient(mixture.ambient.begin(), mixture.ambient.end());
        detail::for_tasks(changes.size(), [&](std::size_t k) {
            const T* own = view(step_.own)[k];
            const auto push = static_cast<T>(soup_.usable() ? options_.repulsion * detail::sum_of(own, ambient.size())
                                                            : 0),
                       floor = static_cast<T>(floor_);
            changes[k] = set_profile(view(mixture.profiles).row(k), [&](std::size_t g) {
                return own[g] + floor - std::min(push * ambient[g], (own[g] + floor) / 4);
            });
        });
        return *std::max_element(changes.begin(), changes.end());
    }

    /// Moves each cell to the type of highest likelihood, and tells whether any moved.
    bool reassign(const std::vector<std::uint32_t>& chosen) {
        return 0 < detail::sum_blocks(chosen.size(), 4, [&](std::size_t first, std::size_t last) {
                   double moved = 0;
                   std::vector<T> logs;
                   CellReader<T> read;
                   detail::visit_chosen(
                       cells_, std::span(chosen).subspan(first, last - first),
                       [&](std::size_t at, const auto& genes, const auto& values) {
                           const std::size_t i = chosen[first + at];
                           const CellArrays<T> cell = read(genes, values);
                           std::vector<double> likelihoods;
                           logs.resize(cell.size);
                           for (std::size_t k = 0; k < mixture.n_types(); ++k) {
                               for (std::size_t j = 0; j < cell.size; ++j) {
                                   const std::size_t g = cell.genes[j];
                                   logs[j] = static_cast<T>((1 - mixture.beta) *
                                                                ((1 - alpha[i]) * view(mixture.profiles)[k][g] +
                                                                 alpha[i] * mixture.ambient[g]) +
                                                            mixture.beta * mixture.bulk[g]);
                               }
                               detail::log_each(logs.data(), cell.size);
                               likelihoods.push_back(detail::dot(logs.data(), cell.counts, cell.size));
                           }
                           const auto best = static_cast<std::uint32_t>(
                               std::max_element(likelihoods.begin(), likelihoods.end()) - likelihoods.begin());
                           moved += std::exchange(types[i], best) != best;
                       });
                   return moved;
               });
    }

    void watch_burn_in(double likelihood) {
        constexpr std::size_t least_stillness = 10;
        const double change = std::abs(likelihood - std::exchange(convergence.log_likelihood, likelihood));
        if (convergence.iterations == 2) first_change_ = change;
        const bool flat =
            convergence.iterations >= 2 && change < std::max(1e-3 * first_change_, 1e-6 * std::abs(likelihood));
        burning_in_ = !(flat && still_for_ >= least_stillness) && convergence.iterations < options_.most_burn_in;
    }

    const Counts& cells_;
    PublishedOptions options_;
    Soup soup_;
    TypeTotals totals_;
    std::vector<double> shares_;
    double floor_, first_change_ = 0, empties_alpha_ = 1;
    bool burning_in_ = true;
    std::size_t still_for_ = 0;
    Expectation<T> step_;
};

}  // namespace limpid::sweep
