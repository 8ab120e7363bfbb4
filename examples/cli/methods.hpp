#pragma once

// What the commands that run a method share: its preset, its tuning options and its report.

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <limpid/io/write.hpp>
#include <limpid/pipeline/common.hpp>
#include <limpid/pipeline/own_files.hpp>

#include "program.hpp"

namespace cli {

inline void add_method_option(CLI::App& parser, std::string& method) {
    parser.add_option("--method", method, "published: the papers' estimators and constants")
        ->check(CLI::IsMember({"default", "published"}));
}

/// An option for each field of a method's options. They are kept apart until `applied_to`, so that those which were
/// given override a preset.
template <class Options>
class Tuning {
public:
    /// The help lists `main_names` with the command's own options, and the rest under Tuning.
    void add_to(CLI::App& parser, const std::vector<std::string>& main_names = {}) {
        const auto in_range = CLI::Range(0.0, largest_tuning_value).description("");
        for_each_field(given_, [&]<class Value>(const std::string& name, Value& value, const char* meaning) {
            CLI::Option* option = parser.add_option("--" + name, value, meaning)->capture_default_str();
            if constexpr (!std::is_same_v<Value, bool>) option->check(in_range);
            if (std::ranges::count(main_names, name) == 0) option->group("Tuning");
            options_[name] = option;
        });
    }

    Options applied_to(Options preset) const {
        const limpid::io::Json values = limpid::pipeline::fields_of(given_);
        for_each_field(preset, [&](const char* name, auto& value, const char*) {
            if (options_.at(name)->count() > 0) values[name].get_to(value);
        });
        return preset;
    }

private:
    Options given_;
    std::map<std::string, const CLI::Option*> options_;
};

/// Null if no report is wanted.
inline std::unique_ptr<limpid::io::Output> claim_report(const Path& report, const std::vector<Path>& inputs,
                                                        const Path& result) {
    if (report.empty()) return nullptr;
    auto output = std::make_unique<limpid::io::Output>(report, inputs);
    if (output->target() == std::filesystem::weakly_canonical(std::filesystem::absolute(result))) {
        throw limpid::io::FileError(report, "the report and the result need different names");
    }
    limpid::pipeline::require_replaceable(report, limpid::pipeline::is_report);
    return output;
}

}  // namespace cli
