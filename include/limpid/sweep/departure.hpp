#pragma once

// How far a barcode departs from a profile a. For counts x of total T and weights w,
//   S = sum_g w_g [x_g (x_g - 1) - 2 (T - 1) x_g a_g + T (T - 1) a_g^2]
// has mean T (T - 1) sum_g w_g (p_g - a_g)^2 when x is drawn from p. Dividing by T (T - 1) sum_g w_g a_g^2 gives the
// departure: a squared relative difference that does not depend on depth, and is 0 for a draw from a.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/counts.hpp>
#include <limpid/sweep/droplets/census.hpp>
#include <limpid/sweep/profiles.hpp>

namespace limpid::sweep::detail {

/// The departure from one profile, and its distribution among draws from that profile.
class Departure {
public:
    /// The profile is that of `gene_totals`. The weights, w = (1 + v depth a)^-2, are the best for barcodes of about
    /// `depth` molecules whose genes have the relative variance v.
    Departure(std::vector<double> gene_totals, double depth) : profile_(as_profile(std::move(gene_totals), 1)) {
        constexpr double variation_of_cells = 0.2;  // v; a wrong value costs power, and biases nothing
        for (const double a : profile_) {
            const double w = std::pow(1 + variation_of_cells * depth * a, -2);
            weights_.push_back(w);
            w_a2_ += w * a * a;
            w2_a2_ += w * w * a * a;
            w3_a2_ += w * w * w * a * a;
            w3_a3_ += w * w * w * a * a * a;
        }
    }

    /// The departure of each of the `barcodes`, which must ascend.
    template <SparseCounts Counts>
    std::vector<double> of(const Counts& counts, const Census& census, std::span<const std::uint32_t> barcodes) const {
        constexpr std::size_t barcodes_per_task = 256;  // most are shallow, and quickly done
        std::vector<double> departures(barcodes.size());
        for_blocks(barcodes.size(), barcodes_per_task, [&](std::size_t first, std::size_t last) {
            const auto own = barcodes.subspan(first, last - first);
            visit_chosen(counts, own, [&](std::size_t i, const auto& genes, const auto& values) {
                departures[first + i] = of_barcode(genes, values, census.totals[own[i]]);
            });
        });
        return departures;
    }

    /// The standard deviation that sampling alone gives to a barcode of that total.
    double noise(double total) const { return std::sqrt(2 * w2_a2_) / (total * w_a2_); }

    /// The normal score of `deviations` standard deviations under the skewed null (Wilson and Hilferty 1931).
    double normal_score(double deviations, double total) const {
        constexpr double skew_per_sd = 6;  // the cube root is near normal, with sd skew / 6 and mean 1 - sd^2
        const double skew = skewness(total);
        const double cube_root = std::cbrt(1 + deviations * skew / 2);
        return skew_per_sd / skew * (cube_root - 1) + skew / skew_per_sd;
    }

private:
    template <class Genes, class Values>
    double of_barcode(const Genes& genes, const Values& values, double total) const {
        if (total < 2) return 0;
        double sum = 0;  // the first two terms of S; the third comes to 1 after the division
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const double others = std::max(values[j] - 1.0, 0.0);
            sum += weights_[genes[j]] * values[j] * (others - 2 * (total - 1) * profile_[genes[j]]);
        }
        return sum / (total * (total - 1) * w_a2_) + 1;
    }

    /// At e = T a, the second and third cumulants of S are sum 2 w^2 e^2 and sum w^3 (8 e^3 + 4 e^2).
    double skewness(double total) const {
        const double third = 8 * total * w3_a3_ + 4 * w3_a2_;  // formula
        return third / (total * std::pow(2 * w2_a2_, 1.5));    // formula
    }

    std::vector<double> profile_;
    std::vector<double> weights_;
    // Sums over the genes: w2_a2_ is that of w^2 a^2.
    double w_a2_ = 0;
    double w2_a2_ = 0;
    double w3_a2_ = 0;
    double w3_a3_ = 0;
};

}  // namespace limpid::sweep::detail
