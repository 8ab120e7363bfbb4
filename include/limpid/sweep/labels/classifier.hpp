#pragma once

// Each cell's type, and whether a cell of another type shares its droplet, from the types' profiles as observed.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/chosen_cells.hpp>
#include <limpid/core/sparse_product.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/sweep/expectation.hpp>
#include <limpid/sweep/labels/cell_mixture.hpp>

namespace limpid::sweep {

template <class T>
class Classifier {
public:
    struct Scratch {
        CellReader<T> read;
        Buffer<T> host, guest, soup, by_type;
    };

    Classifier() = default;
    Classifier(const TypeTotals& totals, const std::vector<double>& ambient, const std::vector<double>& pooled)
        : profiles_(zeros<T>(totals.n_types(), pooled.size())),
          ambient_(ambient.begin(), ambient.end()),
          cells_(totals.cells) {
        const std::size_t types = totals.n_types(), genes = pooled.size();
        for (std::size_t k = 0; k < types; ++k) depths_.push_back(std::max(totals.depth(k), 1.0));
        detail::for_tasks(types, [&](std::size_t k) {
            const double* observed = view(totals.observed)[k];
            set_profile(view(profiles_).row(k), [&](std::size_t g) {
                return shrunk_count(observed[g], (totals.molecules[k] + 1) * pooled[g]);
            });
        });
        by_gene_ = uninitialised<T>(genes, types);
        logs_by_gene_ = uninitialised<T>(genes, types);
        // For each pair: sum p_l^2 / p_k, sum sqrt(p_k p_l), and the share of l's molecules in genes that k all but
        // lacks.
        const auto add = [&](Matrix<T>& sums, std::size_t first, std::size_t last) {
            const View<T> block = view(by_gene_).row_range(first, last);
            detail::copy<T>(transposed<T>(view(profiles_).col_range(first, last)), block);
            detail::copy<T>(block, view(logs_by_gene_).row_range(first, last));
            detail::log_each(view(logs_by_gene_)[first], block.rows * types);
            auto inverses = uninitialised<T>(block.rows, types), squares = inverses, roots = inverses;
            for (std::size_t i = 0; i < inverses.size(); ++i) {
                inverses.data()[i] = 1 / block.data[i], squares.data()[i] = block.data[i] * block.data[i];
                roots.data()[i] = view(logs_by_gene_)[first][i] / 2;
            }
            detail::exp_each(roots.data(), roots.size());
            detail::gemm(Product::atb, inverses, squares, view(sums).row_range(0, types), 1);
            detail::gemm(Product::atb, roots, roots, view(sums).row_range(types, 2 * types), 1);
            for (std::size_t g = 0; g < block.rows; ++g) {
                const T highest = *std::max_element(block[g], block[g] + types);
                if (highest < T(2e-6)) continue;
                for (std::size_t k = 0; k < types; ++k) {
                    // Half a molecule is added so that a small type does not seem to lack what it merely missed.
                    const auto bar = static_cast<T>(10 * (block[g][k] + 0.5 / (totals.molecules[k] + 1)));
                    T* lacking = view(sums)[2 * types + k];
                    for (std::size_t l = 0; bar < highest && l < types; ++l)
                        lacking[l] += block[g][l] > bar ? block[g][l] : 0;
                }
            }
        };
        pairs_ = detail::reduce_blocks(genes, 512, zeros<T>(3 * types, types), add, detail::add_elements);
        distinct_.resize(types * types);
        detail::for_tasks(types, [&](std::size_t k) {
            for (std::size_t l = 0; l < types; ++l) {
                bool apart = differ(k, l);
                for (std::size_t m = 0; apart && m < types; ++m) apart = cells_[m] < 10 || differ(k, m) || differ(m, l);
                distinct_[k * types + l] = static_cast<char>(apart);
            }
        });
    }

    std::size_t n_types() const { return cells_.size(); }
    View<const T> profiles() const { return profiles_; }

    /// Whether one type has genes that the other all but lacks, and no third type lies between them. Only then is a
    /// blend of the two told from a cell on a continuum.
    bool distinct(std::size_t k, std::size_t l) const { return distinct_[k * n_types() + l] != 0; }
    /// The squared Hellinger distance.
    double distance(std::size_t k, std::size_t l) const { return std::max(1.0 - view(pairs_)[n_types() + k][l], 0.0); }

