#pragma once

// How far a barcode departs from a profile a. For counts x of total T and weights w,
//   S = sum_g w_g [x_g (x_g - 1) - 2 (T - 1) x_g a_g + T (T - 1) a_g^2]
// has mean T (T - 1) sum_g w_g (p_g - a_g)^2 when x is drawn from p. Dividing by T (T - 1) sum_g w_g a_g^2 gives the
// departure: a squared relative difference that does not depend on depth, and is 0 for a draw from a.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/sweep/droplets/barcodes.hpp>

namespace limpid::sweep {

class Departure {
public:
    /// The weights are the best for barcodes of about `depth` molecules whose genes vary as those of cells do.
    Departure(std::vector<double> profile, double depth) : profile_(std::move(profile)) {
        constexpr double cells_variation = 0.2;
        for (const double a : profile_) {
            const double w = weights_.emplace_back(std::pow(1 + cells_variation * depth * a, -2));
            wa2_ += w * a * a, w2a2_ += w * w * a * a, w3a2_ += w * w * w * a * a, w3a3_ += w * w * w * a * a * a;
        }
    }

    template <SparseCounts Counts>
    std::vector<double> of(const Counts& counts, const Census& census, std::span<const std::uint32_t> barcodes) const {
        std::vector<double> departures(barcodes.size());
        detail::for_blocks(barcodes.size(), 256, [&](std::size_t first, std::size_t last) {
            detail::visit_chosen(counts, barcodes.subspan(first, last - first),
                                 [&](std::size_t i, const auto& genes, const auto& values) {
                                     const double total = census.totals[barcodes[first + i]];
                                     double sum = 0;
                                     for (std::size_t j = 0; j < genes.size(); ++j) {
                                         sum += weights_[genes[j]] * values[j] *
                                                (std::max(values[j] - 1.0, 0.0) - 2 * (total - 1) * profile_[genes[j]]);
                                     }
                                     departures[first + i] = total < 2 ? 0 : sum / (total * (total - 1) * wa2_) + 1;
                                 });
        });
        return departures;
    }

    /// The standard deviation that sampling alone gives.
    double noise(double total) const { return std::sqrt(2 * w2a2_) / (total * wa2_); }

    /// The normal score of `deviations` standard deviations under the skewed null (Wilson and Hilferty 1931), with
    /// second and third cumulants sum 2 w^2 e^2 and sum w^3 (8 e^3 + 4 e^2) at e = T a.
    double normal_score(double deviations, double total) const {
        const double skew = (8 * total * w3a3_ + 4 * w3a2_) / (total * std::pow(2 * w2a2_, 1.5));
        return 6 / skew * (std::cbrt(1 + deviations * skew / 2) - 1) + skew / 6;
    }

private:
    std::vector<double> profile_, weights_;
    double wa2_ = 0, w2a2_ = 0, w3a2_ = 0, w3a3_ = 0;
};

}  // namespace limpid::sweep
