#pragma once

// Batches of cells with known truth. Counts are drawn on demand from streams keyed by barcode, so a study of any size
// takes little memory and any block comes out the same however it is asked for.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <limpid/core/any_counts.hpp>
#include <limpid/simulate/molecules.hpp>
#include <limpid/simulate/study_model.hpp>

namespace limpid::simulate {

namespace detail {

/// A count is Poisson with mean  size * profile_kb(gene) * (1 + loading * state) * noise,  the noise uniform on [0, 2]
/// for each cell and gene, which spreads counts as a negative binomial of dispersion 3 does. Molecules are drawn at
/// the highest rate that this can reach and then thinned.
class StudySampler {
public:
    using Stream = StudyModel::Stream;

    struct Cell {
        std::uint32_t type = 0;
        double size = 0;
        std::array<float, StudyModel::programs> state = {};
    };
    struct Droplet {
        std::uint32_t batch = 0;
        std::size_t n_cells = 0;
        std::array<Cell, 2> cells = {};
        double soup = 0;
    };

    explicit StudySampler(const StudyOptions& options) : model_(options), batches_(options.batches) {
        for (std::size_t type = 0; type < options.all_types(); ++type)
            type_sizes_.push_back(std::exp(0.2 * model_.stream(Stream::size, type).normal()));
        for_tasks(options.batches, [&](std::size_t batch) { batches_[batch] = make_batch(batch); });
    }

    const StudyModel& model() const { return model_; }

    /// A batch's cells come first, then its empty droplets.
    std::size_t first_barcode(std::size_t batch) const {
        return dealt(model_.options().cells, batch) + dealt(model_.options().empties, batch);
    }

    Droplet droplet(std::size_t barcode) const {
        const StudyOptions& o = model_.options();
        std::size_t b = barcode * o.batches / (o.cells + o.empties);
        while (first_barcode(b) > barcode) --b;
        while (first_barcode(b + 1) <= barcode) ++b;
        const Batch& batch = batches_[b];
        Random random = model_.stream(Stream::droplet, barcode);
        Droplet result{.batch = static_cast<std::uint32_t>(b), .soup = batch.load * std::exp(0.35 * random.normal())};
        if (barcode - first_barcode(b) >= dealt(o.cells, b + 1) - dealt(o.cells, b)) return result;
        result.n_cells = random.uniform() < o.doublets ? 2 : 1;
        for (Cell& cell : std::span(result.cells).first(result.n_cells)) {
            cell.type = batch.mix.pick(random.bits());
            cell.size = batch.depth * type_sizes_[cell.type] * std::exp(0.35 * random.normal());
            for (float& state : cell.state) state = static_cast<float>(random.uniform() - random.uniform());
        }
        return result;
    }

    Csr<> draw(std::size_t first, std::size_t last, bool with_soup) const {
        Csr<> out{.width = model_.options().genes};
        MoleculeTally tally(out.width);
        for (std::size_t barcode = first; barcode < last; ++barcode) {
            const Droplet contents = droplet(barcode);
            const Batch& batch = batches_[contents.batch];
            Random random = model_.stream(Stream::molecules, barcode);
            for (std::size_t c = 0; c < contents.n_cells; ++c) draw_cell(contents.cells[c], batch, random, tally);
            for (auto left = with_soup ? random.poisson(contents.soup) : 0; left > 0; --left)
                tally.add(batch.soup.pick(random.bits()));
            tally.flush(out);
        }
        return out;
    }

private:
    struct Batch {
        GenePicker mix, soup;
        std::vector<GenePicker> ceilings;  // one a type
        double depth = 0, load = 0;
    };

    std::size_t dealt(std::size_t items, std::size_t batch) const { return items * batch / model_.options().batches; }

    Batch make_batch(std::size_t b) const {
        const StudyOptions& o = model_.options();
        const auto mix = model_.mix(b);
        Random random = model_.stream(Stream::depth, b);
        Batch batch{.mix = GenePicker(mix), .depth = o.depth * std::exp(0.3 * o.batch_effect * random.normal())};
        batch.load = o.empties > 0 ? o.soup * o.depth * std::exp(0.3 * random.normal()) : 0;
        std::vector<double> soup(o.genes);
        for (std::size_t type = 0; type < mix.size(); ++type) {
            auto shares = model_.profile(type, b);
            const double lysed = mix[type] * std::exp(0.5 * model_.stream(Stream::soup, type).normal());
            for (std::size_t gene = 0; gene < o.genes; ++gene) {
                soup[gene] += lysed * shares[gene];
                shares[gene] *= 2 * (1 + std::abs(model_.responses()[gene].loading));
            }
            batch.ceilings.emplace_back(std::move(shares));
        }
        batch.soup = GenePicker(std::move(soup));
        return batch;
    }

