#pragma once

// A batch that the model was not fitted on needs only boosts, offsets and factors of its own. The states and the
// networks stay as they are.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/calibrate_batch.hpp>
#include <limpid/cardec/detail/boosts.hpp>
#include <limpid/cardec/detail/projector.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/detail/checked_counts.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/correct/new_batch.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec {

namespace detail {

/// Copies a matrix of one row to row `number` of another, which grows if it must.
template <class T>
void set_row(Matrix<T>& matrix, std::size_t number, const Matrix<T>& row) {
    grow_to_rows(matrix, number + 1);
    copy<T>(row, view(matrix).row_range(number, number + 1));
}

/// Gives a model that scales within batches the scaling of one more.
template <class T>
void scale_new_batch(Model<T>& model, const AnyCounts& cells, std::size_t batch,
                     std::span<const std::uint8_t> measured) {
    const SizeFactor size_factor(model, {.measured = {measured}});
    std::vector<double> factors(cells.n_cells());
    for_cells(cells, [&](std::size_t i, const auto& genes, const auto& values) {
        factors[i] = size_factor({genes.data(), values.data(), genes.size()});
    });
    for (std::size_t branch = 0; branch < model.network.n_branches(); ++branch) {
        Csr<T> values = log_normalise<T>(cells, factors, model.genes[branch]);
        const GeneScaling<T> own = scale_genes(values, {}, ceiling_of(model.scaling.clip));
        GeneScaling<T>& all = model.scaling.of_branch[branch];
        set_row(all.factor, batch, own.factor);
        set_row(all.ceiling, batch, own.ceiling);
        set_row(all.centre, batch, own.centre);
    }
}

/// One batch of a model, and the cells that it is fitted to. It borrows its arguments.
template <class T>
class AddedBatch {
public:
    AddedBatch(Model<T>& model, const AnyCounts& cells, std::size_t batch, std::span<const std::uint8_t> measured)
        : model_(model), cells_(cells), batch_(batch), measured_(measured), labels_(cells.n_cells(), batch) {}

    /// Makes the cells' mean their offset.
    void centre() { correct::centre_new_batch<T>(model_.correction, batch_, project().values); }

    /// Fits the boosts and the offsets, and returns whether the cells are like the model's.
    bool join() {
        clear_boosts();
        const Projected<T> projected = project();
        const double depth = median(projected.size_factors);
        if (!correct::fit_new_batch<T>(model_.correction, batch_, projected.values, depth)) return false;
        if (model_.state_rates.size() == 0) return true;
        // Only now, since boosts would lend a likeness to cells that have none.
        fit_boosts(projected);
        correct::refit_new_batch<T>(model_.correction, batch_, project().values);
        return true;
    }

private:
    Projected<T> project() const { return Projector<T>(model_, {.measured = {measured_}}).all(cells_, labels_); }

    Matrix<T>& boosts() { return model_.scaling.of_branch[hvg].boost; }

    /// The batch's number may have been another's.
    void clear_boosts() {
        if (batch_ < n_rows(boosts())) fill(view(boosts()).row_range(batch_, batch_ + 1), 1);
    }

    /// From the states that the cells have under the offsets so far.
    void fit_boosts(const Projected<T>& projected) {
        const std::vector<std::uint32_t>& genes = model_.genes[hvg];
        const std::vector<std::uint32_t> columns = columns_of(genes, model_.n_genes());
        const std::vector<std::uint32_t> one_group(labels_.size());
        const CountData<T> data{
            .counts = cells_, .columns = columns, .size_factors = projected.size_factors, .groups = one_group};
        const Matrix<T> memberships = model_.correction.memberships(projected.values, labels_);
        const Partition states{nn::hard_labels<T>(memberships), n_cols(memberships)};
        const Matrix<T> own = boosts_towards(model_.state_rates, data, states);

        Matrix<T> all = xt::ones<T>({model_.n_batches(), genes.size()});
        copy<T>(boosts(), view(all));
        for (std::size_t j = 0; j < genes.size(); ++j) {
            all(batch_, j) = is_measured(measured_, genes[j]) ? own(0, j) : 1;
        }
        boosts() = std::move(all);
    }

    Model<T>& model_;
    const AnyCounts& cells_;
    std::size_t batch_;
    std::span<const std::uint8_t> measured_;
    std::vector<std::uint32_t> labels_;  // the batch, once for each cell
};

}  // namespace detail

/// Fits the boosts and offsets of batch number `batch`, an old one or the next, to (a sample of) its cells. `measured`
/// is as for `embed`. Returns false if none of them is like the model's cells, in which case they are left uncorrected.
template <class T>
bool add_batch(Model<T>& model, const AnyCounts& counts, std::size_t batch, std::span<const std::uint8_t> measured = {},
               std::uint64_t seed = default_seed) {
    constexpr std::size_t most_cells = 5000;  // trades time against the noise in a small state's offset
    detail::require(detail::has_genes_of(model, counts, measured) && counts.n_cells() > 0,
                    "a new batch needs cells, with the model's ", model.n_genes(), " genes");
    detail::require(batch <= model.n_batches() && batch < most_batches,
                    "a new batch takes the next number, and there may be at most ", most_batches);

    const detail::SerialBlas serial;
    const AnyCounts cells = select_cells(detail::checked(counts), Random(seed).sample(counts.n_cells(), most_cells));
    detail::AddedBatch<T> added(model, cells, batch, measured);
    bool joined = true;
    if (model.scaling.within_batches) {
        detail::scale_new_batch(model, cells, batch, measured);
        added.centre();
    } else {
        joined = added.join();
    }
    detail::calibrate_batch(model, cells, batch, measured, joined);
    return joined;
}

}  // namespace limpid::cardec
