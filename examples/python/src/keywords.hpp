#pragma once

// The keywords of a call as the options of a job. Those for tuning come from each method's own list of fields.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include <limpid/pipeline/common.hpp>

#include "../../cli/size.hpp"
#include "python.hpp"

namespace python {

/// That of an option such as least-genes.
inline std::string keyword_of(std::string option) {
    std::ranges::replace(option, '-', '_');
    return option;
}

/// The keyword, the default and the meaning of each of a method's fields.
template <class Options>
nb::list fields_of() {
    nb::list fields;
    const Options defaults;
    for_each_field(defaults, [&](const std::string& name, const auto& value, const char* meaning) {
        fields.append(nb::make_tuple(keyword_of(name), value, meaning));
    });
    return fields;
}

/// Reads a call's keywords. One that is absent or None leaves its option as it is. The caller has the GIL.
class Keywords {
public:
    explicit Keywords(nb::dict given) : given_(std::move(given)) {}

    nb::object operator[](const std::string& name) const { return given_.attr("get")(name); }

    void read(const std::string& name, std::string& value) const { read_as(name, value, "text"); }

    /// One name, or several.
    void read(const std::string& name, std::vector<std::string>& values) const {
        if (nb::isinstance<nb::str>((*this)[name])) {
            read(name, values.emplace_back());
        } else {
            read_as(name, values, "a name or a list of names");
        }
    }

    void read(const std::string& name, bool& value) const {
        const nb::object given = (*this)[name];
        if (given.is_none()) return;
        if (!given.equal(nb::bool_(true)) && !given.equal(nb::bool_(false))) refuse(name, "True or False");
        value = given.equal(nb::bool_(true));
    }

    /// A count may be given as 1e4.
    template <class Number>
    void read(const std::string& name, Number& value, double least = 0, double most = cli::largest_tuning_value) const {
        if ((*this)[name].is_none()) return;
        if (nb::isinstance<nb::bool_>((*this)[name])) refuse(name, "a number");
        double number = 0;
        read_as(name, number, "a number");
        most = std::min(most, static_cast<double>(std::numeric_limits<Number>::max()));
        const bool is_whole_if_need_be = std::is_floating_point_v<Number> || number == std::floor(number);
        expect(number >= least && number <= most && is_whole_if_need_be, "{} must be a {}number from {} to {}, not {}",
               name, std::is_floating_point_v<Number> ? "" : "whole ", least, most, number);
        value = static_cast<Number>(number);
    }

    /// A method's options, with the fields that were given in place of the preset's.
    template <class Options>
    Options tuned(Options preset) const {
        for_each_field(preset,
                       [&](const std::string& name, auto& value, const char*) { read(keyword_of(name), value); });
        return preset;
    }

    bool asks_for_published() const {
        std::string method = "default";
        read("method", method);
        expect(method == "default" || method == "published", "method must be 'default' or 'published', not {}",
               io::shown(method));
        return method == "published";
    }

    /// Those that all jobs have.
    limpid::pipeline::Settings settings() const {
        limpid::pipeline::Settings settings{.reading = {.most_held = 0}};  // the caller's matrix is not copied
        read("layer", settings.reading.layer);
        read("feature_type", settings.feature_type);
        const bool seed_fits = (*this)["seed"].is_none() || nb::try_cast((*this)["seed"], settings.seed);
        expect(seed_fits, "seed must be a whole number of 0 or more");
        read_size("memory", settings.reading.memory);
        return settings;
    }

private:
    [[noreturn]] void refuse(const std::string& name, const char* wanted) const {
        const std::string given = io::shown(nb::str((*this)[name]).c_str());
        throw nb::type_error(fmt::format("{} must be {}, not {}", name, wanted, given).c_str());
    }

    template <class Value>
    void read_as(const std::string& name, Value& value, const char* wanted) const {
        const nb::object given = (*this)[name];
        if (!given.is_none() && !nb::try_cast(given, value)) refuse(name, wanted);
    }

    /// Bytes, or text such as 8GB.
    void read_size(const std::string& name, double& bytes) const {
        if ((*this)[name].is_none()) return;
        const std::string given = nb::str((*this)[name]).c_str();
        std::string text = given;
        try {
            bytes = cli::as_bytes()(text).empty() ? std::stod(text) : NAN;
        } catch (const CLI::ValidationError&) {
            bytes = NAN;
        }
        expect(bytes >= 0, "{} must be a number of bytes or a size such as '8GB', not {}", name, io::shown(given));
    }

    nb::dict given_;
};

}  // namespace python