    /// A `given` type is kept unless another is far likelier. `alpha` is left at 0.
    CellFit classify(const CellArrays<T>& cell, std::uint32_t given, Scratch& scratch) const {
        constexpr T benefit_of_the_doubt = 10;
        auto& scores = scratch.by_type;
        scores.resize(n_types());
        detail::combine_rows<T>({cell.genes, cell.size}, cell.counts, logs_by_gene_, scores.data());
        if (given != no_type) scores[given] += benefit_of_the_doubt;
        for (std::size_t k = 0; k < n_types(); ++k) scores[k] = cells_[k] > 0 ? scores[k] : -INFINITY;
        CellFit fit{static_cast<std::uint32_t>(std::max_element(scores.begin(), scores.end()) - scores.begin())};
        find_guest(cell, fit, scratch);
        return fit;
    }

private:
    bool differ(std::size_t k, std::size_t l) const {
        return std::max(view(pairs_)[2 * n_types() + k][l], view(pairs_)[2 * n_types() + l][k]) > 0.025;
    }

    static void gather(const T* profile, const CellArrays<T>& cell, Buffer<T>& out) {
        out.resize(cell.size);
        for (std::size_t j = 0; j < cell.size; ++j) out[j] = profile[cell.genes[j]];
    }

    /// With a share w of type l, sum x p_l / p_k has mean T (1 + w (sum p_l^2 / p_k - 1)). That names the likeliest
    /// guest, which is then tested against the other explanation for foreign genes: more soup.
    void find_guest(const CellArrays<T>& cell, CellFit& fit, Scratch& scratch) const {
        constexpr double least_share = 0.03, overdispersion = 3, prior_log_odds = -4, depth_sd = 0.6;
        const std::size_t k = fit.type;
        const double total = detail::sum_of(cell.counts, cell.size);
        if (total <= 0 || n_types() == 1) return;
        gather(view(profiles_)[k], cell, scratch.host);
        scratch.guest.resize(cell.size);
        for (std::size_t j = 0; j < cell.size; ++j) scratch.guest[j] = cell.counts[j] / scratch.host[j];
        detail::combine_rows<T>({cell.genes, cell.size}, scratch.guest.data(), by_gene_, scratch.by_type.data());
        std::uint32_t guest = no_type;
        double best = 0, guess = 0;
        for (std::uint32_t l = 0; l < n_types(); ++l) {
            if (cells_[l] == 0 || !distinct(k, l)) continue;
            const double share = std::min((scratch.by_type[l] / total - 1) / (view(pairs_)[k][l] - 1), 1.0);
            if (share > least_share && share * share * distance(k, l) > best)
                best = share * share * distance(k, l), guest = l, guess = std::min(share, 0.5);
        }
        if (guest == no_type) return;
        gather(view(profiles_)[guest], cell, scratch.guest);
        gather(ambient_.data(), cell, scratch.soup);
        const std::array<const T*, 3> parts{scratch.host.data(), scratch.guest.data(), scratch.soup.data()};
        const Blend alone = fit_blend(cell.counts, cell.size, total, parts, {0.8, 0, 0.2});
        const Blend shared = fit_blend(cell.counts, cell.size, total, parts, {0.95 - guess, guess, 0.05});
        const double share = shared.weights[1] / (shared.weights[0] + shared.weights[1]);
        const double log_odds = prior_log_odds + (shared.log_likelihood - alone.log_likelihood) / overdispersion;
        if (log_odds > 0 && share > least_share) fit.guest = guest, fit.guest_share = static_cast<float>(share);
        // A guest is a whole cell, so it brings about a cell's worth of molecules; a fragment brings far fewer.
        const double size =
            std::log(std::min(share * total / depths_[guest], (1 - share) * total / depths_[k]) + 1e-9) / depth_sd;
        const double whole_cell = 1 / (1 + std::exp(-3 * (size + 2)));
        fit.doublet_score = static_cast<float>(whole_cell / (1 + std::exp(-log_odds)));
    }

    Matrix<T> profiles_, by_gene_, logs_by_gene_, pairs_;
    std::vector<T> ambient_;
    std::vector<char> distinct_;
    std::vector<double> cells_, depths_;
};

}  // namespace limpid::sweep
