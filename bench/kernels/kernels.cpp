// Each kernel beside the limit that binds it. Arguments are (threads, SIMD or scalar).

#include <benchmark/benchmark.h>

#include <limpid/cardec/autoencoder_step.hpp>
#include <limpid/cardec/count_model.hpp>
#include <limpid/core/blas.hpp>
#include <limpid/core/detail/sums.hpp>
#include <limpid/core/vector_math.hpp>
#include <limpid/simulate/study.hpp>
#include <limpid/sweep/published.hpp>

namespace {

using namespace limpid;

/// Runs `work`, which handles `amount` of `unit`, on as many threads as the first argument says.
template <class Work>
void measure(benchmark::State& state, const char* unit, double amount, const Work& work) {
    const limpid::detail::SerialBlas serial;
    tbb::task_arena(static_cast<int>(state.range(0))).execute([&] {
        for ([[maybe_unused]] auto round : state) work();
    });
    state.counters[unit] = benchmark::Counter(amount, benchmark::Counter::kIsIterationInvariantRate);
}

simd::Isa isa_of(const benchmark::State& state) {
    return state.range(1) != 0 ? simd::active_isa() : simd::Isa::baseline;
}

const simulate::Study& study() {
    static const simulate::Study made({.cells = 40'000, .batches = 1, .depth = 4000});
    return made;
}

const AnyCounts& counts() {
    static const AnyCounts held = held_in_memory(study().counts());
    return held;
}

Matrix<float> noise(std::size_t rows, std::size_t cols) {
    auto matrix = uninitialised<float>(rows, cols);
    Random random(1);
    nn::glorot_uniform(view(matrix), random);
    return matrix;
}

void memory_bandwidth(benchmark::State& state) {
    const Buffer<float> values(1 << 27, 1.F);
    measure(state, "bytes", 4.0 * static_cast<double>(values.size()), [&] {
        benchmark::DoNotOptimize(limpid::detail::sum_blocks(
            values.size(), 1 << 20,
            [&](std::size_t first, std::size_t last) { return limpid::detail::sum_of(&values[first], last - first); }));
    });
}

/// A count is 8 bytes from memory.
void e_step(benchmark::State& state) {
    const auto census = sweep::take_census(counts());
    const sweep::PublishedEm<float, AnyCounts> em(counts(), study().types(), 8, {census.gene_totals, 100, 1},
                                                  census.gene_totals);
    sweep::Expectation<float> step;
    measure(state, "counts", census.stored,
            [&] { step.run(counts(), em.mixture, em.types, em.alpha, {.isa = isa_of(state)}); });
    state.counters["bytes"] = benchmark::Counter(8 * census.stored, benchmark::Counter::kIsIterationInvariantRate);
}

/// Only what the E-step cannot avoid: adding each count to its gene's slot.
void scatter_alone(benchmark::State& state) {
    measure(state, "counts", sweep::take_census(counts()).stored, [&] {
        benchmark::DoNotOptimize(limpid::detail::sum_over_cells<float>(
            counts(), 4 * counts().n_genes(), [](float* table, std::size_t, const auto& genes, const auto& values) {
                for (std::size_t j = 0; j < genes.size(); ++j) table[4 * std::size_t{genes[j]}] += values[j];
            }));
    });
}

void best_gemm(benchmark::State& state) {
    constexpr std::size_t n = 1536;
    const Matrix<float> a = noise(n, n);
    std::vector<Matrix<float>> products(state.range(0), a);
    measure(state, "flops", 2.0 * n * n * n * static_cast<double>(products.size()), [&] {
        limpid::detail::for_tasks(products.size(),
                                  [&](std::size_t i) { limpid::detail::gemm(Product::ab, a, a, view(products[i])); });
    });
}

constexpr std::size_t minibatch = 256, hidden = 128, dimensions = 32;

/// The flops counted are those of the wide products alone; the time is that of the whole step, Adam included.
void autoencoder_step(benchmark::State& state) {
    constexpr std::size_t genes = 2000;
    std::vector<std::uint32_t> columns(counts().n_genes(), no_column);
    std::iota(columns.begin(), columns.begin() + genes, 0U);
    const Csr<float> values = load_cells(map_genes(counts(), columns, genes));
    Csr<float> members{.width = 300};
    for (std::size_t i = 0; i < 5 * values.n_cells(); ++i) {
        members.push(Random(1, i).below(300), 0.2F);
        if (i % 5 == 4) members.end_cell();
    }
    const Matrix<float> offsets = noise(300, genes);
    const std::vector<float> gains(values.n_cells(), 0.1F);
    cardec::Autoencoder<float> net({{genes, 0}, {hidden, 0}, {hidden, 0}, dimensions});
    net.draw_weights(cardec::hvg, 1);
    nn::Adam<float> adam(net.parameters);
    cardec::AutoencoderStep<float> step;
    step.inputs = {{&values, &members, offsets, gains}};
    const auto cells = Random(1).sample(values.n_cells(), minibatch);
    measure(state, "flops", 5 * 2.0 * minibatch * hidden * genes, [&] {
        adam.begin_step(1e-4);
        step(net, cells, decltype(step)::Mode::gradients, &adam);
    });
}

void count_model_step(benchmark::State& state) {
    const std::size_t genes = counts().n_genes();
    const Matrix<float> embedding = noise(counts().n_cells(), 2 * dimensions);
    const std::vector<double> size_factors(counts().n_cells(), 1);
    const cardec::CountData<float> data{counts(), Random(1).sample(genes, genes), embedding, size_factors, {}};
    cardec::CountModel<float> model(2 * dimensions, hidden, genes, false);
    model.draw_weights(1);
    nn::Adam<float> adam(model.parameters);
    cardec::CountStep<float> step;
    const auto cells = Random(1).sample(counts().n_cells(), minibatch);
    measure(state, "flops", 3 * 2.0 * minibatch * hidden * static_cast<double>(genes), [&] {
        adam.begin_step(1e-4);
        step(model, data, cells, true, &adam);
    });
}

void nb_loss(benchmark::State& state) {
    constexpr std::size_t tiles = 32, width = 256;
    auto observed = zeros<float>(minibatch, width), dispersions = zeros<float>(1, width);
    for (std::size_t i = 0; i < observed.size(); ++i)
        observed.data()[i] = static_cast<float>(Random(1, i).poisson(0.08));
    fill(view(dispersions), 2);
    const Matrix<float> log_means = noise(minibatch, width);
    measure(state, "values", tiles * minibatch * width, [&] {
        limpid::detail::for_tasks(tiles, [&](std::size_t) {
            auto d_means = uninitialised<float>(minibatch, width), d_dispersions = zeros<float>(1, width);
            benchmark::DoNotOptimize(nn::negative_binomial_loss<float>(observed, log_means, dispersions, 1, d_means,
                                                                       d_dispersions, isa_of(state)));
        });
    });
}

void on_threads(benchmark::internal::Benchmark* run) {
    run->ArgName("threads")->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMillisecond);
}
void on_threads_and_isas(benchmark::internal::Benchmark* run) {
    run->ArgNames({"threads", "simd"})->ArgsProduct({{1, 2}, {0, 1}})->UseRealTime()->Unit(benchmark::kMillisecond);
}

}  // namespace

BENCHMARK(memory_bandwidth)->Apply(on_threads);
BENCHMARK(scatter_alone)->Apply(on_threads);
BENCHMARK(e_step)->Apply(on_threads_and_isas);
BENCHMARK(best_gemm)->Apply(on_threads);
BENCHMARK(autoencoder_step)->Apply(on_threads);
BENCHMARK(count_model_step)->Apply(on_threads);
BENCHMARK(nb_loss)->Apply(on_threads_and_isas);
