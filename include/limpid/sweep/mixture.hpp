#pragma once

// The model of both estimators. A barcode of type k is multinomial over the genes with probabilities
//   chi_g = (1 - beta) ((1 - alpha) p_kg + alpha a_g) + beta m_g
// where p_k is the type's profile, a the ambient profile (the soup), and m the bulk profile of the whole library.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/core/detail/labels.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/doublets/options.hpp>

namespace limpid::sweep {

/// In a list of types, labels or groups, a barcode that has none.
inline constexpr std::uint32_t no_type = limpid::detail::no_label;

/// The most labels that may be given. Each has a dense profile, and every pair of them is compared.
inline constexpr std::size_t most_types = 1000;

/// What all the barcodes of a sample share. Each profile sums to 1 over the genes.
template <class T>
struct Mixture {
    Matrix<T> profiles;           ///< p, types x genes
    std::vector<double> ambient;  ///< a
    std::vector<double> bulk;     ///< m
    double beta = 0;              ///< the share of molecules that were swapped in from the whole library

    std::size_t n_types() const { return n_rows(profiles); }
};

/// What is fitted for one cell.
struct CellFit {
    std::uint32_t type = 0;         ///< a row of the mixture's profiles
    std::uint32_t guest = no_type;  ///< the type of a second cell in the droplet
    float guest_share = 0;          ///< of the molecules that are not contamination
    float alpha = 0;                ///< the ambient share of the molecules that were not swapped in
    float doublet_score = 0;        ///< the chance of holding two cells; see doublets::Results

    bool is_doublet() const { return doublets::is_doublet(doublet_score); }
    /// The share of its molecules that are ambient or swapped in.
    double contamination(double beta) const { return (1 - beta) * alpha + beta; }
};

/// How an EM ended.
struct Convergence {
    std::size_t iterations = 0;
    bool converged = false;
    double log_likelihood = 0;  ///< the mean over the cells that were fitted
};

namespace detail {

/// Contamination of mean e puts at most `factor * e + slack` molecules of one gene into one cell. Any more are the
/// cell's own, whatever its type. Tuned: a lower limit protects genes that a cell has and its type lacks, and leaves
/// more soup.
struct ForeignLimit {
    static constexpr double factor = 4;
    static constexpr double slack = 6;

    static constexpr double at(double e) { return factor * e + slack; }
};

/// An entry of a list of labels or groups that may have been left empty.
inline std::uint32_t label_at(std::span<const std::uint32_t> labels, std::size_t i) {
    return labels.empty() ? no_type : labels[i];
}

/// One more than the largest label that is not no_type; 0 if there is none.
inline std::size_t count_given_labels(std::span<const std::uint32_t> labels) {
    std::size_t count = 0;
    for (const std::uint32_t label : labels) {
        if (label != no_type) count = std::max(count, std::size_t{label} + 1);
    }
    return count;
}

}  // namespace detail
}  // namespace limpid::sweep
