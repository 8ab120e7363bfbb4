#pragma once

// The sample sheet of `limpid run`.

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <limpid/cardec/options.hpp>
#include <limpid/io/locate.hpp>

namespace limpid::pipeline {

struct Sample {
    std::string name, batch;
    io::Path path, cells;
    std::size_t expect_cells = 0;
    std::vector<std::string> own;  ///< a value for each of the sheet's own columns
};

struct Sheet {
    std::vector<Sample> samples;
    std::vector<std::string> own_columns;  ///< the user's, as typed
};

namespace detail {

/// 5000, 5000.0, or with thousands set apart: a number of cells has no fraction, so 5.000 can only be five thousand.
inline std::size_t parse_cell_count(std::string text) {
    const std::string typed = text;
    for (const std::string_view space : {"\xc2\xa0", "\xe2\x80\xaf"}) {
        for (std::size_t at = 0; (at = text.find(space)) != std::string::npos;) text.replace(at, space.size(), " ");
    }
    for (const std::string_view zeros : {".0", ".00", ",0", ",00"}) {
        if (text.ends_with(zeros)) text.erase(text.size() - zeros.size());
    }
    for (auto at = static_cast<std::ptrdiff_t>(text.size()) - 4;
         at > 0 && std::string_view(",. '").find(text[at]) != std::string_view::npos; at -= 4)
        text.erase(at, 1);
    require(!text.empty() && text.size() <= 9 && text.find_first_not_of("0123456789") == std::string::npos &&
                std::stoul(text) > 0,
            "expect_cells is ", io::shown(typed), "; it should be a whole number above 0, or empty");
    return std::stoul(text);
}

/// The name becomes a file's, so it must not be able to lead anywhere.
inline void check_sample_name(const std::string& name) {
    require(!name.empty(), "it has no name");
    const bool plain =
        std::none_of(name.begin(), name.end(), [](unsigned char c) { return c < ' ' || c == '/' || c == '\\'; });
    require(plain && !name.starts_with('.') && name.size() <= 150,
            "a name cannot hold a slash or a line break, start with a dot, or pass 150 bytes; rename it");
}

template <class Field>
Sample parse_sample(const Field& field, const io::Path& folder, bool has_batches) {
    Sample sample{field("sample"), has_batches ? field("batch") : field("sample")};
    check_sample_name(sample.name);
    require(!field("path").empty(), "it has no path");
    require(!sample.batch.empty(), "its batch is missing, while other samples have one");
    if (!field("expect_cells").empty()) sample.expect_cells = parse_cell_count(field("expect_cells"));
    const auto existing = [&](const char* column, const char* advice) {
        io::Path path = (folder / field(column)).lexically_normal();
        std::error_code failure;
        require(std::filesystem::exists(path, failure), "its ", column, ", ", path.string(), ", does not exist; ",
                advice);
        return path;
    };
    sample.path = existing("path", "paths are relative to the sheet");
    if (!field("cells").empty())
        sample.cells =
            existing("cells", "that column names a barcode list, and a number of cells goes under expect_cells");
    return sample;
}

}  // namespace detail

/// Checks the whole sheet, and names every faulty row at once. Paths are relative to `folder`.
inline Sheet parse_sheet(std::string_view text, const io::Path& folder) {
    const auto records = io::parse_records(text);
    const auto has = [](const io::Record& record, const char* name) {
        return std::any_of(record.begin(), record.end(), [&](const auto& field) { return io::heading(field) == name; });
    };
    const auto header = std::find_if(records.begin(), records.end(), [&](const io::Record& record) {
        return has(record, "sample") && has(record, "path");
    });
    detail::require(header != records.end(),
                    "it needs a header with the columns 'sample' and 'path'; its first row is ",
                    io::listed(records.empty() ? io::Record() : records[0]));
    Sheet sheet;
    std::map<std::string, std::size_t> places;
    std::vector<std::size_t> own;
    for (std::size_t c = 0; c < header->size(); ++c) {
        const std::string name = io::heading((*header)[c]);
        if (name.empty()) continue;
        detail::require(places.emplace(name, c).second, "it has two columns called ", io::shown((*header)[c]),
                        "; rename one");
        if (name != "sample" && name != "path" && name != "batch" && name != "cells" && name != "expect_cells")
            own.push_back(c), sheet.own_columns.push_back((*header)[c]);
    }
    const auto rows = static_cast<std::size_t>(records.end() - header - 1);
    detail::require(rows >= 1 && rows <= cardec::most_batches, "it lists ", rows, " samples; it should list 1 to ",
                    cardec::most_batches);
    const auto value = [](const io::Record& record, std::size_t c) {
        return c < record.size() ? record[c] : std::string();
    };
    const bool has_batches = places.contains("batch") &&
                             std::any_of(header + 1, records.end(),
                                         [&](const auto& record) { return !value(record, places["batch"]).empty(); });
    std::set<std::string> names;
    std::set<io::Path> paths;
    std::string faults;
    for (auto row = header + 1; row != records.end(); ++row) {
        const auto field = [&](const char* name) {
            return places.contains(name) ? value(*row, places[name]) : std::string();
        };
        try {
            detail::require(row->size() <= header->size(),
                            "it has more fields than the header; put quotes around a value that holds the separator");
            Sample sample = detail::parse_sample(field, folder, has_batches);
            detail::require(names.insert(io::lower(sample.name)).second,
                            "an earlier sample has that name, letter case aside; give each its own");
            detail::require(paths.insert(std::filesystem::canonical(sample.path)).second,
                            "an earlier sample has the same path; list each once");
            for (const std::size_t c : own) sample.own.push_back(value(*row, c));
            sheet.samples.push_back(std::move(sample));
        } catch (const InputError& error) {
            if (faults.size() < 4000)
                faults += concat("\n  sample ", row - header, ", ", io::shown(field("sample")), ": ", error.what());
        }
    }
    detail::require(faults.empty(), "nothing was run, because of these rows:", faults);
    return sheet;
}

inline Sheet read_sheet(const io::Path& file) {
    return io::naming(file, [&] {
        return parse_sheet(io::TextFile(file).all(16 << 20), std::filesystem::absolute(file).parent_path());
    });
}

/// The sheet's own columns that vary, and yet have one value in each batch: correction removes them with the batch.
inline std::vector<std::string> confounded_columns(const Sheet& sheet) {
    std::vector<std::string> confounded;
    for (std::size_t c = 0; c < sheet.own_columns.size(); ++c) {
        std::map<std::string, std::string> of_batch;
        std::set<std::string> values;
        bool follows_batch = true;
        for (const Sample& sample : sheet.samples) {
            if (sample.own[c].empty()) continue;
            values.insert(sample.own[c]);
            follows_batch &= of_batch.try_emplace(sample.batch, sample.own[c]).first->second == sample.own[c];
        }
        if (follows_batch && values.size() > 1) confounded.push_back(sheet.own_columns[c]);
    }
    return confounded;
}

}  // namespace limpid::pipeline
