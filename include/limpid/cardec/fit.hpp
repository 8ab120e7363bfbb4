#pragma once

// CarDEC's steps in order: preparation, pretraining, centroids, refinement, and the two count models.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <limpid/cardec/add_batch.hpp>
#include <limpid/cardec/branch_data.hpp>
#include <limpid/cardec/centroids.hpp>
#include <limpid/cardec/count_training.hpp>
#include <limpid/cardec/sketch.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/detail/statistics.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/vector_math.hpp>

namespace limpid::cardec {

template <class T>
struct Fitted {
    Model<T> model;
    std::vector<std::uint32_t> trained_on;     ///< cells, ascending
    std::size_t too_shallow = 0;               ///< or held out
    std::vector<std::uint32_t> batches_apart;  ///< with no cells like the others', and so left uncorrected
    std::map<std::string, nn::Curve> curves;   ///< by stage
};

/// A fit that can stop between any two epochs and go on later with the same result, also after a callback has
/// cancelled it. It shares the counts.
template <class T = float>
class Fit {
public:
    Fit(AnyCounts counts, Design design, Options options = {})
        : counts_(std::move(counts)), design_(std::move(design)), options_(std::move(options)) {
        check(options_);
        check(design_, counts_.n_cells(), counts_.n_genes());
        options_.train_lvg |= !options_.warm_start;
    }
    Fit(const Fit&) = delete;
    Fit& operator=(const Fit&) = delete;

    bool done() const { return stage_ == Stage::done; }

    /// One epoch, or one step between trainings.
    void advance() {
        static constexpr const char* names[] = {"choosing cells",    "choosing genes",       "pretraining",
                                                "refining clusters", "modelling HVG counts", "modelling LVG counts"};
        if (done()) return;
        const char* name = names[static_cast<int>(stage_)];
        detail::notify(options_.progress, {name, trainer_ ? trainer_->curve().training.size() : 0,
                                           trainer_ && options_.warm_start ? trainer_->most_epochs() : 0});
        const detail::SerialBlas serial;
        if (stage_ == Stage::cells) return choose_cells();
        if (stage_ == Stage::genes) return prepare();
        if (!trainer_->exhausted() &&
            !(trainer_->stalled() && (stage_ != Stage::refinement || moved_ < options_.label_tolerance)))
            return run_epoch();
        result_.curves[name] = trainer_->curve();
        if (stage_ == Stage::pretraining) return begin_refinement();
        if (stage_ == Stage::refinement) finish_autoencoder();
        begin_counts(stage_ == Stage::refinement ? 0 : count_branch() + 1);
    }

    /// Runs what is left, and gives up the result.
    Fitted<T> finish() {
        while (!done()) advance();
        return std::move(result_);
    }

private:
    enum class Stage { cells, genes, pretraining, refinement, hvg_counts, lvg_counts, done };
    using Mode = typename AutoencoderStep<T>::Mode;

    Model<T>& model() { return result_.model; }
    Autoencoder<T>& net() { return result_.model.network; }
    std::size_t count_branch() const { return stage_ == Stage::hvg_counts ? hvg : lvg; }

