#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <limpid/core/error.hpp>

namespace limpid::io {

/// A list of strings in one block of memory, since a raw matrix may name ten million barcodes.
class Strings {
public:
    Strings() = default;
    Strings(std::initializer_list<std::string_view> items) {
        for (const auto item : items) push_back(item);
    }

    std::size_t size() const { return ends_.size(); }
    bool empty() const { return ends_.empty(); }
    std::string_view operator[](std::size_t i) const {
        const std::size_t start = i == 0 ? 0 : ends_[i - 1];
        return {text_.data() + start, ends_[i] - start - 1};
    }
    const char* c_str(std::size_t i) const { return (*this)[i].data(); }

    void push_back(std::string_view item) {
        text_.append(item).push_back('\0');
        ends_.push_back(text_.size());
    }

    bool operator==(const Strings&) const = default;

private:
    std::string text_;
    std::vector<std::size_t> ends_;
};

/// PREFIX0, PREFIX1, ...
inline Strings numbered(std::string_view prefix, std::size_t n) {
    Strings names;
    for (std::size_t i = 0; i < n; ++i) names.push_back(std::string(prefix) + std::to_string(i));
    return names;
}

inline std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return result;
}

inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view no_break_space = "\xc2\xa0";
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
        if (text.starts_with(no_break_space)) text.remove_prefix(2);
        if (text.ends_with(no_break_space)) text.remove_suffix(2);
    }
    return text;
}

/// Users' text as it may stand in a message: quoted, short, and without control characters.
inline std::string shown(std::string_view text) {
    std::string result(text.substr(0, 60));
    std::replace_if(
        result.begin(), result.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
    return "'" + result + (text.size() > 60 ? "...'" : "'");
}

/// 'a', 'b', 'c' and 12 more
template <class Names>
std::string listed(const Names& names, std::size_t most = 20) {
    std::string text = names.empty() ? "none" : "";
    for (std::size_t i = 0; i < std::min<std::size_t>(names.size(), most); ++i)
        text += (i > 0 ? ", " : "") + shown(names[i]);
    return names.size() > most ? concat(text, " and ", names.size() - most, " more") : text;
}

/// HDF5 would take a slash for a path.
inline std::string storable(std::string name) {
    std::replace(name.begin(), name.end(), '/', '_');
    return name.empty() || name == "." ? "unnamed" : name;
}

/// Later repeats of a name get -1, -2, ..., as scanpy gives them.
inline Strings made_unique(const Strings& names) {
    std::unordered_map<std::string_view, std::uint32_t> repeats(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) repeats[names[i]] = 0;
    if (repeats.size() == names.size()) return names;
    std::unordered_set<std::string> coined;
    Strings unique;
    for (std::size_t i = 0; i < names.size(); ++i) {
        std::string name(names[i]);
        if (std::uint32_t& next = repeats[names[i]]; next == 0) {
            next = 1;
        } else {
            do {
                name = concat(names[i], '-', next++);
            } while (repeats.contains(name) || !coined.insert(name).second);
        }
        unique.push_back(name);
    }
    return unique;
}

}  // namespace limpid::io
