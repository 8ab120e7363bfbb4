#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include <limpid/cardec/count_start.hpp>
#include <limpid/cardec/model.hpp>
#include <limpid/core/detail/labels.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/preprocess/scaling.hpp>

namespace limpid::cardec {

/// One branch's count model while it is trained. It borrows the cells and the embedding.
template <class T>
class CountTraining {
public:
    CountTraining(Model<T>& model, std::size_t branch, const TrainingCells& cells, In<T> embedding,
                  const Design& design, const Options& options) {
        const auto& genes = model.genes[branch];
        const std::size_t n = cells.size(), inputs = (branch + 1) * model.dimensions();
        // A batch term of its own for each batch in each panel, which is also how a panel's missing genes are left out.
        std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> numbers;
        for (std::size_t i = 0; i < n; ++i) {
            const std::pair key{options.batch_term ? cells.batch[i] : 0, cells.panel[i]};
            groups_.push_back(numbers.try_emplace(key, static_cast<std::uint32_t>(numbers.size())).first->second);
        }
        auto factors = uninitialised<T>(numbers.size(), genes.size());
        for (const auto& [key, group] : numbers) {
            for (std::size_t j = 0; j < genes.size(); ++j)
                view(factors)[group][j] = design.measured.empty() || design.measured[key.second][genes[j]] != 0;
        }
        data_ = {cells.counts, detail::columns_of(genes, model.n_genes()), embedding.col_range(0, inputs),
                 cells.size_factors, groups_};
        CountModel<T>& net =
            model.count_models[branch] = {inputs, options.hidden, genes.size(), options.cell_dispersions};
        if (!options.warm_start) net.draw_weights(options.seed + branch);
        if (options.warm_start || options.batch_term) {
            const auto like = numbered_by_size(kmeans<T>(data_.embedding, std::clamp<std::size_t>(n / 20, 1, 256),
                                                         {.iterations = 5, .trials = 1, .seed = options.seed})
                                                   .labels);
            const Matrix<T> log_rates = fit_rates(data_, like.labels, like.count, factors, options.batch_term);
            if (options.warm_start)
                aim_units<T>(net, data_.embedding, options.seed),
                    start_from_rates<T>(net, data_.embedding, like.labels, log_rates);
        }
        for (T& factor : std::span(factors.data(), factors.size())) factor = std::max(factor, T(1e-15));
        detail::log_each(factors.data(), factors.size());
        if (numbers.size() > 1) data_.log_factors = std::move(factors);
        step_.penalty = options.weight_penalty / static_cast<double>(n * genes.size());
    }
    CountTraining(const CountTraining&) = delete;
    CountTraining& operator=(const CountTraining&) = delete;

    double step(CountModel<T>& net, std::span<const std::uint32_t> cells, nn::Adam<T>* adam) {
        return step_(net, data_, cells, adam != nullptr, adam);
    }

private:
    std::vector<std::uint32_t> groups_;
    CountData<T> data_;
    CountStep<T> step_;
};

}  // namespace limpid::cardec