    void choose_cells() {
        const Survey surveyed = survey(counts_, design_);
        auto chosen = trainable_cells(surveyed, design_, options_);
        detail::require(chosen.size() >= 3, "only ", chosen.size(),
                        " cells have enough genes to train on; at least 3 are needed. See --least-genes");
        result_.too_shallow = counts_.n_cells() - chosen.size();
        cells_.n_batches = detail::count_labels(design_.batch);
        // Very deep cells make for a smaller sketch.
        const auto affordable = std::max<std::size_t>(static_cast<std::size_t>(5e7 / surveyed.entries), 10'000);
        const std::size_t size =
            options_.sketch == 0 ? SIZE_MAX : std::max(std::min(options_.sketch, affordable), 20 * cells_.n_batches);
        const auto n = static_cast<double>(counts_.n_cells()),
                   sketched = static_cast<double>(std::min(size, chosen.size()));
        const auto genes = static_cast<double>(counts_.n_genes()), hidden = static_cast<double>(options_.hidden);
        detail::require_memory((16 + 16.0 * !options_.embedding_only) * surveyed.entries * sketched +
                                   n * (200 + 24.0 * static_cast<double>(options_.dimensions)) +
                                   genes * (40 * hidden + 32 * static_cast<double>(cells_.n_batches)) + 5e7,
                               options_.memory, "integrating these cells");
        if (chosen.size() > size)
            chosen = draw_sketch(std::move(chosen), size, rarity(counts_, surveyed), design_, options_.seed);
        for (const auto cell : chosen) {
            cells_.batch.push_back(design_.batch_of(cell)), cells_.panel.push_back(design_.panel_of(cell)),
                cells_.size_factors.push_back(surveyed.totals[cell]);
        }
        model().median_total = detail::median(cells_.size_factors);
        cells_.size_factors = size_factors(std::move(cells_.size_factors));
        cells_.counts = held_in_memory(select_cells(counts_, chosen));
        shared_ = surveyed.shared;
        result_.trained_on = std::move(chosen);
        stage_ = Stage::genes;
    }

    void prepare() {
        Model<T>& m = model();
        GeneSets sets = choose_genes(cells_, shared_, design_, options_);
        m.genes = {std::move(sets.variable),
                   options_.embedding_only ? std::vector<std::uint32_t>() : std::move(sets.other)};
        m.partial.clear();
        for (std::uint32_t place = 0; place < m.genes[lvg].size(); ++place) {
            if (shared_[m.genes[lvg][place]] == 0) m.partial.push_back(place);
        }
        m.gene_shares = detail::sum_over_cells<T>(
            cells_.counts, shared_.size(), [&](T* sums, std::size_t cell, const auto& genes, const auto& values) {
                const auto scale = static_cast<T>(
                    1 / (cells_.size_factors[cell] * m.median_total * static_cast<double>(cells_.size())));
                for (std::size_t j = 0; j < genes.size(); ++j) sums[genes[j]] += scale * values[j];
            });
        for (std::size_t g = 0; g < shared_.size(); ++g) m.gene_shares[g] = shared_[g] != 0 ? m.gene_shares[g] : -1;
        data_[hvg] = load_branch(m, hvg, cells_, options_);
        Correction<T> correction = find_correction(data_[hvg].values, data_[hvg].by_gene, cells_, options_);
        offsets_ = std::move(correction.offsets), joined_ = std::move(correction.joined);
        m.scaled_within_batches = options_.scale_within_batches, m.clip = options_.clip,
        m.ridge = options_.correction.ridge;
        m.radius = options_.warm_start ? options_.radius : 0;
        m.finder = std::move(correction.finder);

        const std::size_t dims = options_.dimensions, hidden = options_.hidden;
        m.axes = correction.pca.axes.size() > 0 ? std::move(correction.pca.axes) : zeros<T>(m.genes[hvg].size(), dims);
        net() = Autoencoder<T>({{m.genes[hvg].size(), m.genes[lvg].size()},
                                {hidden, options_.train_lvg ? hidden : 2 * dims},
                                {hidden, options_.warm_start ? 4 * dims : hidden},
                                dims});
        gains_.assign(cells_.size(), 1);
        for (std::size_t i = 0; options_.warm_start && i < gains_.size(); ++i)
            gains_[i] = gain_of(view(correction.pca.scores)[i], m.finder.weights, m.radius);
        options_.warm_start ? net().start_as_pca(hvg, m.axes, m.finder.weights, options_.seed)
                            : net().draw_weights(hvg, options_.seed);
        embedding_ = zeros<T>(cells_.size(), net().embedding_width());
        step_.inputs = {data_[hvg].input(offsets_, gains_)};
        begin(Stage::pretraining, net().parameters, options_.pretraining);
    }

    void begin(Stage stage, nn::Parameters<T>& parameters, const nn::Schedule& schedule) {
        trainer_.emplace(parameters, cells_.size(), schedule, Random(options_.seed, stage_ = stage).bits());
    }

    void start_lvg_branch() {
        BranchData<T>& data = data_[lvg] = load_branch(model(), lvg, cells_, options_);
        if (options_.warm_start) {
            const Pca<T> pca =
                corrected_pca(data.values, data.by_gene, offsets_,
                              {.components = options_.dimensions, .iterations = 3, .seed = options_.seed});
            auto weights = signal_weights<T>(pca.variances, 1);
            double spread = 1e-12;  // the LVGs' embedding is made a little shorter than the HVGs'
            for (std::size_t i = 0; i < gains_.size(); ++i)
                spread += std::pow(gains_[i] / gain_of(view(pca.scores)[i], weights, 1), 2) /
                          static_cast<double>(gains_.size());
            for (T& weight : weights) weight *= static_cast<T>(0.7 * options_.radius / std::sqrt(spread));
            net().start_as_pca(lvg, pca.axes, weights, options_.seed);
        } else {
            net().draw_weights(lvg, options_.seed);
        }
        for (const auto place : model().partial)
            std::fill_n(net().parameters.value(net().branches[lvg].encode.weights)[place],
                        net().shape.encoder_hidden[lvg], T{});
    }

    void begin_refinement() {
        data_[hvg].embed(net(), hvg, offsets_, gains_, embedding_);
        net().add_centroids(first_centroids<T>(view(embedding_).col_range(0, options_.dimensions), options_));
        if (options_.train_lvg && net().n_branches() > 1)
            start_lvg_branch(), step_.inputs.push_back(data_[lvg].input(offsets_, gains_));
        step_.cluster_weight = options_.cluster_weight;
        renew_target();
        begin(Stage::refinement, net().parameters, options_.refinement);
    }

    void renew_target() {
        const Matrix<T> q = net().memberships(embedding_);
        const auto before = std::exchange(labels_, nn::hard_labels<T>(q));
        moved_ = before.empty() ? 1
                                : std::inner_product(before.begin(), before.end(), labels_.begin(), 0.0, std::plus<>(),
                                                     std::not_equal_to<>()) /
                                      static_cast<double>(before.size());
        step_.target = target_ = nn::target_distribution<T>(q);
    }

    /// Plateaus are judged on the reconstruction alone, since the target of the clustering loss moves.
    void run_epoch() {
        if (stage_ >= Stage::hvg_counts) {
            CountModel<T>& counts = model().count_models[count_branch()];
            return trainer_->run_epoch(counts.parameters, [&](auto cells, nn::Adam<T>* adam) {
                return count_training_->step(counts, cells, adam);
            });
        }
        trainer_->run_epoch(net().parameters, [&](auto cells, nn::Adam<T>* adam) {
            const StepLoss loss = step_(net(), cells, adam != nullptr ? Mode::gradients : Mode::evaluate, adam);
            return loss.reconstruction + 0 * loss.divergence;  // NaN in either must show
        });
        if (stage_ == Stage::refinement) data_[hvg].embed(net(), hvg, offsets_, gains_, embedding_), renew_target();
    }

    void finish_autoencoder() {
        step_ = {}, trainer_.reset(), net().parameters.gradients = Buffer<T>();
        for (std::size_t b = 0; b < net().n_branches(); ++b) {
            if (b == lvg && !options_.train_lvg) start_lvg_branch();
            data_[b].embed(net(), b, offsets_, gains_, embedding_);
            if (options_.warm_start && !options_.embedding_only) data_[b].fit_output(net(), b, offsets_, embedding_);
            data_[b] = {};
        }
        sort_centroids();
        store_offsets();
    }

    /// The largest cluster first, and without those that lost all their cells.
    void sort_centroids() {
        const Partition kept = numbered_by_size(labels_);
        std::vector<std::uint32_t> order(kept.count);
        for (std::size_t i = 0; i < labels_.size(); ++i) order[kept.labels[i]] = labels_[i];
        const Matrix<T> centroids = take_rows<T>(net().parameters.value(net().clustering.centroids), order);
        net().parameters.values.resize(net().clustering.centroids.offset);
        net().add_centroids(centroids);
    }

    void store_offsets() {
        Model<T>& m = model();
        const std::size_t width = m.projection_width();
        std::vector<double> ignored;
        Matrix<T> projected = Projector<T>(m)(cells_.counts, cells_.batch, ignored);
        m.offsets = offsets_.of(projected);
        offsets_.subtract(m.offsets, projected);
        m.centre = centre_columns(view(projected));
        for (std::size_t pair = 0; pair < n_rows(m.offsets); ++pair)
            detail::add_scaled(view(m.offsets)[pair], 1, m.centre.data(), width);
        m.state_means = zeros<T>(offsets_.states(), width);
        offsets_.of(projected, m.state_means);
        const auto sizes = detail::label_sizes(cells_.batch, cells_.n_batches);
        for (std::uint32_t b = 0; b < cells_.n_batches; ++b) {
            std::vector<std::uint32_t> own;
            for (std::uint32_t cell = 0; sizes[b] == 0 && cell < counts_.n_cells(); ++cell) {
                if (design_.batch_of(cell) == b) own.push_back(cell);
            }
            if (!own.empty()) joined_[b] = add_batch(m, select_cells(counts_, own), b, {}, options_.seed);
            if (joined_[b] == 0) result_.batches_apart.push_back(b);
        }
    }

    void begin_counts(std::size_t branch) {
        trainer_.reset(), count_training_.reset();
        for (CountModel<T>& counts : model().count_models) counts.parameters.gradients = Buffer<T>();
        if (options_.embedding_only || branch == net().n_branches()) return static_cast<void>(stage_ = Stage::done);
        count_training_.emplace(model(), branch, cells_, embedding_, design_, options_);
        begin(branch == hvg ? Stage::hvg_counts : Stage::lvg_counts, model().count_models[branch].parameters,
              options_.counts);
    }

    AnyCounts counts_;
    Design design_;
    Options options_;
    Stage stage_ = Stage::cells;
    Fitted<T> result_;

    TrainingCells cells_;
    std::vector<std::uint8_t> shared_;
    std::array<BranchData<T>, 2> data_;
    Offsets<T> offsets_;
    std::vector<char> joined_;
    std::vector<T> gains_;
    Matrix<T> embedding_, target_;
    std::vector<std::uint32_t> labels_;
    double moved_ = 1;
    AutoencoderStep<T> step_;
    std::optional<CountTraining<T>> count_training_;
    std::optional<nn::Trainer<T>> trainer_;
};

template <class T>
struct Results : Fitted<T>, Embedded<T> {};

/// Fits a model and embeds every cell. Decoder gives the denoised values.
template <class T = float, SparseCounts Counts>
Results<T> integrate(const Counts& counts, const Design& design = {}, const Options& options = {}) {
    const AnyCounts borrowed = borrow(counts);
    Fitted<T> fitted = Fit<T>(borrowed, design, options).finish();
    Embedded<T> embedded = embed(fitted.model, borrowed, design.batch, {}, options.progress);
    return {std::move(fitted), std::move(embedded)};
}

}  // namespace limpid::cardec
