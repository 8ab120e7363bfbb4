#pragma once

// The optional sections of a stored model. To store something new:
//
//   1. Give Model a field whose default value changes nothing. A model without the section keeps that value.
//   2. Add its section to `archive_sections`, under a name of a-z, 0-9 and _.
//   3. Bound what was read in `check_sections`.
//
// A released section never changes: other fields go under another name. Choose IfUnknown::refuse if results would
// differ without it. `apply` adds batches and renumbers the input's genes, so a section that is carried must also stay
// true through that: it may refer to a gene by its place in a branch, and need not cover every batch.

#include <cmath>
#include <cstddef>

#include <limpid/cardec/detail/model_bytes.hpp>
#include <limpid/cardec/detail/section_bytes.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/error.hpp>

namespace limpid::cardec::detail {

/// Writes each section with a SectionWriter, or reads it with a SectionReader.
template <class Sections, class AnyModel>
void archive_sections(Sections& sections, AnyModel& model) {
    sections.section("embedding", IfUnknown::refuse, !model.network.clustering.kernel.log_priors.empty(),
                     [&](auto& bytes) {
                         bytes.real(model.gain.lift);
                         bytes.real(model.network.branches[hvg].squash.strength);
                         bytes.real(model.network.clustering.kernel.width);
                         bytes.real(model.network.clustering.kernel.power);
                         bytes.reals(model.network.clustering.kernel.log_priors);
                     });
    auto& boost = model.scaling.of_branch[hvg].boost;
    sections.section("boosts", IfUnknown::refuse, boost.size() + model.state_rates.size() > 0, [&](auto& bytes) {
        bytes.matrix(boost);
        bytes.matrix(model.state_rates);
    });
    sections.section("conditions", IfUnknown::carry, !model.condition.empty(), [&](auto& bytes) {
        bytes.list(model.condition);
        bytes.names(model.condition_names);
    });
    sections.section("profiles", IfUnknown::refuse, model.can_tell_novelty(), [&](auto& bytes) {
        bytes.list(model.profiles.genes);
        bytes.matrix(model.profiles.counts);
    });
    sections.section("calibration", IfUnknown::refuse, !model.calibration.empty(), [&](auto& bytes) {
        bytes.matrix(model.calibration.states.centres);
        bytes.real(model.calibration.states.softness);
        bytes.whole(model.calibration.states.conditions);
        bytes.matrix(model.calibration.state_factors);
        bytes.matrix(model.calibration.technical);
        bytes.matrix(model.calibration.kept);
        bytes.list(model.calibration.burst);
        bytes.list(model.calibration.spread);
    });
}

template <class T>
void check_profiles(const Model<T>& model) {
    if (!model.can_tell_novelty()) return;
    const Profiles<T>& profiles = model.profiles;
    require(all_below(profiles.genes, model.n_genes()), damaged_model);
    require(n_rows(profiles.counts) > 0 && n_cols(profiles.counts) == profiles.genes.size(), damaged_model);
    for (const auto gene : profiles.genes) require(model.gene_shares[gene] > 0, damaged_model);
    for (const T count : profiles.counts) require(count >= 0 && std::isfinite(count), damaged_model);
}

template <class T>
void check_calibration(const Model<T>& model) {
    const Calibration<T>& calibration = model.calibration;
    if (calibration.empty()) return;
    const CountStates<T>& states = calibration.states;
    require(model.can_decode() && n_cols(states.centres) == model.dimensions() && states.softness > 0, damaged_model);
    require(states.conditions >= 1 && states.conditions <= model.n_batches(), damaged_model);
    const std::size_t genes = model.modelled_genes().size();
    check_shape(calibration.state_factors, states.rows(), genes);
    check_shape(calibration.technical, model.n_batches(), genes);
    check_shape(calibration.kept, model.n_batches(), genes);
    require(calibration.burst.empty() || calibration.burst.size() == genes, damaged_model);
    require(calibration.spread.size() == calibration.burst.size(), damaged_model);
}

template <class T>
void check_embedding(const Model<T>& model) {
    const nn::StudentKernel& kernel = model.network.clustering.kernel;
    const double squash = model.network.branches[hvg].squash.strength;
    require(model.gain.lift >= 0 && squash >= 0 && kernel.width > 0 && kernel.power > 0, damaged_model);
    require(kernel.log_priors.empty() || kernel.log_priors.size() == model.network.clustering.clusters(),
            damaged_model);
}

template <class T>
void check_boosts(const Model<T>& model) {
    const Matrix<T>& boost = model.scaling.of_branch[hvg].boost;
    require(n_rows(boost) <= model.n_batches(), damaged_model);
    require(n_rows(boost) == 0 || n_cols(boost) == model.genes[hvg].size(), damaged_model);
    if (model.state_rates.size() == 0) return;
    check_shape(model.state_rates, model.correction.n_states(), model.genes[hvg].size());
    for (const T rate : model.state_rates) require(rate >= 0 && std::isfinite(rate), damaged_model);
}

/// The rest of the model has been checked.
template <class T>
void check_sections(const Model<T>& model) {
    check_embedding(model);
    check_boosts(model);
    check_profiles(model);
    check_calibration(model);
    const std::size_t conditions = model.condition_names.empty() ? model.n_batches() : model.condition_names.size();
    require(model.condition.size() <= model.n_batches() && conditions <= model.n_batches(), damaged_model);
    for (const auto condition : model.condition) {
        require(condition < conditions || condition == no_label, damaged_model);
    }
}

}  // namespace limpid::cardec::detail
