#pragma once

// An AnnData as a data set. It may hold several matrices, and the counts are found by their values.

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/core/memory.hpp>
#include <limpid/core/parallel.hpp>
#include <limpid/dataset/dataset.hpp>
#include <limpid/dataset/format.hpp>
#include <limpid/dataset/values.hpp>
#include <limpid/io/anndata/sources.hpp>
#include <limpid/io/anndata/store.hpp>
#include <limpid/io/read_options.hpp>
#include <limpid/io/stored_matrix.hpp>

namespace limpid::io {
namespace detail {

/// Where the matrix that is `asked` for may be or, if none is, where the counts may be. The likeliest comes first.
inline std::vector<std::string> possible_paths(const std::string& asked, const std::vector<std::string>& layers) {
    if (asked == "raw") return {"layers/raw", "raw/X", "raw.X"};
    if (asked == "X" || asked == "raw/X" || asked.starts_with("layers/")) return {asked};
    if (!asked.empty()) return {fmt::format("layers/{}", asked)};
    std::vector<std::string> paths{"X"};
    for (const std::string& layer : layers) {
        if (is_one_of(lower(layer), {"counts", "raw_counts", "count"})) {
            paths.push_back(fmt::format("layers/{}", layer));
        }
    }
    paths.insert(paths.end(), {"raw/X", "raw.X"});
    return paths;
}

/// Those of them that exist, and only the first if a matrix is asked for.
template <AnnDataNode Node>
std::vector<std::string> candidate_paths(const Node& root, const std::string& asked) {
    const std::vector<std::string> layers = children_if_any(root, "layers");
    std::vector<std::string> paths = possible_paths(asked, layers);
    std::erase_if(paths, [&](const std::string& path) { return !has_path(root, path); });
    expect(!paths.empty(), "it has no matrix {}; its layers are {}. Name one with --layer",
           shown(asked.empty() ? "X" : asked), listed(layers));
    if (!asked.empty()) paths.resize(1);
    return paths;
}

/// One of an AnnData's matrices, and what its values seem to be.
struct Candidate {
    std::string path;
    StoredMatrix matrix;
    Verdict verdict;

    bool is_counts() const { return verdict.not_counts.empty(); }
    /// Some tools fill the place of a matrix that they do not use with one of no entries.
    bool is_blank() const { return matrix.dense_block == 0 && matrix.bytes == csr_bytes(0, matrix.counts.n_cells()); }
};

/// Nothing if it is no matrix of numbers, as residuals with NaN are not. The counts may then be in another.
template <AnnDataReader Store, class Node>
std::optional<Candidate> try_candidate(const Store& store, const Node& root, const std::string& path, const Path& file,
                                       const ReadOptions& options, std::exception_ptr& first_fault) {
    try {
        const StoredMatrix matrix = store.matrix(root[path], file, options);
        return Candidate{path, matrix, judge_values(matrix.counts)};
    } catch (const OverBudget&) {
        throw;  // the budget must not decide which matrix is taken
    } catch (const InputError& error) {
        const bool is_damaged = std::string_view(error.what()).ends_with(Store::damaged);
        if (is_damaged) throw;  // nor must damage, since these may be the counts
        if (!first_fault) first_fault = std::current_exception();
        return std::nullopt;
    }
}

template <AnnDataNode Node>
bool is_result_of_sweep(const Node& root) {
    return has_path(root, "uns/limpid") && root["uns"].has("beta_hat");
}

/// The first matrix of whole counts, else the first of fractional counts, else the first. A result of ours has its
/// counts in X, even if they are fractional.
template <AnnDataReader Store, class Node>
Candidate best_matrix(const Store& store, const Node& root, const Path& file, const ReadOptions& options) {
    const bool is_result = options.layer.empty() && has_path(root, "uns/limpid");
    std::optional<Candidate> best;
    std::exception_ptr first_fault;
    for (const std::string& path : candidate_paths(root, options.layer)) {
        std::optional<Candidate> candidate = try_candidate(store, root, path, file, options, first_fault);
        if (!candidate) continue;
        const bool is_usable = candidate->is_counts() && !candidate->is_blank();
        if (is_usable && (candidate->verdict.whole || (is_result && path == "X"))) return std::move(*candidate);
        if (!best || (is_usable && (!best->is_counts() || best->is_blank()))) best = std::move(candidate);
    }
    if (first_fault && (!best || !best->is_counts() || best->is_blank())) std::rethrow_exception(first_fault);
    return std::move(*best);
}

/// `raw` has genes of its own.
inline std::string var_path_for(const std::string& matrix_path) {
    if (matrix_path == "raw/X") return "raw/var";
    if (matrix_path == "raw.X") return "raw.var";
    return "var";
}

/// The counts with `obs` and `var`, which are read while other threads decode the counts.
template <AnnDataReader Store, class Node>
Dataset annotated_counts(const Store& store, const Node& root, Candidate chosen, const ReadOptions& options) {
    Dataset data;
    Table obs;
    Table var;
    for_tasks(2, [&](std::size_t task) {
        if (task == 0) {
            data = dataset_of(std::move(chosen.matrix), options);
        } else {
            obs = store.table(root, root["obs"]);
            var = store.table(root, root[var_path_for(chosen.path)]);
        }
    });
    expect(obs.size() == data.counts.n_cells() && var.size() == data.counts.n_genes(),
           "{} has {} barcodes and {} features, but obs and var name {} and {}: {}", chosen.path, data.counts.n_cells(),
           data.counts.n_genes(), obs.size(), var.size(), Store::damaged);
    data.obs = std::move(obs);
    data.var = std::move(var);
    data.matrix = chosen.path;
    data.not_counts = chosen.verdict.not_counts;
    return data;
}

}  // namespace detail

/// The AnnData at `root`, which the store will find again by its `file` and the `group` within that. The values are
/// judged, and not refused: see check_is_counts.
template <AnnDataReader Store>
Dataset read_anndata(const Store& store, const typename Store::Node& root, const Path& file, const ReadOptions& options,
                     const std::string& group = "") {
    Dataset data = detail::annotated_counts(store, root, detail::best_matrix(store, root, file, options), options);
    data.source = file;
    data.group = group;
    if (root.has("obsm")) store.add_obsm(root, data);
    data.swept = data.matrix == "X" && detail::is_result_of_sweep(root);
    if (has_path(root, "uns/limpid/given_labels")) data.given_labels = store.strings(root["uns/limpid/given_labels"]);
    detail::trace_anndata(store, root, data);
    return data;
}

}  // namespace limpid::io
