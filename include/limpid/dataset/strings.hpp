#pragma once

// Lists of names, and what is done to a name before it is compared, stored or shown.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <limpid/dataset/format.hpp>

namespace limpid::io {

/// A list of strings in one block of memory, since a raw matrix may name ten million barcodes. The views that it gives
/// last until it grows.
class Strings {
public:
    /// Walks the list from front to back.
    class Iterator {
    public:
        using iterator_category = std::input_iterator_tag;
        using value_type = std::string_view;
        using difference_type = std::ptrdiff_t;
        using pointer = void;
        using reference = std::string_view;

        Iterator() = default;
        Iterator(const Strings& list, std::size_t place) : list_(&list), place_(place) {}

        std::string_view operator*() const { return (*list_)[place_]; }
        Iterator& operator++() {
            ++place_;
            return *this;
        }
        Iterator operator++(int) {
            const Iterator before = *this;
            ++place_;
            return before;
        }
        bool operator==(const Iterator&) const = default;

    private:
        const Strings* list_ = nullptr;
        std::size_t place_ = 0;
    };

    Strings() = default;
    Strings(std::initializer_list<std::string_view> items) {
        for (const auto item : items) push_back(item);
    }

    std::size_t size() const { return ends_.size(); }
    bool empty() const { return ends_.empty(); }
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, size()}; }

    std::string_view operator[](std::size_t i) const {
        const std::size_t start = i == 0 ? 0 : ends_[i - 1];
        return {text_.data() + start, ends_[i] - start - 1};
    }

    /// The same string with a NUL after it, for C libraries.
    const char* c_str(std::size_t i) const { return (*this)[i].data(); }

    void push_back(std::string_view item) {
        text_.append(item);
        text_.push_back('\0');
        ends_.push_back(text_.size());
    }

    bool operator==(const Strings&) const = default;

private:
    std::string text_;               // every string, each followed by a NUL
    std::vector<std::size_t> ends_;  // one past each NUL
};

/// PREFIX0, PREFIX1, ...
inline Strings numbered(std::string_view prefix, std::size_t n) {
    Strings names;
    for (std::size_t i = 0; i < n; ++i) names.push_back(fmt::format("{}{}", prefix, i));
    return names;
}

namespace detail {

/// False only if all differ. For millions of barcodes this takes far less time and memory than a set of them.
inline bool may_repeat(const Strings& names) {
    std::vector<std::size_t> hashes(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) hashes[i] = std::hash<std::string_view>()(names[i]);
    std::ranges::sort(hashes);
    return std::ranges::adjacent_find(hashes) != hashes.end();
}

}  // namespace detail

/// Later repeats of a name get -1, -2, ..., as scanpy gives them.
inline Strings made_unique(const Strings& names) {
    if (!detail::may_repeat(names)) return names;
    std::unordered_map<std::string_view, std::uint32_t> next_suffix(names.size());  // 0 until the name is first used
    for (const auto name : names) next_suffix[name] = 0;

    std::unordered_set<std::string> coined;
    Strings unique;
    for (const auto name : names) {
        std::uint32_t& suffix = next_suffix[name];
        if (suffix == 0) {
            unique.push_back(name);
            suffix = 1;
            continue;
        }
        std::string renamed;
        do {
            renamed = fmt::format("{}-{}", name, suffix);
            ++suffix;
        } while (next_suffix.contains(renamed) || coined.contains(renamed));
        coined.insert(renamed);
        unique.push_back(renamed);
    }
    return unique;
}

/// With A to Z in lower case, whatever the locale.
inline std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

/// With every `part`, which is not empty, replaced.
inline std::string replaced(std::string text, std::string_view part, std::string_view by) {
    for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
        text.replace(at, part.size(), by);
    }
    return text;
}

/// With a space for each no-break space, which spreadsheets and web pages put in its place.
inline std::string with_plain_spaces(std::string text) {
    for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf"}) text = replaced(std::move(text), space, " ");
    return text;
}

/// A heading in the form that is compared: Expect Cells, expect-cells and expect.cells are all expect_cells.
inline std::string heading(std::string_view text) {
    const auto parts_words = [](char c) { return c == ' ' || c == '-' || c == '.'; };
    std::string name = with_plain_spaces(lower(text));
    std::replace_if(name.begin(), name.end(), parts_words, '_');
    return name;
}

/// Without spaces, tabs, line ends and no-break spaces at either end.
inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    constexpr std::string_view no_break_space = "\xc2\xa0";
    std::size_t size_before = 0;
    while (text.size() != size_before) {
        size_before = text.size();
        text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
        text = text.substr(0, text.find_last_not_of(blanks) + 1);
        if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
        if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    }
    return text;
}

/// A name that HDF5 can give to a group or a dataset. It would take a slash or a lone dot for a path.
inline std::string storable(std::string name) {
    std::replace(name.begin(), name.end(), '/', '_');
    return name.empty() || name == "." ? "unnamed" : name;
}

/// Users' text as it may stand in a message: quoted, short, and without control characters.
inline std::string shown(std::string_view text) {
    constexpr std::size_t most_bytes = 60;  // enough to tell a name, where the text may be a whole line of a table
    const auto is_control = [](unsigned char c) { return c < ' ' || c == '\x7f'; };
    std::string start(text.substr(0, most_bytes));
    std::replace_if(start.begin(), start.end(), is_control, '?');
    return fmt::format("'{}{}'", start, text.size() > most_bytes ? "..." : "");
}

/// Names for a message: 'a', 'b', 'c' and 12 more
template <class Names>
std::string listed(const Names& names, std::size_t most = 20) {
    if (names.empty()) return "none";
    std::vector<std::string> first(std::min<std::size_t>(names.size(), most));
    for (std::size_t i = 0; i < first.size(); ++i) first[i] = shown(names[i]);
    if (names.size() <= most) return fmt::format("{}", fmt::join(first, ", "));
    return fmt::format("{} and {} more", fmt::join(first, ", "), names.size() - most);
}

namespace detail {

/// A list of words that is written out where it is used.
using Words = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view text, Words words) {
    return std::find(words.begin(), words.end(), text) != words.end();
}

}  // namespace detail
}  // namespace limpid::io
