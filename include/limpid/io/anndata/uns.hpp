#pragma once

// `uns`, from its inputs into a result. The dicts of several inputs are merged, and where they disagree, each
// input's entry goes to uns['by_input'][NAME].

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <limpid/dataset/dataset.hpp>
#include <limpid/io/anndata/parts.hpp>

namespace limpid::io::detail {

/// Writes the entries of `uns`.
template <AnnDataStore Store>
class UnsCarrier {
public:
    using Node = typename Store::Node;

    /// It borrows both.
    UnsCarrier(const Placer<Store>& placer, const Dataset& data) : placer_(placer), data_(data) {}

    /// Writes into `uns` all entries but that called `replaced`, and the marks that are no longer true.
    void carry(const Node& uns, std::string_view replaced) {
        for (const Namesakes& entry : elements_in(data_.origins, "uns")) {
            if (entry.name == replaced) continue;
            const std::string title = element_title("uns", entry.name);
            if (is_stale_mark(entry)) {
                placer_.remarks.note(
                    fmt::format("The input's {} is not true of the result's X, and was dropped.", title));
            } else {
                placer_.write_or_remark({uns, entry.name, title}, [&] { carry_entry(entry, uns, title); });
            }
        }
        for (const Aside& aside : asides_) write_aside(aside, uns);
    }

private:
    using Keys = std::vector<std::string>;

    /// An entry that goes to uns['by_input'].
    struct Aside {
        Part part;
        Keys keys;  // by which it was reached from uns
        std::string title;
    };

    /// scanpy marks logged values. The other marks are zellkonverter's and CELLxGENE's, and describe whatever X held.
    bool is_stale_mark(const Namesakes& entry) const {
        if (entry.name == "log1p") return data_.not_counts.empty();
        const auto has_other_x = [](const Part& part) { return part.source->has("layers", former_x); };
        return is_one_of(entry.name, {"X_name", "X_normalization", "X_approximate_distribution"}) &&
               std::ranges::any_of(entry.parts, has_other_x);
    }

    /// What `sweep` found in one of several samples is not of them all, and is expected to differ.
    bool is_of_one_sweep(const Namesakes& entry) const {
        const bool is_field =
            is_one_of(entry.name, {"p_hat", "beta_hat", "loglike"}) || entry.name.ends_with("_hat_by_library");
        const auto is_result = [](const Part& part) { return part.source->has("uns", "limpid"); };
        return is_field && data_.origins.sources.size() > 1 && std::ranges::all_of(entry.parts, is_result);
    }

    /// Whether the result's categories in a column of obs are others than those that a part has its colours for.
    bool has_other_categories(const Part& colours, const std::string& name) const {
        const Column* now = data_.obs.find(name);
        const Node root = store_.open(*colours.source);
        if (now == nullptr || !now->codes || !root.has("obs") || !root["obs"].has(name)) return false;
        const std::optional<Column> before = store_.obs_column(root, name);
        return before && before->codes && strings_of({.values = before->values}) != strings_of({.values = now->values});
    }

    /// scanpy takes uns['NAME_colors'] for the colours of obs['NAME'], category by category.
    void carry_entry(const Namesakes& entry, const Node& uns, const std::string& title) {
        for (const Part& part : entry.parts) {
            read_part(store_, part, [&](const Node& node) { store_.check_nesting(node); });
        }
        if (is_of_one_sweep(entry)) {
            set_aside(entry.parts, {entry.name}, title);
            return;
        }
        constexpr std::string_view suffix = "_colors";
        std::string name = entry.name;
        if (name.ends_with(suffix)) {
            const std::string column = name.substr(0, name.size() - suffix.size());
            if (has_other_categories(entry.parts[0], column)) name = fmt::format("{}_input{}", column, suffix);
        }
        const Target<Node> target = placer_.free_target(uns, name, title);
        placer_.write_or_remark(target, [&] { merge(entry.parts, target, {entry.name}); });
        if (name == entry.name || !uns.has(target.name)) return;
        placer_.remarks.note(
            fmt::format("The input's {} is for other categories, and is kept as {}.", title, shown(target.name)));
    }

    /// scanpy finds a graph in obsp by these entries. If `part` is one whose graph has moved, writes the new name.
    bool follow_moved_graph(const Part& part, const Target<Node>& target) const {
        if (!is_one_of(target.name, {"connectivities_key", "distances_key"})) return false;
        const auto name = read_part(store_, part, [&](const Node& node) { return store_.text(node); });
        const auto moved = placer_.remarks.moved.find(element_title("obsp", name.value_or("")));
        if (moved == placer_.remarks.moved.end()) return false;
        store_.write_json(target.parent, {{target.name, moved->second}});
        return true;
    }

    bool is_dict(const Part& part) const {
        return read_part(store_, part, [&](const Node& node) { return store_.is_dict(node); });
    }

    std::uint64_t digest_of(const Part& part) const {
        return read_part(store_, part, [&](const Node& node) { return store_.digest(node); });
    }

    void merge(const std::vector<Part>& parts, const Target<Node>& target, const Keys& keys) {
        if (std::ranges::all_of(parts, [&](const Part& part) { return is_dict(part); })) {
            merge_dicts(parts, target, keys);
            return;
        }
        const std::uint64_t first = parts.size() > 1 ? digest_of(parts[0]) : 0;
        const auto differs = [&](const Part& part) { return digest_of(part) != first; };
        if (std::none_of(parts.begin() + 1, parts.end(), differs)) {
            if (!follow_moved_graph(parts[0], target)) store_.copy_entry(target.parent, target.name, parts[0]);
        } else {
            placer_.remarks.conflict(target.title, "each input's is in uns['by_input']");
            set_aside(parts, keys, target.title);
        }
    }

    /// An entry that cannot be read costs only itself.
    void merge_dicts(const std::vector<Part>& parts, const Target<Node>& target, const Keys& keys) {
        std::vector<Namesakes> entries;
        for (const Part& part : parts) {
            for (const std::string& name : read_part(store_, part, [](const Node& node) { return node.children(); })) {
                Part entry = part;
                entry.keys.push_back(name);
                add_part(entries, name, std::move(entry));
            }
        }
        const Node dict = store_.make_dict(target.parent, target.name);
        for (const Namesakes& entry : entries) {
            const Target<Node> within = placer_.free_target(dict, entry.name, element_title(target.title, entry.name));
            Keys longer = keys;
            longer.push_back(entry.name);
            placer_.write_or_remark(within, [&] { merge(entry.parts, within, longer); });
        }
    }

    void set_aside(const std::vector<Part>& parts, const Keys& keys, const std::string& title) {
        for (const Part& part : parts) asides_.push_back({part, keys, title});
    }

    /// It has one part, so nothing more is set aside.
    void write_aside(const Aside& aside, const Node& uns) {
        Keys path{"by_input", aside.part.source->name};
        path.insert(path.end(), aside.keys.begin(), aside.keys.end() - 1);
        Node dict = uns;
        for (std::string key : path) {
            key = store_.storable(key);
            while (dict.has(key) && !store_.can_hold_more(dict[key])) key += "_input";
            dict = placer_.dict_in(dict, key);
        }
        const Target<Node> target = placer_.free_target(dict, aside.keys.back(), aside.title);
        placer_.write_or_remark(target, [&] { merge({aside.part}, target, aside.keys); });
    }

    Placer<Store> placer_;
    const Store& store_ = placer_.store;
    const Dataset& data_;
    std::vector<Aside> asides_;
};

}  // namespace limpid::io::detail
