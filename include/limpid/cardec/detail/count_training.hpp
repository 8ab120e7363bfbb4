#pragma once

// The last stages of a fit train the count model of each branch in turn. While it trains, a model has a batch term: a
// fixed factor for each gene in each group of cells. Decoding leaves that out, and so gives an average batch.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/cardec/curves.hpp>
#include <limpid/cardec/detail/assemble.hpp>
#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/cardec/detail/count_start.hpp>
#include <limpid/cardec/detail/count_step.hpp>
#include <limpid/cardec/detail/pseudobulks.hpp>
#include <limpid/cardec/detail/training_stage.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/nn/trainer.hpp>

namespace limpid::cardec::detail {

/// The groups of the batch term: each batch in each panel, or without `Options::batch_term` each panel. A factor of 0
/// is also how a panel's missing genes are left out.
struct CountGroups {
    std::vector<std::uint32_t> of_cell;  ///< numbered as they first appear
    std::vector<std::uint32_t> panels;   ///< of each group

    CountGroups(const TrainingCells& cells, const Options& options) {
        std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers;
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const std::uint32_t batch = options.batch_term ? cells.batch[i] : 0;
            const auto [group, is_new] = numbers.try_emplace({batch, cells.panel[i]}, panels.size());
            if (is_new) panels.push_back(cells.panel[i]);
            of_cell.push_back(group->second);
        }
    }

    /// Groups x `genes`: 1 where the group's panel has the gene, and otherwise 0.
    template <class T>
    Matrix<T> measured(const std::vector<std::uint32_t>& genes, const Design& design) const {
        auto flags = uninitialised<T>(panels.size(), genes.size());
        for (std::size_t group = 0; group < panels.size(); ++group) {
            for (std::size_t j = 0; j < genes.size(); ++j) flags(group, j) = design.measures(panels[group], genes[j]);
        }
        return flags;
    }
};

/// As the field of CountData. A single group needs none.
template <class T>
Matrix<T> log_factors_of(const Matrix<T>& factors) {
    constexpr T least_factor = 1e-15;  // stands for 0, and has a logarithm
    if (n_rows(factors) == 1) return {};
    Matrix<T> logs = xt::maximum(factors, least_factor);
    log_each(logs.data(), logs.size());
    return logs;
}

/// Trains the count model of the first branch that has none.
template <class T>
class CountTraining {
public:
    CountTraining(Assembled<T> so_far, const Design& design, const Options& options)
        : so_far_(std::move(so_far)),
          branch_(so_far_.model.count_models.size()),
          columns_(columns_of(genes(), so_far_.model.n_genes())),
          groups_(so_far_.cells, options),
          penalty_(options.weight_penalty / static_cast<double>(so_far_.cells.size() * genes().size())),
          trained_(started(design, options)),
          trainer_(trained_.model.parameters, so_far_.cells.size(), options.counts, options.seed) {}

    TrainingName name() const {
        if (branch_ == hvg) {
            return {.caption = "modelling HVG counts", .curve_key = curves::hvg_counts};
        }
        return {.caption = "modelling LVG counts", .curve_key = curves::lvg_counts};
    }

    const nn::Trainer<T>& trainer() const { return trainer_; }
    bool finished() const { return trainer_.exhausted() || trainer_.stalled(); }

    void run_epoch() {
        CountStep<T> step(trained_.model, data(trained_.log_factors), penalty_);
        trainer_.run_epoch(trained_.model.parameters, [&](std::span<const std::uint32_t> minibatch, nn::Adam<T>* adam) {
            return adam != nullptr ? step.train(minibatch, *adam) : step.evaluate(minibatch);
        });
    }

    Assembled<T> result() && {
        trained_.model.parameters.free_gradients();
        so_far_.model.count_models.push_back(std::move(trained_.model));
        return std::move(so_far_);
    }

private:
    struct WithBatchTerm {
        CountModel<T> model;
        Matrix<T> log_factors;
    };

    const std::vector<std::uint32_t>& genes() const { return so_far_.model.genes[branch_]; }

    CountData<T> data(In<T> log_factors) const {
        return {.counts = so_far_.cells.counts,
                .columns = columns_,
                .embedding = so_far_.model.network.decoded_by(branch_, view(so_far_.embedding)),
                .size_factors = so_far_.cells.size_factors,
                .groups = groups_.of_cell,
                .log_factors = log_factors};
    }

    /// The pseudobulks give both the batch term and a warm start.
    WithBatchTerm started(const Design& design, const Options& options) const {
        const CountData<T> cells = data({});
        CountModel<T> model({.inputs = cells.embedding.cols,
                             .units = options.hidden,
                             .genes = genes().size(),
                             .cell_dispersions = options.cell_dispersions});
        if (!options.warm_start) model.draw_weights(options.seed + branch_);
        Matrix<T> measured = groups_.measured<T>(genes(), design);
        if (!options.warm_start && !options.batch_term) return {std::move(model), log_factors_of(measured)};

        const Partition pseudobulks = pseudobulks_of<T>(cells.embedding, options.seed);
        const Rates<T> rates =
            fit_rates(cells, pseudobulks, std::move(measured), options.batch_term ? Factors::free : Factors::fixed);
        if (options.warm_start) start_from_rates<T>(model, cells.embedding, pseudobulks, rates.log_rates, options.seed);
        return {std::move(model), log_factors_of(rates.factors)};
    }

    Assembled<T> so_far_;
    std::size_t branch_;
    std::vector<std::uint32_t> columns_;
    CountGroups groups_;
    double penalty_;
    WithBatchTerm trained_;
    nn::Trainer<T> trainer_;
};

}  // namespace limpid::cardec::detail
