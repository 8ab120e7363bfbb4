#pragma once

// The rows of a Calibration for a batch that the count models were not trained on, and for one that lacks genes.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include <limpid/cardec/decode.hpp>
#include <limpid/cardec/detail/batch_factors.hpp>
#include <limpid/cardec/embed.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/cardec/options.hpp>
#include <limpid/core/detail/expressions.hpp>
#include <limpid/core/detail/sums.hpp>

namespace limpid::cardec::detail {

/// The sums of some cells' denoised counts of the `genes`, without their own counts.
template <class T>
std::vector<T> decoded_totals(const Model<T>& model, const Embedded<T>& cells, std::span<const std::uint32_t> batch,
                              std::span<const std::uint32_t> genes) {
    constexpr std::size_t cells_per_task = 128;  // enough to repay BLAS's packing of the weights
    const Decoder<T> decoder(model, Quantity::counts, genes);
    const auto add = [&](std::vector<T>& sums, std::size_t first, std::size_t last) {
        auto means = uninitialised<float>(last - first, genes.size());
        decoder(view(cells.embedding).row_range(first, last), &cells.size_factors[first], nullptr, means,
                batch.subspan(first, last - first));
        for (std::size_t i = 0; i < n_rows(means); ++i) {
            for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += view(means)[i][j];
        }
    };
    return reduce_blocks(batch.size(), cells_per_task, std::vector<T>(genes.size()), add, add_elements);
}

/// The totals that a batch's cells are to have, which `decode()` gives under the batch's condition. If that is unknown,
/// they are those nearest to the `observed` ones within the range of the model's conditions.
template <class T, class Decode>
std::vector<T> plausible_totals(Model<T>& model, std::size_t batch, const std::vector<T>& observed,
                                const std::vector<T>& usual, const Decode& decode) {
    const std::size_t conditions = model.calibration.states.conditions;
    if (conditions == 1 || model.condition_of(batch) < conditions) return usual;
    const std::vector<std::uint32_t> as_given = model.condition;
    model.condition.resize(model.n_batches(), no_label);
    std::vector<T> least = usual;
    std::vector<T> most = usual;
    for (std::uint32_t condition = 0; condition < conditions; ++condition) {
        model.condition[batch] = condition;
        const std::vector<T> totals = decode();
        least = vector_of<T>(xt::minimum(as_array(least), as_array(totals)));
        most = vector_of<T>(xt::maximum(as_array(most), as_array(totals)));
    }
    model.condition = as_given;
    return vector_of<T>(xt::minimum(xt::maximum(as_array(observed), as_array(least)), as_array(most)));
}

/// Sets the factors of a batch whose offsets the model has, by comparing its cells with their denoised counts. One that
/// has not `joined` keeps all that sets it apart.
template <class T>
void calibrate_batch(Model<T>& model, const AnyCounts& cells, std::size_t batch, std::span<const std::uint8_t> measured,
                     bool joined) {
    Calibration<T>& calibration = model.calibration;
    if (calibration.empty()) return;
    grow_to_rows(calibration.technical, batch + 1);
    grow_to_rows(calibration.kept, batch + 1);
    std::ranges::fill(view(calibration.kept).row(batch), 1);

    const std::vector<std::uint32_t> genes = model.modelled_genes();
    const std::vector<std::uint32_t> labels(cells.n_cells(), static_cast<std::uint32_t>(batch));
    std::vector<T> observed = take(sum_over_cells<T>(cells, cells.n_genes(), add_counts), genes);
    const Embedded<T> embedded = embed(model, cells, labels, measured);
    const auto decode = [&] { return decoded_totals(model, embedded, labels, genes); };
    const std::vector<T> usual = decode();
    const auto is_unmeasured = [&](std::size_t j) { return !is_measured(measured, genes[j]); };
    const std::vector<std::uint32_t> unmeasured = indices_where(genes.size(), is_unmeasured);
    for (const auto j : unmeasured) observed[j] = usual[j];
    std::vector<T> expected = joined ? plausible_totals(model, batch, observed, usual, decode) : observed;
    const std::vector<T> of_condition = vector_of<T>(shrunk_factor(as_array(expected), as_array(usual)));
    expected = vector_of<T>(as_array(usual) * as_array(of_condition));
    for (const auto j : unmeasured) {
        observed[j] = 0;
        expected[j] = 0;
    }
    const std::vector<T> kept = kept_factors<T>(observed, expected);
    for (std::size_t j = 0; j < genes.size(); ++j) {
        calibration.kept(batch, j) = kept[j] * of_condition[j];
        calibration.technical(batch, j) = is_unmeasured(j) ? 0 : shrunk_factor(observed[j], expected[j] * kept[j]);
    }
}

}  // namespace limpid::cardec::detail

namespace limpid::cardec {

/// Tells the model which genes some cells of each batch did not measure, so that decoding does not take their zeros
/// for counts. The design's batches are the model's. A fit does this for its own study.
template <class T>
void note_unmeasured(Model<T>& model, const Design& design) {
    if (model.calibration.empty()) return;
    std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
    for (std::size_t i = 0; i < design.panel.size(); ++i) pairs.emplace(design.batch_of(i), design.panel[i]);
    const std::vector<std::uint32_t> genes = model.modelled_genes();
    for (const auto& [batch, panel] : pairs) {
        detail::require(batch < n_rows(model.calibration.technical), "each cell needs one of the model's batches");
        for (std::size_t j = 0; j < genes.size(); ++j) {
            if (!design.measures(panel, genes[j])) model.calibration.technical(batch, j) = 0;
        }
    }
}

}  // namespace limpid::cardec
