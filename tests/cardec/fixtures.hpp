#pragma once

// The simulated study that most tests of CarDEC share, and its fit, which is made once.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/fit.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/simulate/study.hpp>

#include "support/common.hpp"

namespace cardec_tests {

using namespace limpid;
using simulate::Study;
using simulate::StudyOptions;

inline const StudyOptions usual{.cells = 900, .genes = 900, .batches = 3, .types = 4, .depth = 900};

/// The default method with small networks.
inline cardec::Options quick() {
    cardec::Options options{.variable_genes = 300, .hidden = 48, .dimensions = 12};
    options.counts.epochs = 5;
    return options;
}

inline cardec::Options quick_embedding() {
    cardec::Options options = quick();
    options.embedding_only = true;
    return options;
}

/// The published method with small networks and few epochs.
inline cardec::Options quick_published() {
    auto options = cardec::Options::published();
    options.clusters = 4;
    options.least_genes = 50;
    options.variable_genes = 300;
    options.hidden = 48;
    options.dimensions = 12;
    options.pretraining.epochs = 12;
    options.pretraining.rate = 1e-3;
    options.refinement.epochs = 4;
    options.counts.epochs = 12;
    return options;
}

inline cardec::Results<float> integrated(const Study& study, const cardec::Options& options) {
    return cardec::integrate(study.in_memory(), {.batch = study.batches()}, options);
}

inline const Study& usual_study() {
    static const Study study(usual);
    return study;
}

inline const cardec::Results<float>& usual_results() {
    static const auto results = integrated(usual_study(), quick());
    return results;
}

inline const cardec::Results<float>& published_results() {
    static const auto results = integrated(usual_study(), quick_published());
    return results;
}

inline View<const float> hvg_part(const cardec::Embedded<float>& cells) {
    return view(cells.embedding).col_range(0, quick().dimensions);
}

inline Matrix<float> decoded(const cardec::Results<float>& results, cardec::Quantity quantity,
                             std::span<const std::uint32_t> genes) {
    auto out = uninitialised<float>(results.size_factors.size(), genes.size());
    const cardec::Decoder<float> decode(results.model, quantity, genes);
    decode(results.embedding, results.size_factors.data(), nullptr, out);
    return out;
}

/// Of all genes.
inline Matrix<float> decoded(const cardec::Results<float>& results,
                             cardec::Quantity quantity = cardec::Quantity::counts) {
    return decoded(results, quantity, limpid::detail::indices_below(results.model.n_genes()));
}

/// The usual study as if its cells had only the genes of their panels.
inline Csr<> on_panels(const cardec::Design& design) {
    const auto keep_measured = [&](Csr<>& out, std::size_t i, const auto& genes, const auto& values) {
        for (std::size_t j = 0; j < genes.size(); ++j) {
            if (design.measured[design.panel[i]][genes[j]] != 0) out.push(genes[j], values[j]);
        }
        out.end_cell();
    };
    return limpid::detail::transform_cells(usual_study().counts(), usual.genes, keep_measured);
}

/// The share of a gene's molecules that `by_another_protocol` keeps, which is about a half.
inline double capture_of(std::uint32_t gene) { return std::min(0.5 * std::exp(0.8 * Random(6, gene).normal()), 1.0); }

inline AnyCounts by_another_protocol(const AnyCounts& counts) {
    const auto thin = [](Csr<>& out, std::size_t cell, const auto& genes, const auto& values) {
        Random random(5, cell);
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const double rate = capture_of(genes[j]);
            float kept = 0;
            for (int molecule = 0; molecule < static_cast<int>(values[j]); ++molecule) {
                kept += random.uniform() < rate ? 1 : 0;
            }
            if (kept > 0) out.push(genes[j], kept);
        }
        out.end_cell();
    };
    return AnyCounts(limpid::detail::transform_cells(counts, counts.n_genes(), thin));
}

/// Cells with the usual study's genes and one count each, of which one is negative.
inline Csr<> with_one_bad_cell(std::size_t n, std::size_t bad) {
    Csr<> counts{.width = usual.genes};
    for (std::size_t cell = 0; cell < n; ++cell) {
        counts.push(cell % usual.genes, cell == bad ? -1 : 1);
        counts.end_cell();
    }
    return counts;
}

inline bool all_finite(const Matrix<float>& values) { return xt::all(xt::isfinite(values)); }

/// Gives every weight and bias a value, so that no gradient vanishes by symmetry.
inline void shake(nn::Parameters<double>& parameters) {
    Random random(9);
    for (double& value : parameters.values) value = 0.3 * random.normal();
}

}  // namespace cardec_tests
