#pragma once

// What a count model is trained on.

#include <cstdint>
#include <span>

#include <limpid/core/any_counts.hpp>
#include <limpid/core/matrix.hpp>

namespace limpid::cardec::detail {

/// It shares the counts, which are in memory, and borrows the rest.
template <class T>
struct CountData {
    AnyCounts counts;
    std::span<const std::uint32_t> columns;  ///< of each gene in the model, or no_column
    View<const T> embedding;                 ///< the model's input
    std::span<const double> size_factors;
    std::span<const std::uint32_t> groups = {};  ///< of each cell: its row of `log_factors`
    /// Groups x the model's genes: the batch term, which is added to the log means while training. It is very low where
    /// a gene was not measured, and may be empty.
    View<const T> log_factors = {};
};

}  // namespace limpid::cardec::detail
