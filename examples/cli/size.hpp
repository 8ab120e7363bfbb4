#pragma once

// The numbers that options take, in the program and in the Python package.

#include <cmath>
#include <map>
#include <string>

#include <CLI/CLI.hpp>

namespace cli {

/// Of a tuning option. A double holds every whole number up to here.
inline constexpr double largest_tuning_value = 1e15;

/// Of the cells that are expected in a sample.
inline constexpr int most_expected_cells = 1'000'000'000;

/// Rewrites a size such as 1.5GB as bytes. It has the units of CLI::AsSizeValue, which takes no fraction.
inline CLI::AsNumberWithUnit as_bytes() {
    constexpr double decimal_step = 1000;
    constexpr double binary_step = 1024;
    std::map<std::string, double> units{{"b", 1}};
    int power = 0;
    for (const std::string prefix : {"k", "m", "g", "t", "p"}) {
        ++power;
        for (const char* ending : {"", "b"}) units[prefix + ending] = std::pow(decimal_step, power);
        for (const char* ending : {"i", "ib"}) units[prefix + ending] = std::pow(binary_step, power);
    }
    return CLI::AsNumberWithUnit(units);
}

}  // namespace cli
