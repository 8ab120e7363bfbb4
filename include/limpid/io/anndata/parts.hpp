#pragma once

// What the carrying of all elements shares: each input's part of an element, and the place where the whole is written.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>
#include <limpid/dataset/origins.hpp>
#include <limpid/io/anndata/store.hpp>

namespace limpid::io::detail {

/// The parts that several sources have under one name.
struct Namesakes {
    std::string name;
    std::vector<Part> parts;
};

/// Adds a part to those of its name. Names keep the order in which they first came.
inline void add_part(std::vector<Namesakes>& all, const std::string& name, Part part) {
    auto found = std::ranges::find(all, name, &Namesakes::name);
    if (found == all.end()) found = all.insert(found, {name, {}});
    found->parts.push_back(std::move(part));
}

inline std::vector<Namesakes> elements_in(const Origins& origins, std::string_view slot) {
    std::vector<Namesakes> all;
    for (const Source& source : origins.sources) {
        for (const Element& element : source.elements) {
            if (element.slot == slot) add_part(all, element.name, {&source, element.path, element.field});
        }
    }
    return all;
}

/// Where an element is written.
template <class Node>
struct Target {
    Node parent;
    std::string name;
    std::string title;  ///< what remarks call the element
};

/// Places for the inputs' elements in a result, with remarks on those that move or fail. It borrows both.
template <AnnDataStore Store>
struct Placer {
    using Node = typename Store::Node;

    const Store& store;
    Remarks& remarks;

    /// It is NAME_input if the result has something else of the element's name.
    Target<Node> free_target(const Node& parent, const std::string& name, std::string title) const {
        std::string free = store.storable(name);
        while (parent.has(free)) free += "_input";
        if (free != name) remarks.note_moved(title, free);
        return {parent, std::move(free), std::move(title)};
    }

    /// Calls `write`. If the input fails it, the element is taken out again and remarked on: the result is worth more.
    void write_or_remark(const Target<Node>& target, const std::function<void()>& write) const {
        const bool was_there = target.parent.has(target.name);
        try {
            write();
        } catch (const InputError& error) {
            if (!was_there && target.parent.has(target.name)) store.remove(target.parent, target.name);
            remarks.leave_out(target.title, error.what());
        }
    }

    /// The dict of that name, which is made if it is not there.
    Node dict_in(const Node& parent, const std::string& name) const {
        return parent.has(name) ? parent[name] : store.make_dict(parent, name);
    }
};

}  // namespace limpid::io::detail
