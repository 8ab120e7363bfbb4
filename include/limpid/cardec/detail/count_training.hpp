#pragma once

// The last stages of a fit train the count model of each branch in turn, and calibrate it. While it trains, a model has
// a batch term: a fixed factor for each gene in each group of cells. Decoding leaves out the technical part of that.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/count_model.hpp>
#include <limpid/cardec/curves.hpp>
#include <limpid/cardec/detail/assemble.hpp>
#include <limpid/cardec/detail/calibration_start.hpp>
#include <limpid/cardec/detail/calibrator.hpp>
#include <limpid/cardec/detail/count_data.hpp>
#include <limpid/cardec/detail/count_groups.hpp>
#include <limpid/cardec/detail/count_scale.hpp>
#include <limpid/cardec/detail/count_start.hpp>
#include <limpid/cardec/detail/count_step.hpp>
#include <limpid/cardec/detail/held_back.hpp>
#include <limpid/cardec/detail/pseudobulks.hpp>
#include <limpid/cardec/detail/training_stage.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/nn/trainer.hpp>

namespace limpid::cardec::detail {

/// As the field of CountData. Factors that are all 1 need none.
template <class T>
Matrix<T> log_factors_of(const Matrix<T>& factors) {
    constexpr T least_factor = 1e-15;  // stands for 0, and has a logarithm
    if (xt::all(xt::equal(factors, T{1}))) return {};
    Matrix<T> logs = xt::maximum(factors, least_factor);
    log_each(logs.data(), logs.size());
    return logs;
}

/// Trains the count model of the first branch that has none.
template <class T>
class CountTraining {
public:
    CountTraining(Assembled<T> so_far, const Design& design, const Options& options)
        : options_(options),
          so_far_(with_calibration(std::move(so_far), design, options)),
          branch_(so_far_.model.count_models.size()),
          columns_(columns_of(genes(), so_far_.model.n_genes())),
          groups_(so_far_.cells, options),
          molecules_(so_far_, options),
          input_factors_(scale_input()),
          penalty_(options.weight_penalty / static_cast<double>(so_far_.cells.size() * genes().size())),
          trained_(started(design)),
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
        CountStep<T> step(trained_.model, data(molecules_.seen, molecules_.embedding, trained_.log_factors), penalty_);
        const auto take_step = [&](std::span<const std::uint32_t> minibatch, nn::Adam<T>* adam) {
            return adam != nullptr ? step.train(minibatch, *adam) : step.evaluate(minibatch);
        };
        typename nn::Trainer<T>::Watch watch;
        if (!molecules_.watched.empty()) watch = [this] { return held_back_loss(); };
        trainer_.run_epoch(trained_.model.parameters, take_step, watch);
    }

    Assembled<T> result() && {
        trained_.model.parameters.free_gradients();
        absorb_factors(trained_.model, input_factors_);
        so_far_.model.count_models.push_back(std::move(trained_.model));
        if (!so_far_.model.calibration.empty()) {
            const Part whole{so_far_.cells.counts, so_far_.cells.size_factors};
            const CountData<T> cells = data(whole, so_far_.embedding, trained_.log_factors);
            Calibrator<T>(so_far_.model, cells, so_far_.cells.batch).run(options_);
        }
        return std::move(so_far_);
    }

private:
    using Part = typename HeldBack<T>::Part;

    struct WithBatchTerm {
        CountModel<T> model;
        Matrix<T> log_factors;
    };

    const std::vector<std::uint32_t>& genes() const { return so_far_.model.genes[branch_]; }

    static Assembled<T> with_calibration(Assembled<T> so_far, const Design& design, const Options& options) {
        if (so_far.model.count_models.empty()) so_far.model.calibration = start_calibration(so_far, design, options);
        return so_far;
    }

    /// From a cold start, the embedding is read as it is.
    std::vector<T> scale_input() {
        if (!options_.warm_start) return std::vector<T>(n_cols(molecules_.embedding), 1);
        return set_spreads(view(molecules_.embedding), so_far_.model.dimensions());
    }

    CountData<T> data(const Part& cells, In<T> embedding, In<T> log_factors) const {
        return {.counts = cells.counts,
                .columns = columns_,
                .embedding = so_far_.model.network.decoded_by(branch_, embedding),
                .size_factors = cells.size_factors,
                .groups = groups_.of_cell,
                .log_factors = log_factors};
    }

    double held_back_loss() {
        CountStep<T> step(trained_.model, data(molecules_.unseen, molecules_.embedding, trained_.log_factors));
        return step.evaluate(molecules_.watched);
    }

    WithBatchTerm started(const Design& design) const {
        const CountData<T> cells = data(molecules_.seen, molecules_.embedding, {});
        CountModel<T> model({.inputs = cells.embedding.cols,
                             .units = options_.hidden,
                             .genes = genes().size(),
                             .cell_dispersions = options_.cell_dispersions});
        const Matrix<T> factors = batch_term(so_far_.model, branch_, groups_, design);
        if (options_.warm_start) {
            const Partition pseudobulks = pseudobulks_of<T>(cells.embedding, options_.seed);
            const Matrix<T> log_rates = pseudobulk_log_rates(cells, pseudobulks, factors);
            start_from_rates<T>(model, cells.embedding, pseudobulks, log_rates, options_.seed);
        } else {
            model.draw_weights(options_.seed + branch_);
        }
        return {std::move(model), log_factors_of(factors)};
    }

    Options options_;
    Assembled<T> so_far_;
    std::size_t branch_;
    std::vector<std::uint32_t> columns_;
    CountGroups groups_;
    HeldBack<T> molecules_;
    std::vector<T> input_factors_;  // of each column of the molecules' embedding
    double penalty_;
    WithBatchTerm trained_;
    nn::Trainer<T> trainer_;
};

}  // namespace limpid::cardec::detail
