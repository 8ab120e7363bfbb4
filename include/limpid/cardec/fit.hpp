#pragma once

// Fitting CarDEC. Each stage returns the value that the next one starts from:
//
//   choose_cells        the cells to train on                             detail/training_cells.hpp
//   start_autoencoder   their genes, the batch correction, first weights  detail/autoencoder_fit.hpp
//   Pretraining         the HVG branch, on reconstruction and twins       detail/pretraining.hpp
//   Refinement          centroids, and the clustering loss                detail/refinement.hpp
//   assemble_model      a Model that can embed any cell                   detail/assemble.hpp
//   CountTraining       each branch's count model, and its calibration    detail/count_training.hpp

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/cardec/calibrate_batch.hpp>
#include <limpid/cardec/detail/assemble.hpp>
#include <limpid/cardec/detail/autoencoder_fit.hpp>
#include <limpid/cardec/detail/count_training.hpp>
#include <limpid/cardec/detail/pretraining.hpp>
#include <limpid/cardec/detail/refinement.hpp>
#include <limpid/cardec/detail/training_cells.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/any_counts.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/progress.hpp>

namespace limpid::cardec {

/// A model, and how its fit went.
template <class T>
struct Fitted {
    Model<T> model;
    std::vector<std::uint32_t> trained_on;     ///< cells, ascending
    std::size_t too_shallow = 0;               ///< cells with too few genes to train on, of those not held out
    std::vector<std::uint32_t> batches_apart;  ///< with no cells like the others', and so left uncorrected
    std::map<std::string, nn::Curve> curves;   ///< the losses of each training, by the keys of curves.hpp
};

/// A fit that can stop between any two epochs and go on later with the same result, also after a callback has
/// cancelled it. It shares the counts.
template <class T = float>
class Fit {
public:
    /// Checks the options and the design, and does no work yet.
    Fit(AnyCounts counts, Design design, Options options = {})
        : input_{std::move(counts), std::move(design), std::move(options)} {
        check(input_.options);
        check(input_.design, input_.counts.n_cells(), input_.counts.n_genes());
    }

    /// Whether no work is left.
    bool done() const { return std::holds_alternative<Fitted<T>>(stage_); }

    /// One epoch, or one step between trainings.
    void advance() {
        std::visit([this](auto& stage) { this->advance_from(stage); }, stage_);
    }

    /// Runs what is left, and gives up the result, so it is called once.
    Fitted<T> finish() {
        while (!done()) advance();
        return std::get<Fitted<T>>(std::move(stage_));
    }

private:
    struct Unstarted {};
    struct Failed {};  // an error came between two trainings, and took the fit's state with it

    using Stage = std::variant<Unstarted, detail::TrainingCells, detail::Pretraining<T>, detail::Refinement<T>,
                               detail::CountTraining<T>, Fitted<T>, Failed>;

    // One step from each stage

    void advance_from(Unstarted&) {
        detail::notify(input_.options.progress, {"choosing cells"});
        stage_ = detail::choose_cells(input_);
    }

    void advance_from(detail::TrainingCells& cells) {
        detail::notify(input_.options.progress, {"choosing genes"});
        const detail::SerialBlas serial;
        stage_ =
            detail::Pretraining<T>(detail::start_autoencoder<T>(cells, input_.design, input_.options), input_.options);
    }

    /// From any stage that trains (detail/training_stage.hpp).
    template <class Training>
    void advance_from(Training& training) {
        const nn::Trainer<T>& trainer = training.trainer();
        // From a cold start, a training stops long before its last epoch.
        const std::size_t most_epochs = input_.options.warm_start ? trainer.most_epochs() : 0;
        detail::notify(input_.options.progress,
                       {training.name().caption, trainer.curve().training.size(), most_epochs});
        const detail::SerialBlas serial;
        if (!training.finished()) {
            training.run_epoch();
            return;
        }
        curves_.emplace(training.name().curve_key, trainer.curve());
        auto result = std::move(training).result();
        stage_ = Failed{};  // frees this training's optimiser before the next is made, and stays if that throws
        stage_ = stage_after(std::move(result));
    }

    void advance_from(Fitted<T>&) {}

    void advance_from(Failed&) { throw Error("the fit cannot go on after its last error"); }

    // What follows each training

    Stage stage_after(detail::AutoencoderFit<T> pretrained) {
        detail::Clustered<T> clustered = detail::start_clusters(std::move(pretrained), input_.options);
        return detail::Refinement<T>(std::move(clustered), input_.options);
    }

    Stage stage_after(detail::Clustered<T> refined) {
        detail::Assembled<T> assembled = detail::assemble_model(std::move(refined), input_);
        return stage_after(std::move(assembled));
    }

    Stage stage_after(detail::Assembled<T> so_far) {
        const std::size_t count_models = input_.options.embedding_only ? 0 : so_far.model.network.n_branches();
        if (so_far.model.count_models.size() < count_models) {
            return detail::CountTraining<T>(std::move(so_far), input_.design, input_.options);
        }
        note_unmeasured(so_far.model, input_.design);
        return Fitted<T>{.model = std::move(so_far.model),
                         .trained_on = std::move(so_far.cells.numbers),
                         .too_shallow = so_far.cells.too_shallow,
                         .batches_apart = std::move(so_far.batches_apart),
                         .curves = std::move(curves_)};
    }

    detail::FitInput input_;
    Stage stage_;
    std::map<std::string, nn::Curve> curves_;  // of the trainings that have finished
};

/// A fit, and its study's cells in it.
template <class T>
struct Results : Fitted<T>, Embedded<T> {};

/// Fits a model and embeds every cell. Decoder gives the denoised values.
template <class T = float, SparseCounts Counts>
Results<T> integrate(const Counts& counts, const Design& design = {}, const Options& options = {}) {
    const AnyCounts borrowed = borrow(counts);
    Fitted<T> fitted = Fit<T>(borrowed, design, options).finish();
    Embedded<T> embedded = embed_study(fitted.model, borrowed, design, options.progress);
    return {std::move(fitted), std::move(embedded)};
}

}  // namespace limpid::cardec
