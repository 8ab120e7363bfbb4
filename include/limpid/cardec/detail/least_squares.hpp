#pragma once

// A linear output under squared error has a closed form, given its hidden units.

#include <cstddef>
#include <functional>
#include <vector>

#include <limpid/core/blas.hpp>
#include <limpid/core/detail/linalg.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/nn/wide_layers.hpp>
#include <limpid/preprocess/pca.hpp>

namespace limpid::cardec::detail {

/// Targets Y, items x outputs, that are known only by their product and their means, and so need never be dense.
template <class T>
struct Targets {
    std::function<Matrix<T>(const Matrix<T>&)> transposed_times;  ///< returns Y' H
    std::vector<T> means;                                         ///< of each output
};

/// Sets the layer to the regression of the targets on `hidden` (items x units) and a constant, with `ridge` on the
/// weights:  W = Y' H (H' H + ridge I)^-1  for centred H.
template <class T>
void fit_least_squares(const nn::WideOutput& layer, nn::Parameters<T>& parameters, Matrix<T> hidden,
                       const Targets<T>& targets, double ridge) {
    const std::vector<T> hidden_means = centre_columns(view(hidden));
    const Matrix<T> inverse = ridge_inverse(multiply<T>(Product::atb, hidden, hidden), ridge);
    const Matrix<T> weights = multiply<T>(Product::ab, targets.transposed_times(hidden), inverse);
    copy<T>(weights, parameters.value(layer.weights));
    T* bias = parameters.value(layer.bias).data;
    for (std::size_t j = 0; j < layer.outputs(); ++j) {
        bias[j] = targets.means[j] - dot(view(weights)[j], hidden_means.data(), hidden_means.size());
    }
}

}  // namespace limpid::cardec::detail
