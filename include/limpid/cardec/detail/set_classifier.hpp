#pragma once

// Gives a cell the set whose summed counts make its own the most likely. Counts are damped to log2(1 + x), so that a
// few abundant genes do not decide, and a member is taken out of its set before it is compared with it.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cluster/partition.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec::detail {

class SetClassifier {
public:
    /// The `members` are in memory. Each set also gets a part of all the sets' counts, so that no share is 0.
    SetClassifier(const AnyCounts& members, const Partition& sets) {
        constexpr double prior_of_median = 0.3;  // that part, over a typical set's own counts
        constexpr float trace = 1e-3F;           // for a gene that no member has
        const auto add = [](float* sums, std::size_t, const auto& genes, const auto& values) {
            for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += damped(values[j]);
        };
        sums_ = transposed<float>(sum_by_label<float>(members, sets.labels, sets.count, members.n_genes(), add));
        totals_ = vector_of(xt::sum(sums_, {0}));
        const double scale = prior_of_median * median(totals_) / std::max(sum_of(totals_.data(), sets.count), 1.0);
        prior_ = vector_of<float>(scale * xt::sum(sums_, {1}) + trace);
        sums_ += as_column(prior_);
        as_array(totals_) += sum_of(prior_.data(), prior_.size());
        log_shares_ = xt::cast<float>(sums_ / as_array(totals_));
        log_each(log_shares_.data(), log_shares_.size());
    }

    /// `own` has the set that each cell is a member of, or no_label.
    std::vector<std::uint32_t> classify(const AnyCounts& cells, std::span<const std::uint32_t> own) const {
        std::vector<std::uint32_t> labels(cells.n_cells());
        for_cells(cells, [&](std::size_t i, const auto& genes, const auto& counts) {
            std::vector<float> values(genes.size());
            for (std::size_t j = 0; j < values.size(); ++j) values[j] = damped(counts[j]);
            std::vector<float> likelihoods(totals_.size());
            combine_rows<float>(genes, values.data(), log_shares_, likelihoods.data());
            if (own[i] != no_label) likelihoods[own[i]] = likelihood_without(own[i], genes, values);
            labels[i] = static_cast<std::uint32_t>(std::ranges::max_element(likelihoods) - likelihoods.begin());
        });
        return labels;
    }

private:
    static float damped(float count) { return std::log2(1 + count); }

    /// The log-likelihood of a member under the rest of its set.
    float likelihood_without(std::size_t set, std::span<const std::uint32_t> genes,
                             const std::vector<float>& values) const {
        const auto rest = static_cast<float>(totals_[set] - sum_of(values.data(), values.size()));
        std::vector<float> shares(values.size());
        for (std::size_t j = 0; j < values.size(); ++j) {
            shares[j] = std::max(sums_(genes[j], set) - values[j], prior_[genes[j]]) / rest;
        }
        log_each(shares.data(), shares.size());
        return dot(shares.data(), values.data(), values.size());
    }

    Matrix<float> sums_;          // genes x sets, with the prior
    std::vector<double> totals_;  // of each set, likewise
    std::vector<float> prior_;    // of each gene
    Matrix<float> log_shares_;    // genes x sets
};

}  // namespace limpid::cardec::detail