    void draw_cell(const Cell& cell, const Batch& batch, Random& random, MoleculeTally& tally) const {
        const GenePicker& picker = batch.ceilings[cell.type];
        const std::uint64_t noise_key = random.bits();
        for (auto left = random.poisson(cell.size * picker.total_weight()); left > 0; --left) {
            const std::uint64_t bits = random.bits();
            const std::uint32_t gene = picker.pick(bits);
            const auto [program, loading] = model_.responses()[gene];
            const auto noise = static_cast<float>(scramble(noise_key + gene) >> 40);
            tally.add(gene, static_cast<float>(bits >> 40) * (1 + std::abs(loading)) <
                                noise * (1 + loading * cell.state[program]));
        }
    }

    StudyModel model_;
    std::vector<double> type_sizes_;
    std::vector<Batch> batches_;
};

}  // namespace detail

/// Barcodes are in order of batch. Copies, and the counts, share one sampler and may outlive this object.
class Study {
public:
    explicit Study(const StudyOptions& options = {}) : sampler_(std::make_shared<detail::StudySampler>(options)) {
        for (std::size_t barcode = 0; barcode < options.cells + options.empties; ++barcode) {
            const auto droplet = sampler_->droplet(barcode);
            const bool mixed = droplet.n_cells == 2 && droplet.cells[0].type != droplet.cells[1].type;
            batches_.push_back(droplet.batch);
            types_.push_back(droplet.n_cells == 0 ? empty_label() : mixed ? doublet_label() : droplet.cells[0].type);
        }
    }

    const StudyModel& model() const { return sampler_->model(); }
    const std::vector<std::uint32_t>& batches() const { return batches_; }
    std::size_t first_barcode(std::size_t batch) const { return sampler_->first_barcode(batch); }

    /// Common types, then rare, then private ones, then the two labels below.
    const std::vector<std::uint32_t>& types() const { return types_; }
    std::uint32_t doublet_label() const { return static_cast<std::uint32_t>(model().options().all_types()); }
    std::uint32_t empty_label() const { return doublet_label() + 1; }

    /// What a sequencer would report. Each pass draws it again: hold it with `in_memory` to read it many times.
    AnyCounts counts() const { return lazy(0, types_.size(), true); }
    AnyCounts counts(std::size_t batch) const { return lazy(first_barcode(batch), first_barcode(batch + 1), true); }
    Csr<> in_memory() const { return sampler_->draw(0, types_.size(), true); }

    /// The part of `counts()` that came from each barcode's own cells.
    AnyCounts own_counts() const { return lazy(0, types_.size(), false); }

    /// A barcode's expected counts at its own depth, without batch effect, soup or noise: what a denoiser should find.
    std::vector<double> true_mean(std::size_t barcode) const {
        detail::require(barcode < types_.size(), "the study has no barcode ", barcode);
        const auto droplet = sampler_->droplet(barcode);
        std::vector<double> mean(model().options().genes);
        for (const auto& cell : std::span(droplet.cells).first(droplet.n_cells)) {
            for (std::size_t gene = 0; gene < mean.size(); ++gene) {
                const auto [program, loading] = model().responses()[gene];
                mean[gene] += cell.size * model().profile(cell.type)[gene] * (1 + loading * cell.state[program]);
            }
        }
        return mean;
    }

private:
    AnyCounts lazy(std::size_t from, std::size_t to, bool with_soup) const {
        return {to - from, model().options().genes, [=, sampler = sampler_](std::size_t first, std::size_t last) {
                    return AnyCounts::Block(sampler->draw(from + first, from + last, with_soup));
                }};
    }

    std::shared_ptr<const detail::StudySampler> sampler_;
    std::vector<std::uint32_t> batches_, types_;
};

}  // namespace limpid::simulate
