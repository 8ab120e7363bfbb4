#pragma once

// One branch's genes in the training cells: scaled, and corrected on demand.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <limpid/cardec/autoencoder_step.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

template <class T>
struct BranchData {
    Csr<T> values, by_gene;
    Matrix<T> gene_offsets = {};  ///< only of a branch that is trained by gradient

    /// Of the corrected values.
    std::vector<T> means(const Offsets<T>& offsets) const {
        auto weights = uninitialised<T>(values.n_cells(), 1);
        fill(view(weights), 1 / static_cast<T>(values.n_cells()));
        const Matrix<T> result = multiply(by_gene, offsets.corrected_transposed(std::move(weights)));
        return {result.data(), result.data() + result.size()};
    }

    BranchInput<T> input(const Offsets<T>& offsets, std::span<const T> gains) {
        if (gene_offsets.size() == 0) {
            const Csr<T>& pairs = offsets.by_pair();
            gene_offsets = uninitialised<T>(pairs.n_cells(), values.n_genes());
            detail::for_tasks(pairs.n_cells(), [&](std::size_t pair) {
                T* sums = view(gene_offsets)[pair];
                std::fill_n(sums, values.n_genes(), T{});
                for (auto at = pairs.offsets[pair]; at < pairs.offsets[pair + 1]; ++at) {
                    const std::size_t cell = pairs.indices[at];
                    for (auto j = values.offsets[cell]; j < values.offsets[cell + 1]; ++j)
                        sums[values.indices[j]] += pairs.values[at] * values.values[j];
                }
            });
            offsets.from_sums(gene_offsets);
            const auto centre = means(offsets);
            detail::for_tasks(pairs.n_cells(), [&](std::size_t pair) {
                detail::add_scaled(view(gene_offsets)[pair], 1, centre.data(), centre.size());
            });
        }
        return {&values, &offsets.members(), gene_offsets, gains};
    }

    /// Sets the branch's columns of `embedding`, without making anything dense.
    void embed(const Autoencoder<T>& net, std::size_t branch, const Offsets<T>& offsets, std::span<const T> gains,
               View<T> embedding) const {
        Matrix<T> product =
            offsets.corrected(multiply(values, net.parameters.value(net.branches[branch].encode.weights)));
        centre_columns(view(product));
        detail::for_blocks(values.n_cells(), 256, [&](std::size_t first, std::size_t last) {
            for (std::size_t i = first; i < last; ++i) {
                for (T& x : view(product).row(i)) x *= gains[i];
            }
            net.embed(branch, view(product).row_range(first, last), embedding.row_range(first, last));
        });
    }

    /// A linear output under squared error has a closed form, given the hidden units. This fits it to the z-scores as
    /// they were before any gain.
    void fit_output(Autoencoder<T>& net, std::size_t branch, const Offsets<T>& offsets, In<T> embedding) const {
        const Branch& b = net.branches[branch];
        auto hidden = uninitialised<T>(embedding.rows, b.decode.outputs());
        detail::for_blocks(embedding.rows, 256, [&](std::size_t first, std::size_t last) {
            b.decode.forward(net.parameters, embedding.row_range(first, last).col_range(0, b.decode.inputs()),
                             view(hidden).row_range(first, last));
        });
        const auto cross = [&](const Matrix<T>& units) {
            return multiply(by_gene, offsets.corrected_transposed(units));
        };
        fit_least_squares(net.parameters, b.output, std::move(hidden), cross, std::vector<T>(values.n_genes()), 3);
    }
};

/// Fills the model's scaling of the branch, whose genes it must have.
template <class T>
BranchData<T> load_branch(Model<T>& model, std::size_t branch, const TrainingCells& cells, const Options& options) {
    Csr<T> values = log_normalise<T>(cells.counts, cells.size_factors, model.genes[branch]);
    model.scaling[branch] = scale_branch(values, cells, options);
    if (branch == lvg && !model.partial.empty()) {
        const auto places = detail::columns_of(model.partial, values.n_genes());
        for (std::size_t j = 0; j < values.n_stored(); ++j) values.values[j] *= places[values.indices[j]] == no_column;
    }
    bool ascending = true;
    for (std::size_t i = 0; ascending && i < values.n_cells(); ++i)
        ascending = std::is_sorted(values.genes(i).begin(), values.genes(i).end());
    Csr<T> by_gene = transposed(values);
    if (!ascending) values = transposed(by_gene);
    return {std::move(values), std::move(by_gene)};
}

}  // namespace limpid::cardec
