#pragma once

// The further matrices of counts that h5ad and loom keep under `layers`, such as spliced and unspliced ones.

#include <optional>
#include <string>

#include <limpid/core/memory.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/values.hpp>
#include <limpid/io/hdf5/node.hpp>
#include <limpid/io/hdf5/stored_matrix.hpp>

namespace limpid::io::detail {

/// What `open()` gives, if it holds counts. Dense fractions are smoothed values, and a velocity may be NaN.
template <class Open>
std::optional<StoredMatrix> if_counts(const Open& open) {
    try {
        StoredMatrix matrix = open();
        const Verdict verdict = judge_values(matrix.counts);
        if (verdict.not_counts.empty() && (verdict.whole || matrix.dense_block == 0)) return matrix;
        return std::nullopt;
    } catch (const OverBudget&) {
        throw;
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// Adds the layers other than the data set's own matrix. `open(node)` gives one as a StoredMatrix.
template <class Open>
void add_layers(const h5::Node& root, const Open& open, Dataset& data) {
    for (const std::string& name : h5::children_if_any(root, "layers")) {
        const std::string path = fmt::format("layers/{}", name);
        if (path == data.matrix) continue;
        const std::optional<StoredMatrix> layer = if_counts([&] { return open(root[path]); });
        if (!layer || layer->counts.n_cells() != data.obs.size() || layer->counts.n_genes() != data.var.size()) {
            data.layers_left.push_back(name);
            continue;
        }
        data.layers[name] = layer->counts;
        if (layer->counts.resident()) data.bytes_held += layer->bytes;
    }
}

}  // namespace limpid::io::detail
