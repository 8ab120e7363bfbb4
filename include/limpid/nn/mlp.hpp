#pragma once

#include <cstddef>
#include <vector>

#include <limpid/nn/dense.hpp>

namespace limpid::nn {

struct LayerShape {
    std::size_t outputs = 0;
    Activation activation = Activation::linear;
};

/// Each layer's output and the gradient there. Reusing one spares the allocations.
template <class T>
struct MlpWorkspace {
    std::vector<Matrix<T>> outputs, deltas;
};

/// Dense layers, one after another.
class Mlp {
public:
    /// Adds its weights to `parameters` and draws them.
    template <class T>
    Mlp(Parameters<T>& parameters, std::size_t inputs, const std::vector<LayerShape>& shapes,
        std::uint64_t seed = default_seed) {
        detail::require(!shapes.empty(), "an MLP needs at least one layer");
        Random random(seed);
        for (const auto& shape : shapes) {
            layers_.emplace_back(parameters, std::exchange(inputs, shape.outputs), shape.outputs, shape.activation);
            glorot_uniform(parameters.value(layers_.back().weights), random);
        }
    }

    const std::vector<Dense>& layers() const { return layers_; }

    /// The result lives in `work`.
    template <class T>
    View<const T> forward(const Parameters<T>& parameters, In<T> in, MlpWorkspace<T>& work) const {
        work.outputs.resize(layers_.size());
        for (std::size_t l = 0; l < layers_.size(); ++l) {
            work.outputs[l].resize({in.rows, layers_[l].outputs()});
            layers_[l].forward(parameters, in, work.outputs[l]);
            in = work.outputs[l];
        }
        return in;
    }

    /// After `forward` on the same input: sets the gradients from `d_out` = dL/d(output), and `d_in` unless it is
    /// empty.
    template <class T>
    void backward(Parameters<T>& parameters, In<T> in, In<T> d_out, MlpWorkspace<T>& work, Out<T> d_in = {}) const {
        detail::require(work.outputs.size() == layers_.size() && d_out.rows == n_rows(work.outputs.back()) &&
                            d_out.cols == layers_.back().outputs(),
                        "backward needs a forward pass and a gradient of its output's shape");
        parameters.allocate_gradients();
        work.deltas.resize(layers_.size());
        for (std::size_t l = 0; l < layers_.size(); ++l) work.deltas[l].resize(work.outputs[l].shape());
        detail::copy(d_out, view(work.deltas.back()));
        for (std::size_t l = layers_.size(); l-- > 0;) {
            layers_[l].backward(parameters, work.outputs[l], work.deltas[l], l > 0 ? view(work.deltas[l - 1]) : d_in);
            layers_[l].gradients(parameters, l > 0 ? In<T>(work.outputs[l - 1]) : in, work.deltas[l]);
        }
    }

private:
    std::vector<Dense> layers_;
};

}  // namespace limpid::nn
