#pragma once

// A count model trains on an embedding of a set spread. The hinges of its start and the optimiser's steps are made for
// that, while the embedding's own spread depends on the data.

#include <cmath>
#include <cstddef>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/core/matrix.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::cardec::detail {

/// The root mean square of the cells' distances from their mean.
template <class T>
double spread_of(In<T> embedding) {
    Matrix<T> centred = copy_of<T>(embedding);
    centre_columns(view(centred));
    double squares = 0;
    for (const T x : centred) squares += static_cast<double>(x) * x;
    return std::sqrt(squares / static_cast<double>(embedding.rows));
}

/// Scales each branch's `dimensions` columns to that branch's spread, and returns the factor of each column.
template <class T>
std::vector<T> set_spreads(View<T> embedding, std::size_t dimensions) {
    constexpr double hvg_spread = 1;    // trades sharp borders between types against noise within them
    constexpr double lvg_spread = 0.5;  // less, since those components hold more noise and more batch effect
    constexpr double least = 1e-3;      // the cells may all be alike
    std::vector<T> factors;
    for (std::size_t first = 0; first < embedding.cols; first += dimensions) {
        const double wanted = first == 0 ? hvg_spread : lvg_spread;
        const double found = spread_of<T>(embedding.col_range(first, first + dimensions));
        factors.resize(first + dimensions, static_cast<T>(wanted / (found + least)));
    }
    for (std::size_t i = 0; i < embedding.rows; ++i) {
        for (std::size_t d = 0; d < embedding.cols; ++d) embedding[i][d] *= factors[d];
    }
    return factors;
}

/// Makes a model that was trained on columns times `factors` read them as they were.
template <class T>
void absorb_factors(CountModel<T>& model, const std::vector<T>& factors) {
    const View<T> weights = model.parameters.value(model.hidden.layers().front().weights);
    for (std::size_t d = 0; d < weights.rows; ++d) {
        for (T& weight : weights.row(d)) weight *= factors[d];
    }
}

}  // namespace limpid::cardec::detail
