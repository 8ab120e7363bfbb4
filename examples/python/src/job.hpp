#pragma once

// One call of the package: its inputs, its threads, and what another thread may see of it or do to it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <mutex>
#include <new>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <limpid/core/stop.hpp>
#include <limpid/io/anndata/read.hpp>
#include <limpid/io/anndata/write.hpp>
#include <limpid/pipeline/cleaned_counts.hpp>
#include <limpid/pipeline/common.hpp>

#include "../../cli/process.hpp"
#include "keywords.hpp"
#include "store.hpp"

namespace python {

namespace pipeline = limpid::pipeline;
namespace study = limpid::study;

/// An AnnData that was given.
struct Input {
    io::Path source;   ///< what messages call it, such as adata[2]
    std::string name;  ///< its key in a dict of inputs, if any
    Node root;
};

/// A result's tree, with its warnings and notes.
struct Made {
    Node root;
    study::Record record;
};

/// While one lives, oneTBB's threads may; they end with it. A child of fork() has none of its parent's threads, and
/// oneTBB would never start them again.
class OwnThreads {
public:
    OwnThreads() = default;
    ~OwnThreads() { tbb::finalize(scheduler_, std::nothrow); }  // it does nothing while others use them
    OwnThreads(const OwnThreads&) = delete;
    OwnThreads& operator=(const OwnThreads&) = delete;

private:
    tbb::task_scheduler_handle scheduler_{tbb::attach()};
};

class Job {
public:
    using Stage = std::tuple<std::string, std::size_t, std::size_t>;

    explicit Job(nb::dict given) : keywords_(std::move(given)), settings_(keywords_.settings()) {
        keywords_.read("threads", threads_, /*least=*/1);
        settings_.progress = [this](const limpid::Progress& progress) {
            const std::lock_guard lock(mutex_);
            stage_ = {std::string(progress.stage), progress.done, progress.total};
            return !stopped_;
        };
    }

    /// The last report of progress.
    Stage stage() {
        const std::lock_guard lock(mutex_);
        return stage_;
    }

    void stop() { stopped_ = true; }

    /// Only with the GIL.
    const Keywords& keywords() const { return keywords_; }
    const pipeline::Settings& settings() const { return settings_; }
    const Store& store() const { return store_; }

    /// From the class Input of limpid/_tree.py. Only with the GIL.
    Input add_input(nb::handle given) {
        Input input{.source = nb::cast<std::string>(given.attr("source")),
                    .name = nb::cast<std::string>(given.attr("name")),
                    .root = Node(given.attr("root"))};
        store_.roots.emplace(input.source, input.root);
        return input;
    }

    std::vector<Input> add_inputs(nb::handle list) {
        std::vector<Input> inputs;
        for (const nb::handle given : list) inputs.push_back(add_input(given));
        return inputs;
    }

    /// Returns `work()`, which runs on the job's threads and without the GIL.
    template <class Work>
    auto run(const Work& work) {
        const nb::gil_scoped_release released;
        const OwnThreads threads;
        const int wanted = cli::threads_for(std::min(threads_, limpid::usable_cores()), settings_.reading.memory);
        return tbb::task_arena(wanted).execute([&] {
            const limpid::StopWhen stoppable(&stopped_);
            return work();
        });
    }

    /// An input whose matrix must be counts.
    io::Dataset read_counts(const Input& input) const {
        limpid::detail::notify(settings_.progress, {"reading"});
        return io::naming(input.source, [&] {
            io::Dataset data = io::read_anndata(store_, input.root, input.source, settings_.reading);
            io::check_is_counts(data);
            return data;
        });
    }

    pipeline::MatrixReader matrices_of(const Input& input) const {
        return [this, input](const std::string& matrix) {
            return io::read_anndata(store_, input.root, input.source, {.layer = matrix, .most_held = 0});
        };
    }

    /// An input of cells, which may have been cleaned.
    io::Dataset read_cells(const Input& input) const {
        return pipeline::not_from_before_cleaning(read_counts(input), matrices_of(input), settings_);
    }

    /// Works out what is lazy in a result, and gives it what the inputs had besides.
    template <class Summary>
    Made finish(const study::Result<Summary>& result) const {
        const Node root = Store::new_dict();
        const Summary summary = study::written(result, [&](const io::RecordMaker& record) {
            return io::write_anndata(store_, root, result.data, result.extras, record, settings_.progress);
        });
        return {root, summary};
    }

private:
    Keywords keywords_;
    pipeline::Settings settings_;
    int threads_ = 0;  // 0 for one on each core
    Store store_;
    std::atomic<bool> stopped_ = false;
    std::mutex mutex_;  // of the stage
    Stage stage_;
};

}  // namespace python
